"""More ways to hide a harmless string, one function each. They are only ever compiled."""

import base64
import random

C_PRELUDE = """#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n#include <stdint.h>
typedef unsigned char byte;
volatile int never;
#define APART __attribute__((noinline))
APART void show(const void *text) { if (never) puts((const char *)text); }
"""
CXX_PRELUDE = "#include <algorithm>\n#include <string>\n#include <vector>\n" + C_PRELUDE
ALPHABET = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"


def array(values):
    return "{" + ",".join(str(value % 256) for value in values) + "}"


def xor(text, *key):
    return array(byte ^ key[i % len(key)] for i, byte in enumerate(text))


def xorshift(text, state):
    for byte in text:
        state ^= state << 13 & 0xFFFFFFFF
        state ^= state >> 17
        state ^= state << 5 & 0xFFFFFFFF
        yield byte ^ state


def chained(text, previous):
    for byte in text:
        yield (previous := byte ^ previous)


def in_c(k, rng):
    """Each way takes the text, and gives code before the function and the function's body."""
    order = rng.sample(range(256), 256)
    letters = "".join(rng.sample(ALPHABET, 64))
    shuffled = str.maketrans(ALPHABET, letters, "=")
    return {
        "host": lambda t: (
            f"""| byte e[] = {xor(t[8:] + bytes(1), k)}; char s[99];
            for (size_t i = 0; i < sizeof e; i++) e[i] ^= {k};
            snprintf(s, sizeof s, "%s%s", "{t[:8].decode()}", e); show(s);"""
        ),
        "pieces": lambda t: (
            f"""| char s[99]; sprintf(s, "%s%s%s", "{t[:5].decode()}",
            "{t[5:14].decode()}", "{t[14:].decode()}"); show(s);"""
        ),
        "letters": lambda t: (
            f"""| char s[99];
            snprintf(s, 99, "{"%c" * len(t)}", {array(t)[1:-1]}); show(s);"""
        ),
        "format": lambda t: (
            f"""| static byte e[] = {xor(t[:9] + b"%s" + bytes(1), k, 7)}; char s[99];
            for (size_t i = 0; i < sizeof e; i++) e[i] ^= i % 2 ? 7 : {k};
            snprintf(s, sizeof s, (char *)e, "{t[9:].decode()}"); show(s);"""
        ),
        "xorshift": lambda t: (
            f"""static uint32_t seed; APART byte draw(void) {{
            seed ^= seed << 13; seed ^= seed >> 17; return seed ^= seed << 5; }}
            | static byte e[] = {array(xorshift(t + bytes(1), k))}; seed = {k};
            for (size_t i = 0; i < sizeof e; i++) e[i] ^= draw(); show(e);"""
        ),
        "chained": lambda t: (
            f"""| static byte e[] = {array(chained(t + bytes(1), k))};
            for (int i = sizeof e - 1; i >= 0; i--) e[i] ^= i ? e[i - 1] : {k}; show(e);"""
        ),
        "box": lambda t: (
            f"""| static const byte box[] = {array(order)};
            static byte e[] = {array(map(order.index, t + bytes(1)))};
            for (size_t i = 0; i < sizeof e; i++) e[i] = box[e[i]]; show(e);"""
        ),
        "affine": lambda t: (
            f"""| static byte e[] = {array((b - k) * 205 for b in t)};
            char *s = calloc(99, 1); for (size_t i = 0; i < sizeof e; i++) s[i] = e[i] * 5 + {k};
            show(s); free(s);"""
        ),
        "nibbles": lambda t: (
            f"""| const char *e = "{"".join(chr(97 + b // 16) + chr(97 + b % 16) for b in t)}";
            char s[99], *to = s; for (; *e; e += 2) *to++ = (e[0] - 97) << 4 ^ (e[1] - 97);
            *to = 0; show(s);"""
        ),
        "alphabet": lambda t: (
            f"""| static const char set[] = "{letters}";
            const char *e = "{base64.b64encode(t).decode().translate(shuffled)}";
            char s[99] = ""; unsigned held = 0, bits = 0, n = 0;
            for (; *e; e++) {{ held = held << 6 ^ (strchr(set, *e) - set);
                if ((bits += 6) >= 8) s[n++] = held >> (bits -= 8); }} show(s);"""
        ),
        "record": lambda t: (
            f"""struct record {{ byte key, size, data[80]; }};
            APART char *open_record(struct record *r) {{ static char s[81];
                for (int i = 0; i < r->size; i++) s[i] = r->data[i] ^ (byte)(r->key + i);
                    return s; }}
            | static struct record r =
                {{{k}, {len(t)}, {array(b ^ k + i for i, b in enumerate(t))}}};
            show(open_record(&r));"""
        ),
        "pointer": lambda t: (
            f"""APART byte undo(byte b) {{ return ~b - 3; }}
            byte (*volatile step)(byte) = undo;
            | static byte e[] = {array(~(b + 3) for b in t + bytes(1))};
            for (size_t i = 0; i < sizeof e; i++) e[i] = step(e[i]); show(e);"""
        ),
        "recursive": lambda t: (
            f"""APART void peel(byte *e, int n) {{
            if (n) {{ peel(e + 1, n - 1); *e ^= {k}; }} }}
            | static byte e[] = {xor(t + bytes(1), k)}; peel(e, sizeof e); show(e);"""
        ),
        "startup": lambda t: (
            f"""static byte secret[4];
            __attribute__((constructor)) void set_up(void) {{
                for (int i = 0; i < 4; i++) secret[i] = {k} + never + 9 * i; }}
            | static byte e[] = {array(b + k + 9 * (i % 4) for i, b in enumerate(t + bytes(1)))};
            for (size_t i = 0; i < sizeof e; i++) e[i] -= secret[i % 4]; show(e);"""
        ),
        "spread": lambda t: (
            f"""| static const int e[] = {{{",".join(str(b * 3 + k) for b in t)}}};
            char s[99] = ""; for (int i = 0; i < {len(t)}; i++) s[i] = (e[i] + never - {k}) / 3;
            show(s);"""
        ),
        "alternate": lambda t: (
            f"""| static char e[] = "{"".join(chr(b) + rng.choice("qxzj") for b in t)}";
            char s[99] = ""; for (int i = 0; e[2 * i]; i++) s[i] = e[2 * i]; show(s);"""
        ),
    }


