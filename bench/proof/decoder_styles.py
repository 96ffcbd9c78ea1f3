"""Harmless C# programs that each hide one URL in another way, and print it."""

import base64

URL = "http://styles.example.net/gate/7"
PLAIN = URL.encode()


def array(data: bytes) -> str:
    return "new byte[] {" + ",".join(map(str, data)) + "}"


def text(data: bytes) -> str:
    return '"' + "".join(f"\\u{byte:04x}" for byte in data) + '"'


def under(key: list[int]) -> bytes:
    return bytes(byte ^ key[i % len(key)] for i, byte in enumerate(PLAIN))


def random_bytes(seed: int) -> list[int]:
    """What `Next(256)` of a seeded System.Random gives."""
    most = 2**31 - 1
    state, last, step = [0] * 56, 161803398 - seed, 1
    state[55] = last
    for i in range(1, 55):
        state[21 * i % 55] = step
        last, step = step, (last - step) % most
    for i in [*range(1, 56)] * 4:
        state[i] = (state[i] - state[1 + (i + 30) % 55]) % most
    for i in range(1, 33):
        state[i] = (state[i] - state[i + 21]) % most
    return [int(number / most * 256) for number in state[1:33]]


XORED = under([0x9D, 0x31, 0xC7])
KEY = "static byte[] K = {0x9d, 0x31, 0xc7};"
TEXT, BYTES = text(XORED), array(XORED)
LOOP = "for (int i = 0; i < b.Length; i++)"
ASCII = "return Encoding.ASCII.GetString(b);"

