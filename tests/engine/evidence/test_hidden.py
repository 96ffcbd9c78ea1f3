"""Programs are made here that hide harmless strings. None is run."""

import random

import pytest
from support.engine import symbols_of

URL, OTHER_URL = "https://relay.example.invalid/v2/hello", "http://second.example.invalid/a"
PATH = "/var/tmp/example-notes.db"

HOSTED = [
    "elf-thumb",
    "elf-mipsel",
    *(
        f"elf-{arch}{compiler}"
        for arch in ("x86_64", "x86", "aarch64")
        for compiler in ("", "-clang")
    ),
    "pe-x86_64",
    "pe-x86",
]

SOURCE = """
typedef __SIZE_TYPE__ size_t;
const void *volatile shown;
__attribute__((noinline)) void show(const void *text, size_t size) {{
    shown = (const char *)text + size;
}}
unsigned char url[] = {{{url}}}, other[] = {{{other}}}, path[] = {{{path}}};
{linkage} void one_byte(unsigned char *text, size_t size, unsigned char key) {{
    for (size_t i = 0; i < size; i++) text[i] ^= key;
}}
{linkage} void repeating(unsigned char *text, size_t size, const char *key) {{
    for (size_t i = 0; i < size; i++) text[i] ^= key[i % 5];
}}
int main(void) {{
    one_byte(url, sizeof url, {key});
    show(url, sizeof url);
    one_byte(other, sizeof other, {key});
    show(other, sizeof other);
    repeating(path, sizeof path, "s3s@m");
    show(path, sizeof path);
}}
"""


def xor(data, key):
    return bytes(byte ^ key[i % len(key)] for i, byte in enumerate(data))


def source(key, terminator, inlined):
    def array(text, key):
        return ",".join(map(str, xor(text.encode() + terminator, key)))

    return SOURCE.format(
        url=array(URL, [key]),
        other=array(OTHER_URL, [key]),
        path=array(PATH, b"s3s@m"),
        key=key,
        linkage="static inline __attribute__((always_inline))"
        if inlined
        else "__attribute__((noinline))",
    )


@pytest.mark.parametrize("inlined", [False, True], ids=["called", "inlined"])
@pytest.mark.parametrize("level", "0123")
@pytest.mark.parametrize("target", HOSTED)
def test_a_url_is_found_exactly_with_its_decoder(vitrine, toolchain, target, level, inlined):
    rng = random.Random(f"{target}{level}{inlined}")
    key, terminator = rng.choice([rng.randrange(1, 256), *b"Ze/"]), rng.choice([b"", b"\0"])
    program = toolchain.build(source(key, terminator, inlined), target, f"-O{level}")
    truth, bare = symbols_of(program), toolchain.strip(program)
    found = {s["text"]: s for s in vitrine.ask("decode", bare)["strings"]}
    assert {URL, OTHER_URL} <= set(found) <= {URL, OTHER_URL, PATH}
    assert (found[URL]["addr"], found[URL]["key"]) == (hex(truth["url"]), f"{key:02x}")
    routine = vitrine.ask("disassemble", bare, found[URL]["decoder"]["addr"])["addr"]
    assert routine == hex(truth["main" if inlined else "one_byte"])
    if not inlined:
        assert found[PATH]["key"] == b"s3s@m".hex()


@pytest.mark.parametrize("level", "02")
@pytest.mark.parametrize(
    ("target", "entry", "is_readable"),
    [
        *((f"pe-{arch}-msvc", "-Wl,/entry:main", True) for arch in ("x86_64", "x86", "aarch64")),
        *((f"macho-{arch}", "-Wl,-e,_main", True) for arch in ("x86_64", "aarch64")),
        *((f"elf-{arch}", "-Wl,-e,main", arch != "riscv") for arch in ("arm", "mips", "riscv")),
    ],
)
def test_a_url_is_found_on_other_systems_even_if_the_code_is_unreadable(
    vitrine, toolchain, target, entry, is_readable, level
):
    text = source(0x9C, b"\0", inlined=False).replace("i % 5", "i & 3")  # ARM has no division.
    program = toolchain.build(text, target, f"-O{level}", entry, "-fno-stack-protector")
    found = {s["text"]: s for s in vitrine.ask("decode", program)["strings"]}
    assert OTHER_URL in found and ("decoder" in found[URL]) == is_readable
    assert vitrine.ask("triage", program)["verdict"] == "suspicious"