def in_cxx(k, _):
    return {
        "appended": lambda t: (
            f"""APART std::string peel(const byte *e, size_t n) {{ std::string s;
            for (size_t i = 0; i < n; i++) s += char(e[i] ^ {k}); return s; }}
            | static byte e[] = {xor(t, k)}; show(peel(e, sizeof e).c_str());"""
        ),
        "by_value": lambda t: (
            f"""APART std::string shift(std::string s) {{
            for (char &c : s) c -= 1; return s; }}
            | show(shift("{bytes(b + 1 for b in t).decode()}").c_str());"""
        ),
        "keyed": lambda t: (
            f"""APART std::string mix(const std::string &e, const std::string &key) {{
            std::string s = e; for (size_t i = 0; i < e.size(); i++) s[i] ^= key[i % key.size()];
            return s; }}
            | static byte e[] = {xor(t, *b"KEY9")};
            show(mix(std::string((char *)e, sizeof e), "KEY9").c_str());"""
        ),
        "vector": lambda t: (
            f"""| std::vector<byte> e = {array(b + k for b in t)};
            for (auto &b : e) b -= {k}; std::string s(e.begin(), e.end()); show(s.c_str());"""
        ),
        "reversed": lambda t: (
            f"""| std::string s = "{t[::-1].decode()}";
            std::reverse(s.begin(), s.end()); show(s.c_str());"""
        ),
        "transform": lambda t: (
            f"""| static byte e[] = {array(~b for b in t)};
            std::string s(sizeof e, 0);
            std::transform(e, e + sizeof e, s.begin(), [](byte b) {{ return ~b; }});
                show(s.c_str());"""
        ),
        "constexpr": lambda t: (
            f"""template <size_t N> struct Hidden {{ char e[N];
            constexpr Hidden(const char (&t)[N]) : e() {{
                for (size_t i = 0; i < N; i++) e[i] = t[i] ^ ({k} + i); }}
            APART char *open() {{ for (size_t i = 0; i < N; i++) e[i] ^= {k} + i; return e; }} }};
            | constexpr Hidden<{len(t) + 1}> made("{t.decode()}"); auto copy = made;
                show(copy.open());"""
        ),
    }


def program(seed, is_cxx):
    """The source, and the text that it hides in each way."""
    rng = random.Random(seed)
    source, texts = CXX_PRELUDE if is_cxx else C_PRELUDE, {}
    for name, way in (in_cxx if is_cxx else in_c)(rng.randrange(128, 250), rng).items():
        form = rng.choice(("https://{}.example.invalid/{}", "/var/tmp/cache/{}-{}.db"))
        texts[name] = form.format(name.replace("_", ""), rng.randrange(10**6))
        before, body = way(texts[name].encode()).split("|", 1)
        source += f"{before}\nAPART void by_{name}(void) {{ {body} }}\n"
    return f"{source}int main(void) {{ {''.join(f'by_{n}();' for n in texts)} }}", texts
