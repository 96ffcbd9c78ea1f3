"""Programs and archives that another keeps encrypted."""

import hashlib
import subprocess
import zlib

import pytest
from support import packing
from support.bundles import NOTE, contents_of, written, zip_of

IN_PLACE = "int main(void) { %s(blob, BLOB_SIZE); return putchar(blob[9]); }"


@pytest.fixture
def inner(toolchain):
    return toolchain.build(
        'int puts(char *); int main() { puts("hello"); }', "pe-x86", "-s", "-w"
    ).read_bytes()


def assert_found(vitrine, path, inner):
    assert inner in contents_of(vitrine, path).values()


@pytest.mark.parametrize(
    "cipher, target, way",
    [
        ("rc4", "pe-x86_64", "XOR, with signs of RC4"),
        ("rc4", "elf-mips-clang", "XOR"),
        ("xtea", "pe-x86", "signs of TEA"),
        ("xtea", "elf-thumb", "XOR"),
        ("rolling", "elf-aarch64", "addition and shifts"),
        ("congruential", "elf-x86_64-clang", "multiplication"),
    ],
)
def test_a_decrypted_program_is_a_child_and_strong_evidence(
    vitrine, toolchain, inner, cipher, target, way
):
    path = packing.carrier(
        toolchain, target, packing.encrypted(toolchain, cipher, inner), IN_PLACE % cipher
    )
    report = vitrine.ask("triage", path)
    [child] = report["children"]
    assert child["sha256"] == hashlib.sha256(inner).hexdigest() and way in child["how"]
    assert report["verdict"] == "suspicious"
    assert "Decrypts an embedded program" in [item["description"] for item in report["behaviors"]]


WAYS = {
    "after a wait": """int main(void) { for (volatile int i = 0; i < 3000000; i++) continue;
        rc4(blob, BLOB_SIZE); puts(blob); }""",
    "in a thread": """void *go(void *data) { rc4(data, BLOB_SIZE); puts(data); }
        int main(void) { long thread; pthread_create(&thread, 0, go, blob); }""",
    "wiped": """int main(void) { uint8_t *copy = malloc(BLOB_SIZE);
        memcpy(copy, blob, BLOB_SIZE); rc4(copy, BLOB_SIZE);
        FILE *file = fopen("greeter", "wb"); fwrite(copy, 1, BLOB_SIZE, file); fclose(file);
        explicit_bzero(copy, BLOB_SIZE); }""",
    "behind a test": """__attribute__((noinline)) void go(void) { rc4(blob, BLOB_SIZE);
        puts(blob); }
        int main(int count) { if (count == 5) go(); }""",
    "behind a test in the same function": """int main(int count, char **words) {
        if (count < 3 || strcmp(words[1], "--go")) return 1;
        for (unsigned i = 0; i < BLOB_SIZE; i++) blob[i] = blob[i] * 5 + i;
        puts(blob); }""",
    "to a file in memory": """int main(void) { int file = memfd_create("", 0);
        for (unsigned at = 0; at < BLOB_SIZE; at += 64) { uint8_t part[64];
            memcpy(part, blob + at, 64);
            for (unsigned i = 0; i < 64; i++) part[i] = part[i] * 5 + at + i;
            write(file, part, 64); } }""",
}


@pytest.mark.parametrize("way", WAYS)
def test_it_is_found_however_it_is_used(vitrine, toolchain, inner, way):
    blob = packing.encrypted(toolchain, "rc4", inner)
    if "rc4" not in WAYS[way]:
        blob = bytes((byte - i) * 205 & 0xFF for i, byte in enumerate(inner))
    assert_found(vitrine, packing.carrier(toolchain, "elf-x86_64", blob, WAYS[way]), inner)


