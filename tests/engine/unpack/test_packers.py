"""Programs and loose code that unpack themselves. None is run: vitrine only interprets them."""

import shutil
import subprocess

import pytest
from support import packing
from support.bundles import NOISE, bytes_of, members_of, written
from support.engine import load_image
from support.packing import URL

with_upx = pytest.mark.skipif(not shutil.which("upx"), reason="upx makes these; Debian 12 lacks it")


def unpacked(vitrine, tmp_path, path, name="unpacked"):
    return written(tmp_path / "child", bytes_of(vitrine, members_of(vitrine, path, name)[name]))


def imports_of(image):
    return {(item.name, item.slot - image.base) for item in image.imports}


def assert_same_program(child, program):
    ours, theirs = load_image(child), load_image(program)
    assert ours.entry - ours.base == theirs.entry - theirs.base
    assert imports_of(ours) == imports_of(theirs)
    text = next(section for section in theirs.sections if section.name == ".text")
    if ours.base == theirs.base:
        assert program.read_bytes()[text.offset :][: text.size] in child.read_bytes()


def assert_url_is_found(vitrine, path):
    report = vitrine.ask("triage", path)
    assert report["verdict"] == "suspicious" and URL in [i["value"] for i in report["indicators"]]


@with_upx
@pytest.mark.parametrize(
    "target, linking, method",
    [
        ("pe-x86_64", "-s", "-1"),
        ("pe-x86", "-s", "--lzma"),
        ("elf-x86_64", "-static", "-1"),
        ("elf-x86", "-pie", "--lzma"),
        ("elf-aarch64", "-pie", "--nrv2e"),
        ("elf-thumb", "-static", "-1"),
        ("elf-mipsel", "-static", "-1"),
    ],
)
def test_upx_is_undone_without_its_marks(vitrine, toolchain, tmp_path, target, linking, method):
    room = toolchain.once("room.c", lambda path: path.write_text("char room[40000] = {1};"))
    program = packing.hider(toolchain, target, linking, room)
    subprocess.run(["upx", "-qq", method, program, "-o", packed := tmp_path / "packed"], check=True)
    written(packed, packed.read_bytes().replace(b"UPX", b"abc"))
    vitrine.env["PATH"] = str(tmp_path)
    child = unpacked(vitrine, tmp_path, packed)
    assert_same_program(child, program)
    if target.startswith("elf"):
        assert child.read_bytes()[64:] in program.read_bytes()
    assert_url_is_found(vitrine, packed)


@pytest.mark.parametrize("target", ["pe-x86", "pe-x86_64", "elf-x86", "elf-x86_64"])
def test_code_that_is_decoded_in_place_in_two_layers(vitrine, toolchain, tmp_path, target):
    data, program = packing.crypted_in_place(toolchain, target)
    packed = written(tmp_path / "packed", data)
    assert_same_program(unpacked(vitrine, tmp_path, packed), program)
    assert_url_is_found(vitrine, packed)


@pytest.mark.parametrize("target", ["pe-x86", "pe-x86_64"])
def test_a_program_that_is_mapped_by_hand(vitrine, toolchain, tmp_path, target):
    program = packing.hider(toolchain, target)
    blob = packing.encrypted(toolchain, "rc4", program.read_bytes())
    packed = packing.carrier(toolchain, target, blob, '#include "mapper.c"')
    assert_same_program(unpacked(vitrine, tmp_path, packed), program)
    assert unpacked(vitrine, tmp_path, packed, "decrypted").read_bytes() == program.read_bytes()
    assert list(members_of(vitrine, packed)) == ["unpacked", "decrypted"]


