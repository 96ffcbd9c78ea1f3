"""Writes a program that hides harmless strings in many ways. It is only ever compiled."""

import base64
import random

PRELUDE = """
typedef __SIZE_TYPE__ size_t;
typedef unsigned char byte;
void *malloc(size_t);
void free(void *);
int puts(const char *);
size_t strlen(const char *);
volatile int never;
#define APART __attribute__((noinline))
APART void show(const void *text) { if (never) puts(text); }
APART void rolling(byte *text, size_t size, byte key) {
    for (size_t i = 0; i < size; i++) { text[i] ^= key; key = key * 5 + 1; }
}
APART void subtract(char *to, const byte *from, int size) {
    for (int i = 0; i < size; i++) to[i] = from[i] - 7 - i;
}
APART char *rotated(const byte *from, int size) {
    char *to = malloc(size + 1);
    if (!to) return 0;
    for (int i = 0; i < size; i++) to[i] = (byte)(from[i] << 3 | from[i] >> 5);
    to[size] = 0;
    return to;
}
APART void swap(byte *a, byte *b) { byte kept = *a; *a = *b; *b = kept; }
APART void rc4(const char *key, const byte *from, char *to, int size) {
    byte state[256];
    unsigned i, j = 0, length = strlen(key);
    for (i = 0; i < 256; i++) state[i] = i;
    for (i = 0; i < 256; i++) swap(state + i, state + (j = (j + state[i] + key[i % length]) & 255));
    for (i = j = 0; size--;) {
        i = (i + 1) & 255, j = (j + state[i]) & 255;
        swap(state + i, state + j);
        *to++ = *from++ ^ state[(state[i] + state[j]) & 255];
    }
}
APART void stream(unsigned short *text, int size, unsigned seed) {
    while (size--) *text++ ^= (seed = seed * 1103515245 + 12345) >> 16;
}
"""

KINDS = ("stack", "words", "tight", "rolling", "subtract", "heap", "rc4", "wide", "table", "branch")


def rc4(key, data):
    state, j, out = list(range(256)), 0, []
    for i in range(256):
        j = (j + state[i] + key[i % len(key)]) % 256
        state[i], state[j] = state[j], state[i]
    i = j = 0
    for byte in data:
        i = (i + 1) % 256
        j = (j + state[i]) % 256
        state[i], state[j] = state[j], state[i]
        out.append(byte ^ state[(state[i] + state[j]) % 256])
    return bytes(out)


def rolling(data, key):
    for byte in data:
        yield byte ^ key
        key = (key * 5 + 1) % 256


def stream(data, seed):
    for unit in data:
        seed = (seed * 1103515245 + 12345) % 2**32
        yield unit ^ seed >> 16


def program(seed, order="little"):
    """The source, and the text that it hides in each way."""
    rng = random.Random(seed)
    forms = ("https://{}.example.invalid/{}", "/var/tmp/{}-{}.db", "the {} note number {}")
    texts = {
        kind: rng.choice(forms).format(kind, rng.randrange(10 ** rng.randrange(1, 9)))
        for kind in (*KINDS, "table2", "base64", "hex")
    }
    data = {kind: text.encode() + b"\0" for kind, text in texts.items()}
    key = rng.randrange(128, 256)

    def array(values):
        return "{" + ",".join(map(str, values)) + "}"

    def spelled(values):
        return "".join(f"s[{i}] = {value};" for i, value in enumerate(values))

    def subtracted(kind):
        return array((byte + 7 + i) % 256 for i, byte in enumerate(data[kind]))

    padded = data["words"].ljust(64, b"\0")
    words = [f"{int.from_bytes(padded[i : i + 4], order)}u" for i in range(0, 64, 4)]
    bodies = {
        "stack": f"volatile char s[64]; {spelled(data['stack'])} show((char *)s);",
        "words": f"volatile unsigned s[16]; {spelled(words)} show((char *)s);",
        "tight": f"""volatile byte s[64]; {spelled(byte ^ key for byte in data["tight"])}
            for (int i = 0; i < {len(data["tight"])}; i++) s[i] ^= {key};
            show((char *)s);""",
        "rolling": f"""static byte s[] = {array(rolling(data["rolling"], key))};
            rolling(s, sizeof s, {key}); show(s);""",
        "subtract": f"""static const byte e[] = {subtracted("subtract")};
            char s[64]; subtract(s, e, sizeof e); show(s);""",
        "heap": f"""static byte e[] = {array((b >> 3 | b << 5) % 256 for b in data["heap"][:-1])};
            char *s = rotated(e, sizeof e); show(s); free(s);""",
        "rc4": f"""static byte e[] = {array(rc4(b"sesame", data["rc4"]))}; static char s[64];
            rc4("sesame", e, s, sizeof e); show(s);""",
        "wide": f"""static unsigned short s[] = {array(stream(data["wide"], key))};
            stream(s, sizeof s / 2, {key}); show(s);""",
        "table": f"""static byte e[][64] = {{{subtracted("table")}, {subtracted("table2")}}};
            static int sizes[] = {{{len(data["table"])}, {len(data["table2"])}}};
            for (int i = 0; i < 2; i++) {{ char s[64]; subtract(s, e[i], sizes[i]); show(s); }}""",
        "branch": f"""static byte e[] = {array(rolling(data["branch"], 9))};
            if (never == 3 && puts("so") == 2) {{ rolling(e, sizeof e, 9); show(e); }}""",
    }
    source = PRELUDE + "".join(f"APART void by_{k}(void) {{ {bodies[k]} }}\n" for k in KINDS)
    source += f"""int main(void) {{
        if (!never) return 0;
        {"".join(f"by_{kind}();" for kind in KINDS)}
        show("{base64.b64encode(data["base64"][:-1]).decode()}");
        show("{data["hex"][:-1].hex()}");
    }}"""
    return source, texts