@pytest.mark.parametrize(
    "step", ['sscanf(blob + 2 * i, "%2hhx", data + i)', "data[i] = strtol(pair, 0, 16)"]
)
def test_a_payload_may_be_spelled_in_hex(vitrine, toolchain, inner, step):
    source = f"""int main(void) {{ unsigned size = BLOB_SIZE / 2; uint8_t *data = malloc(size);
        for (unsigned i = 0; i < size; i++) {{ char pair[3] = {{blob[2 * i], blob[2 * i + 1]}};
            {step}; }}
        rc4(data, size); return puts(data); }}"""
    blob = packing.encrypted(toolchain, "rc4", inner).hex().encode()
    assert_found(vitrine, packing.carrier(toolchain, "elf-x86_64", blob, source), inner)


@pytest.mark.parametrize("target", ["pe-x86", "pe-x86_64"])
def test_a_function_that_windows_calls_back_is_run(vitrine, toolchain, inner, target):
    source = """#include <windows.h>
        BOOL CALLBACK visit(HWND window, LPARAM data) { rc4((void *)data, BLOB_SIZE); return 0; }
        int main(void) { return EnumWindows(visit, (LPARAM)blob); }"""
    blob = packing.encrypted(toolchain, "rc4", inner)
    assert_found(vitrine, packing.carrier(toolchain, target, blob, source), inner)


def test_a_program_that_reads_all_of_its_file_is_not_its_own_child(
    vitrine, toolchain, tmp_path, inner
):
    source = f"""int main(int count, char **words) {{ static uint8_t data[1 << 20];
        size_t size = fread(data, 1, sizeof data, fopen(words[0], "rb"));
        rc4(data + size - {len(inner)}, {len(inner)}); return puts(data); }}"""
    stub = packing.carrier(toolchain, "pe-x86_64", b"0", source).read_bytes()
    contents = contents_of(
        vitrine, written(tmp_path / "a", stub + packing.encrypted(toolchain, "rc4", inner))
    )
    assert [data for name, data in contents.items() if name != "overlay"] == [inner]


@pytest.mark.parametrize("operator, key", [("-", 0x20), ("^", 0xFF)])
def test_a_key_of_one_byte(vitrine, toolchain, inner, operator, key):
    blob = bytes((byte + key if operator == "-" else byte ^ key) & 0xFF for byte in inner)
    source = f"int main() {{ for (int i = 0; i < BLOB_SIZE; i++) blob[i] {operator}= {key}; }}"
    path = packing.carrier(toolchain, "elf-x86_64", blob, source)
    assert_found(vitrine, path, inner)
    assert vitrine.ask("triage", path)["verdict"] == "suspicious"


def test_a_static_program_decrypts_an_archive(vitrine, toolchain, inner):
    archive = zip_of({"greeter.exe": inner, "note": NOTE})
    blob = packing.encrypted(toolchain, "rc4", archive)
    assert_found(
        vitrine,
        packing.carrier(toolchain, "elf-x86_64", blob, IN_PLACE % "rc4", "-static"),
        archive,
    )


def test_a_program_reads_its_own_overlay(vitrine, toolchain, tmp_path, inner):
    source = f"""int main(int count, char **words) {{ static uint8_t data[{len(inner)}];
        FILE *file = fopen(words[0], "rb"); fseek(file, -sizeof data, SEEK_END);
        fread(data, 1, sizeof data, file); xtea(data, sizeof data); return puts(data); }}"""
    stub = packing.carrier(toolchain, "pe-x86_64", b"0", source).read_bytes()
    assert_found(
        vitrine, written(tmp_path / "a", stub + packing.encrypted(toolchain, "xtea", inner)), inner
    )