@pytest.mark.parametrize("bits, style", [(32, "call"), (32, "fnstenv"), (64, "call")])
def test_loose_code_decodes_itself_and_its_apis_are_named(
    vitrine, toolchain, tmp_path, bits, style
):
    code = packing.greeter_code(toolchain, bits)
    path = written(tmp_path / "code", packing.self_decoding(code, style))
    child = unpacked(vitrine, tmp_path, path, "decoded")
    image = load_image(child)
    assert code in child.read_bytes() and image.bits == bits
    assert [item.name for item in image.imports] == ["LoadLibraryA", "MessageBoxA"]
    report = vitrine.ask("triage", path)
    assert report["verdict"] == "suspicious" and "calls MessageBoxA" in str(report["behaviors"])


def test_code_that_a_program_decrypts_and_runs(vitrine, toolchain, tmp_path):
    code = packing.greeter_code(toolchain, 64)
    source = """#include <windows.h>
        int main(void) { void *room = VirtualAlloc(0, BLOB_SIZE, 0x3000, 0x40);
            memcpy(room, blob, BLOB_SIZE);
            rolling(room, BLOB_SIZE); WaitForSingleObject(CreateThread(0, 0, room, 0, 0, 0), -1);
                }"""
    path = packing.carrier(
        toolchain, "pe-x86_64", packing.encrypted(toolchain, "rolling", code), source
    )
    assert code in unpacked(vitrine, tmp_path, path, "decoded").read_bytes()


@pytest.mark.parametrize(
    "code, reason",
    [("cc", "raises an exception"), ("31c0 8b00", "not mapped, at 0x0"), ("0f01d5", "xend")],
)
def test_where_it_stops_it_says_why(vitrine, toolchain, tmp_path, code, reason):
    values = ",".join(map(str, bytes.fromhex(code) + NOISE))
    data = f'__asm__(".globl _start; _start: .byte {values}");'
    program = toolchain.build(data, "elf-x86_64", "-nostdlib", "-static")
    [said] = vitrine.ask("extract", program)["limitations"]
    assert "stopped near 0x40100" in said and reason in said


@pytest.mark.parametrize(
    "data", [bytes(40) + b"\1" + bytes(999), b"\x88\x48\x03" + b"\x90" * 99 + NOISE]
)
def test_data_that_happens_to_change_itself_is_no_code(vitrine, tmp_path, data):
    assert not vitrine.ask("extract", written(tmp_path / "data", data))["members"]


PART = """#include <stdio.h>
    __attribute__((section("part"), noinline)) void greet(void) { puts("hello"); }
    __attribute__((section("part"))) void last(void) {}
    #define UNDO for (volatile char *at = (char *)greet; at < (char *)last; at++) *at ^= 0x6d;
    int main(void) { greet(); }
"""
EARLY = {
    "elf-x86_64": """__attribute__((constructor)) void early(void) {
        mprotect((long)greet & -4096, 8192, 7); UNDO }""",
    "pe-x86": """#include <windows.h>
        void NTAPI early(void *a, DWORD why, void *b) {
            VirtualProtect(greet, 99, 0x40, &why); UNDO }
        __attribute__((section(".CRT$XLB"), used)) void *callback = early;""",
}


@pytest.mark.parametrize("target", EARLY)
def test_a_part_that_is_decoded_before_main(vitrine, toolchain, tmp_path, target):
    program = toolchain.build(PART + EARLY[target], target, "-w")
    image, data = load_image(program), bytearray(program.read_bytes())
    start, end = (
        next(s.address for s in image.symbols if s.name.strip("_") == name)
        for name in ("greet", "last")
    )
    offset = next(section.offset for section in image.sections if section.name == "part")
    code = bytes(data[offset : offset + end - start])
    data[offset : offset + len(code)] = bytes(byte ^ 0x6D for byte in code)
    child = unpacked(vitrine, tmp_path, written(tmp_path / "packed", data))
    assert code in child.read_bytes() and load_image(child).entry == image.entry


def test_the_child_of_raw_code_is_not_read_as_raw_code(vitrine, toolchain, tmp_path):
    code = packing.self_decoding(packing.greeter_code(toolchain, 32), "call")
    [child] = vitrine.ask("triage", written(tmp_path / "code", code), "--arch", "x86")["children"]
    assert child["description"] == "PE 32-bit executable for x86"