def test_every_one_byte_key_is_found_narrow_and_wide(vitrine, tmp_path):
    data, expected = b"", []
    for key in range(1, 256):
        text = f"https://host{key}.example.invalid/p"
        data += xor(f"{text}\0".encode("utf-16-le" if key % 2 else "ascii"), [key]) + bytes(4000)
        expected.append((text, f"{key:02x}"))
    (path := tmp_path / "data").write_bytes(data)
    found = vitrine.ask("decode", path, "--limit", 0)["strings"]
    assert [(s["text"], s["key"]) for s in found] == expected
    assert vitrine.ask("strings", path, "--class", "hidden")["total"] == 255


def test_keys_are_guessed_applied_or_derived_from_known_text(vitrine, tmp_path):
    secret, rng = b"the meeting is at the usual place", random.Random(5)
    parts = [xor(secret + b"\0", [0xA7]), xor(secret + b"\0", b"k3y"), xor(b"\1\2\3\4", b"k3y")]
    (path := tmp_path / "data").write_bytes(
        b"".join(p.ljust(256, b"\0") for p in parts) + rng.randbytes(99999)
    )

    def best(*arguments):
        return vitrine.ask("decode", path, *arguments)["strings"][0]

    assert (best("0x0")["text"], best("0x0")["key"]) == (secret.decode(), "a7")
    assert best("0x100", "--key", "text:k3y")["text"] == secret.decode()
    assert best("0x100", "--known", "the me")["key"] == b"k3y".hex()
    assert best("0x200", "--key", "6b3379", "--size", 4)["hex"] == "01020304"
    anywhere = vitrine.ask("decode", path, "--known", "usual place")["strings"]
    assert {(s["addr"], s["text"]) for s in anywhere} == {
        ("0x0", secret.decode()),
        ("0x100", secret.decode()),
    }
    assert "in hex" in vitrine.refusal("decode", path, "0x0", "--key", "xyz", status=2)


def test_random_bytes_hide_nothing(vitrine, tmp_path):
    (path := tmp_path / "noise").write_bytes(random.Random(6).randbytes(4 << 20))
    assert vitrine.ask("decode", path)["total"] == 0


@pytest.mark.parametrize("level", "03")
@pytest.mark.parametrize("target", ["elf-x86_64", "elf-x86", "elf-aarch64"])
def test_only_loops_that_store_what_they_xor_are_listed(vitrine, toolchain, target, level):
    text = """
        void masks(char *to, const char *from, int n) { while (n--) *to++ = *from++ ^ 0x41; }
        int sums(const char *from, int n) { int s = 0; while (n--) s ^= *from++; return s; }
        void adds(char *to, int n) { while (n--) *to++ += 3; }
        void once(char *to) { *to ^= 0x41; }
        int main(void) { return 0; }"""
    loops = vitrine.ask("decode", toolchain.build(text, target, f"-O{level}"))["loops"]
    assert {loop["function"] for loop in loops} == {"masks"}


def test_two_short_strings_that_a_callee_joins_were_not_hidden(vitrine, toolchain):
    text = """
        int puts(const char *);
        static void join(char *to, const char *first, const char *second) {
            while (*first) *to++ = *first++;
            while (*second) *to++ = *second++;
            *to = 0;
        }
        int main(void) { char line[32]; join(line, "cmd.exe", " /c "); return puts(line); }"""
    assert vitrine.ask("decode", toolchain.build(text, "elf-x86_64", "-O0"))["total"] == 0