# The members of a class, and the expression that gives the URL.
STYLES = {
    "random": (
        f"static string D(byte[] b, int seed) {{ var r = new Random(seed); {LOOP} "
        f"b[i] ^= (byte)r.Next(256); {ASCII} }}",
        f"D({array(under(random_bytes(4711)))}, 4711)",
    ),
    "aggregate": (
        KEY,
        f'{TEXT}.Aggregate("", (all, c) => all + (char)(c ^ K[all.Length % 3]))',
    ),
    "select": (KEY, f"new string({TEXT}.Select((c, i) => (char)(c ^ K[i % 3])).ToArray())"),
    "range": (
        f"{KEY} static string D(string s) {{ return string.Concat(Enumerable.Range(0, s.Length)"
        ".Select(i => (char)(s[i] ^ K[i % 3]))); }",
        f"D({TEXT})",
    ),
    "zip": (
        "",
        f"Encoding.UTF8.GetString({BYTES}.Zip({array(bytes([0x9D, 0x31, 0xC7] * 11))}, "
        "(a, b) => (byte)(a ^ b)).ToArray())",
    ),
    "where": (
        "",
        f"new string({text(b'~'.join(bytes([c]) for c in PLAIN))}.Where(c => c != '~').ToArray())",
    ),
    "foreach_list": (
        f"{KEY} static string D(List<byte> b) {{ var s = new StringBuilder(); foreach (var c in b) "
        "s.Append((char)(c ^ K[s.Length % 3])); return s.ToString(); }",
        f"D(new List<byte>({BYTES}))",
    ),
    "iterator": (
        f"{KEY} static IEnumerable<char> D(byte[] b) {{ {LOOP} "
        "yield return (char)(b[i] ^ K[i % 3]); }",
        f"new string(D({BYTES}).ToArray())",
    ),
    "dictionary": (
        "static string D(string s) { var d = new Dictionary<char, char>(); for (int i = 0; i < 128;"
        " i++) d[(char)(i * 7 % 128 + 128)] = (char)i; "
        'var o = ""; foreach (var c in s) o += d[c]; return o; }',
        f"D({text(bytes(c * 7 % 128 + 128 for c in PLAIN))})",
    ),
    "convert_all": (
        "",
        "new string(Array.ConvertAll("
        + text(b",".join(b"%d" % (c + 300) for c in PLAIN))
        + ".Split(','), n => (char)(int.Parse(n) - 300)))",
    ),
    "insert": (
        f"static string D(string b) {{ var s = new StringBuilder(); {LOOP} "
        "s.Insert(0, (char)(b[i] ^ 0x9d)); return s.ToString(); }",
        f"D({text(under([0x9D])[::-1])})",
    ),
    "stack": (
        f"static string D(byte[] b) {{ var s = new Stack<char>(); {LOOP} "
        "s.Push((char)(b[i] ^ 0x9d)); return new string(s.ToArray()); }",
        f"D({array(under([0x9D])[::-1])})",
    ),
    "flattened": (
        f"{KEY} static string D(byte[] b) {{ int i = 0; uint n = 7; for (;;) "
        "switch ((n ^ 5) % 4) {"
        "case 2: n = i < b.Length ? 4u : 6u; break; case 1: b[i] ^= K[i % 3]; n = 5; break;"
        f"case 0: i++; n = 7; break; default: {ASCII} }} }}",
        f"D({BYTES})",
    ),
    "instance": (
        f"byte[] k, b; P(byte[] key) {{ k = key; b = {BYTES}; }} public override string ToString() "
        f"{{ {LOOP} b[i] ^= k[i % 3]; {ASCII} }} {KEY}",
        "new P(K).ToString()",
    ),
    "async": (
        f"{KEY} static async Task<string> D(byte[] b) {{ await Task.Delay(1); {LOOP} "
        f"b[i] ^= K[i % 3]; {ASCII} }}",
        f"D({BYTES}).Result",
    ),
    "lazy": (
        f"{KEY} static Lazy<string> L = new Lazy<string>(() => {{ var b = {BYTES}; {LOOP} "
        f"b[i] ^= K[i % 3]; {ASCII} }});",
        "L.Value",
    ),
    "cached": (
        f"{KEY} static Hashtable H = new Hashtable(); static string D(int n) {{ lock (H) {{ "
        f"if (H.ContainsKey(n)) return (string)H[n]; var b = {BYTES}; {LOOP} b[i] ^= K[i % n]; "
        "var s = Encoding.ASCII.GetString(b); H[n] = s; return s; } }",
        "D(3)",
    ),
    "reused_builder": (
        f'{KEY} static string D(byte[] b) {{ var s = new StringBuilder("left over"); s.Clear(); '
        f"{LOOP} s.Append((char)(b[i] ^ K[i % 3])); return s.ToString(); }}",
        f"D({BYTES})",
    ),
    "queue": (
        f"static string D(byte[] b) {{ var q = new Queue<char>(); {LOOP} "
        "q.Enqueue((char)(b[i] - i)); return new string(q.ToArray()); }",
        f"D({array(bytes(c + i for i, c in enumerate(PLAIN)))})",
    ),
    "span": (
        f"{KEY} static string D(Span<byte> b) {{ {LOOP} b[i] ^= K[i % 3]; "
        "return Encoding.ASCII.GetString(b.ToArray()); }",
        f"D({BYTES})",
    ),
    "regex": (
        "",
        "Encoding.ASCII.GetString(Convert.FromBase64String(System.Text.RegularExpressions.Regex"
        f'.Replace({text(b"#!".join(bytes([c]) for c in base64.b64encode(PLAIN)))}, "[#!]", "")))',
    ),
    "class_name": (
        f"static string D(byte[] b) {{ var k = typeof(P).Name; {LOOP} "
        f"b[i] ^= (byte)(k[0] + i); {ASCII} }}",
        f"D({array(under([*range(80, 120)]))})",
    ),
    "computed_key": (
        f"static string D(byte[] b) {{ {LOOP} b[i] ^= (byte)(Math.Sqrt(24649) + i); {ASCII} }}",
        f"D({array(under([*range(157, 197)]))})",
    ),
}


def source_of(style: str) -> str:
    members, expression = STYLES[style]
    return (
        "using System; using System.Collections; using System.Collections.Generic;\n"
        "using System.Linq; using System.Text; using System.Threading.Tasks;\n"
        f"class P {{ {members}\nstatic void Main() {{ Console.WriteLine({expression}); }} }}\n"
    )