SYSTEM = {
    "CryptoAPI": """HCRYPTPROV p; HCRYPTHASH h; HCRYPTKEY k; DWORD size = BLOB_SIZE;
        if (!CryptAcquireContextW(&p, 0, 0, PROV_RSA_AES, CRYPT_VERIFYCONTEXT)) return 1;
        CryptCreateHash(p, CALG_SHA_256, 0, 0, &h); CryptHashData(h, "sesame", 6, 0);
        CryptDeriveKey(p, CALG_AES_256, h, 0, &k); CryptDecrypt(k, 0, 1, 0, blob, &size);""",
    "CNG": """BCRYPT_ALG_HANDLE a; BCRYPT_KEY_HANDLE k; ULONG size; UCHAR iv[16] = {0};
        BCryptOpenAlgorithmProvider(&a, L"AES", 0, 0);
        BCryptGenerateSymmetricKey(a, &k, 0, 0, digest, 32, 0);
        BCryptDecrypt(k, blob, BLOB_SIZE, 0, iv, 16, blob, BLOB_SIZE,
            &size, BCRYPT_BLOCK_PADDING);""",
    "AES-NI": """__m128i k[15], *data = (void *)blob, before = {0};
        k[0] = _mm_loadu_si128((void *)digest), k[1] = _mm_loadu_si128((void *)digest + 16);
        #define ASSIST(i, c) _mm_aeskeygenassist_si128(k[i - 1], c)
        #define NEXT(i, c) { __m128i x = k[i - 2]; x ^= _mm_slli_si128(x, 4); \\
            k[i] = x ^ _mm_slli_si128(x, 8) ^ _mm_shuffle_epi32(ASSIST(i, c), i % 2 ? 170 : 255); }
        #define TWO(i, c) NEXT(i, c) NEXT((i + 1), 0)
        TWO(2, 1) TWO(4, 2) TWO(6, 4) TWO(8, 8) TWO(10, 16) TWO(12, 32) NEXT(14, 64)
        for (int i = 1; i < 14; i++) k[i] = _mm_aesimc_si128(k[i]);
        for (unsigned n = 0; n < BLOB_SIZE / 16; n++) { __m128i in = data[n], x = in ^ k[14];
            for (int i = 13; i; i--) x = _mm_aesdec_si128(x, k[i]);
            data[n] = _mm_aesdeclast_si128(x, k[0]) ^ before; before = in; }""",
}


@pytest.mark.parametrize(
    "name, target", [("CryptoAPI", "pe-x86"), ("CNG", "pe-x86"), ("AES-NI", "pe-x86_64")]
)
def test_aes_by_the_system_or_the_processor(vitrine, toolchain, inner, name, target):
    key = hashlib.sha256(b"sesame").digest()
    command = "openssl", "enc", "-aes-256-cbc", "-K", key.hex(), "-iv", "0" * 32
    blob = subprocess.run(command, input=inner, capture_output=True, check=True).stdout
    source = f"""#include <windows.h>\n#include <bcrypt.h>\n#include <wmmintrin.h>
        UCHAR digest[] = {{{",".join(map(str, key))}}};
        int main(void) {{ {SYSTEM[name]}\n return puts(blob); }}"""
    assert_found(
        vitrine, packing.carrier(toolchain, target, blob, source, "-maes", "-lbcrypt"), inner
    )


def test_copying_or_inflating_a_program_hides_nothing(vitrine, toolchain, inner):
    source = """int main(void) { unsigned long size = 99999; void *room = malloc(size);
        memcpy(malloc(BLOB_SIZE), blob, BLOB_SIZE); uncompress(room, &size, blob, BLOB_SIZE);
            return puts(room); }"""
    for blob in inner, zlib.compress(inner):
        report = vitrine.ask(
            "triage", packing.carrier(toolchain, "elf-x86_64", blob, source, "-lz")
        )
        assert report["verdict"] == "benign" and len(report["children"]) == 1


def test_unoptimised_cxx_keeps_its_key_and_its_payload_in_strings(vitrine, toolchain, inner):
    values = ",".join(str(byte + b"sesame"[i % 6] + i // 7 & 0xFF) for i, byte in enumerate(inner))
    source = f"""#include <string>\nunsigned char blob[] = {{{values}}};
        int main() {{ std::string key = "sesame", out;
            for (unsigned i = 0; i < sizeof blob; i++)
                out += blob[i] - key[i % key.size()] - i / 7; }}"""
    path = toolchain.once("strings.cc", lambda path: path.write_text(source))
    assert_found(vitrine, toolchain.build(path, "elf-x86_64", "-lstdc++"), inner)
