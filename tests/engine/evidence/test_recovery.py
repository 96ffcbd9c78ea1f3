"""Strings that only interpreting the code reveals. No specimen is run."""

import base64
import codecs
import subprocess
import zlib

import pytest
from support import BUILD, hiding
from support.engine import symbols_of

TARGETS = [
    *(f"elf-{arch}{cc}" for arch in ("x86_64", "x86", "aarch64") for cc in ("", "-clang")),
    "pe-x86_64",
    "pe-x86",
    "elf-thumb",
    "elf-a32",
    "elf-mipsel",
    "elf-mips-clang",
]


@pytest.fixture
def specimen(toolchain):
    source, texts = hiding.program(1)
    return toolchain.build(source, "elf-x86_64", "-O1", "-fno-ipa-cp"), texts


def hidden_in(vitrine, program):
    listed = vitrine.ask("strings", program, "--class", "hidden", "--limit", 0)["strings"]
    return {string["text"]: string for string in listed}


@pytest.mark.parametrize("level", "023")
@pytest.mark.parametrize("target", TARGETS)
def test_every_way_of_hiding_is_undone_and_nothing_is_made_up(vitrine, toolchain, target, level):
    source, texts = hiding.program(
        target + level, "big" if target == "elf-mips-clang" else "little"
    )
    program = toolchain.strip(toolchain.build(source, target, f"-O{level}"))
    # A compiler sometimes does the decoding itself.
    hidden = {text for text in texts.values() if text.encode() not in program.read_bytes()}
    assert len(hidden) > 10 and hidden <= set(hidden_in(vitrine, program)) <= set(texts.values())


APPENDING = """
#include <cstdio>
#include <%(container)s>
unsigned char hidden[] = {%(bytes)s};
__attribute__((noinline)) auto decode(const unsigned char *from, int size) {
    %(type)s text;
    for (int i = 0; i < size; i++) text.push_back(from[i] ^ (0xa7 + 3 * i));
    return text;
}
int main() { fwrite(decode(hidden, sizeof hidden).data(), 1, sizeof hidden, stdout); }
"""

ROT13 = """
int puts(const char *);
char hidden[] = "%s";
__attribute__((noinline)) void turn(char *at) {
    for (; *at; at++) if (*at >= 'a' && *at <= 'z') *at = 'a' + (*at - 'a' + 13) %% 26;
}
int main(void) { turn(hidden); puts(hidden); }
"""


@pytest.mark.parametrize("container", ["string", "vector"])
def test_a_string_that_grows_in_a_container_is_found_whole(vitrine, toolchain, container):
    url = "http://appended.example.invalid/one/by/one"
    source = APPENDING % {
        "container": container,
        "type": "std::string" if container == "string" else "std::vector<char>",
        "bytes": ",".join(str((c ^ (0xA7 + 3 * i)) & 255) for i, c in enumerate(url.encode())),
    }
    (path := vitrine.home.parent / f"{container}.cpp").write_text(source)
    program = toolchain.build(path, "elf-x86_64", "-O2", "-s", "-lstdc++")
    assert set(hidden_in(vitrine, program)) == {url}


@pytest.mark.parametrize("target", ["elf-x86_64", "elf-aarch64", "pe-x86"])
def test_signs_that_a_cipher_leaves_in_place_belong_to_the_string(vitrine, toolchain, target):
    url = "http://rot-13.example.invalid/page2"
    program = toolchain.build(ROT13 % codecs.encode(url, "rot13"), target, "-O2", "-s")
    assert set(hidden_in(vitrine, program)) == {url}


def test_a_string_names_its_way_its_decoder_and_its_user(vitrine, specimen):
    program, texts = specimen
    found = hidden_in(vitrine, program)
    for kind, how, decoder in (
        ("stack", "stack", None),
        ("subtract", "add", "subtract"),
        ("heap", "shift", "rotated"),
        ("rc4", "xor", "rc4"),
        ("wide", "xor", "stream"),
    ):
        string = found[texts[kind]]
        assert how in string["how"] and string.get("decoder", {}).get("function") == decoder
        assert string["used_by"][0]["function"] == f"by_{kind}"
    assert found[texts["wide"]]["encoding"] == "utf-16"
    assert (found[texts["base64"]]["how"], found[texts["hex"]]["how"]) == ("base64", "hex")
    [user] = vitrine.ask("functions", program, "--string", texts["heap"])["functions"]
    assert user["name"] == "by_heap"


def test_decompiled_code_has_them_as_comments(vitrine, specimen):
    program, texts = specimen
    for function, kind in (("by_rc4", "rc4"), ("by_stack", "stack"), ("main", "base64")):
        code = vitrine.ask("decompile", program, function)["functions"][0]["code"]
        assert any("// hidden (" in line and texts[kind] in line for line in code.splitlines())


@pytest.mark.parametrize("target", ["elf-x86_64", "elf-aarch64", "pe-x86"])
def test_a_function_is_interpreted_on_given_arguments(vitrine, toolchain, target):
    program = toolchain.build(hiding.program(1)[0], target, "-O0")
    routine = hex(symbols_of(program)["rc4"])
    secret = hiding.rc4(b"other", b"port=4444;mode=quiet").hex()
    arguments = [f"--args={a}" for a in ("text:other", f"hex:{secret}", "buffer:64", 20)]
    answer = vitrine.ask("decode", program, routine, *arguments)
    assert [data["text"] for data in answer["data"]] == ["port=4444;mode=quiet"]
    assert "limitations" not in answer
    assert "unknown value" in vitrine.text("decode", program, routine, "--call")


def test_an_endless_loop_and_endless_recursion_stop(vitrine, toolchain):
    source = """char s[99]; void deep(void) { deep(); s[0]++; }
        int main(void) { deep(); for (;;) s[1] ^= 3; }"""
    program = toolchain.build(source, "elf-x86_64", "-w")
    for tool in ("decode", "strings"):
        assert "budget" in " ".join(vitrine.ask(tool, program)["limitations"])


@pytest.mark.skipif("sanitize" in BUILD.name, reason="spending it takes too long there")
def test_a_spent_budget_for_the_file_is_a_material_gap(vitrine, toolchain):
    busy = "void f%d(void) { for (int i = 0; i < 1 << 30; i++) s[i & 63] ^= i | 128; }\n"
    source = "unsigned char s[64];" + "".join(busy % i for i in range(330)) + "int main(void) {}"
    program = toolchain.build(source, "elf-x86_64", "-O0")
    report = vitrine.ask("triage", program)
    assert "budget for a file" in report["limitations"][0]
    assert report["verdict"] != "benign"
    for tool, *more in (["capabilities"], ["search", "one", "two"]):
        assert " ".join(vitrine.ask(tool, program, *more)["limitations"]).count("for a file") == 1


@pytest.mark.parametrize("mode", ["ecb", "cbc", "ctr"])
def test_steps_undo_what_openssl_and_zlib_did(vitrine, tmp_path, mode):
    config, key, iv = b'{"host": "relay.example.invalid"}', bytes(range(32)), "ff" * 16
    command = ["openssl", "enc", f"-aes-256-{mode}", "-K", key.hex()]
    command += ["-iv", iv] * (mode != "ecb")
    data = subprocess.check_output(command, input=zlib.compress(config))
    data = bytes(((b << 3 | b >> 5) + 2) % 256 ^ 0x5A for b in hiding.rc4(b"a b", data))
    (path := tmp_path / "data").write_bytes(key + base64.b64encode(data) + b"\0")
    aes = f"aes-{mode} at:0x0,32" + f" {iv}" * (mode != "ecb")
    steps = ["base64", "xor 5a", "sub 2", "ror 3", "rc4 text:a b", aes, "inflate"]
    answer = vitrine.ask("decode", path, "0x20", *(f"--steps={step}" for step in steps))
    assert answer["data"][0]["text"] == config.decode()
    assert "the steps are" in vitrine.refusal("decode", path, "0x20", "--steps=rot13", status=2)
    assert "16, 24" in vitrine.refusal("decode", path, "0x20", "--steps=aes-ecb 01", status=2)
    assert "deflate" in vitrine.refusal("decode", path, "0x20", "--steps=inflate")


def fold(start, step):
    def hash_of(name):
        value = start
        for byte in name:
            value = step(value, byte) % 2**32
        return value

    return hash_of


HASHES = {
    "ror13": fold(0, lambda h, b: (h >> 13 | h << 19) + b),
    "crc32": zlib.crc32,
    "fnv1a": fold(0x811C9DC5, lambda h, b: (h ^ b) * 16777619),
    "djb2": fold(5381, lambda h, b: h * 33 + b),
}


@pytest.mark.parametrize("target", ["pe-x86-msvc", "pe-aarch64-msvc"])
@pytest.mark.parametrize("algorithm", HASHES)
def test_hashes_of_api_names_are_resolved(vitrine, toolchain, algorithm, target):
    names = ["VirtualAllocEx", "WriteProcessMemory", "CreateRemoteThread"]
    stores = "".join(f"wanted = {HASHES[algorithm](name.encode())}u;" for name in names)
    source = f"volatile unsigned wanted; int main(void) {{ {stores} }}"
    found = hidden_in(vitrine, toolchain.build(source, target, "-Wl,/entry:main"))
    assert {text: s["how"] for text, s in found.items()} == dict.fromkeys(
        names, f"{algorithm} hash"
    )


def test_the_loaders_table_of_hashes_hides_nothing(vitrine, toolchain):
    source = "".join(
        f"void {name}(void) {{}}"
        for name in ("open", "close", "read", "write", "free", "malloc", "kill")
    )
    assert not hidden_in(vitrine, toolchain.build(source, "elf-x86_64", "-shared", "-s", "-w"))
