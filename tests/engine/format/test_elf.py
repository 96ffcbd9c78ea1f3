"""The ELF loader, against readelf."""

import random
import re
from pathlib import Path

import pytest
from support.engine import analyse, load_image, output, patched, symbols_of

GREETER = Path(__file__).parent / "specimens/greeter.c"
LIBRARY = ("-shared", "-fPIC")
BUILDS = [
    ("elf-x86_64", (), "x86_64", 64, "executable"),
    ("elf-x86_64", ("-static",), "x86_64", 64, "executable"),
    ("elf-x86", LIBRARY, "x86", 32, "library"),
    ("elf-aarch64", ("-no-pie",), "aarch64", 64, "executable"),
    ("elf-arm", LIBRARY, "arm", 32, "library"),
    ("elf-mips", LIBRARY, "mips", 32, "library"),
]


@pytest.mark.parametrize(("target", "flags", "arch", "bits", "kind"), BUILDS)
def test_headers_sections_and_imports_are_readelfs(toolchain, target, flags, arch, bits, kind):
    path = toolchain.build(GREETER, target, *flags)
    image, listing = load_image(path), output("readelf", "-hSW", "--dyn-syms", path)
    assert (image.format, image.arch, image.bits, image.kind) == ("elf", arch, bits, kind)
    assert image.big_endian == ("big endian" in listing)
    assert image.entry == int(re.search(r"Entry point address: +(\w+)", listing)[1], 16)
    sections = re.findall(r"\[ *[1-9]\d*\] (\S+) +\w+ +(\w+) (\w+) (\w+)", listing)
    assert [(s.name, s.address, s.offset, s.size) for s in image.sections] == [
        (name, *(int(number, 16) for number in numbers)) for name, *numbers in sections
    ]
    imports = {i.name + (f"@{i.version}" if i.version else "") for i in image.imports}
    assert imports == set(re.findall(r" UND (\S+)", listing))
    assert image.anomalies == []


@pytest.mark.parametrize(
    ("target", "flags"),
    [
        ("elf-x86_64", ()),
        ("elf-x86_64", ("-Wl,-z,pack-relative-relocs",)),
        ("elf-x86", ()),
        ("elf-aarch64", ()),
    ],
)
def test_relocations_give_pointers_and_initialisers(toolchain, target, flags):
    path = toolchain.build(GREETER, target, *flags)
    image, symbols = load_image(path), symbols_of(path)
    pointers = {pointer.address: pointer for pointer in image.pointers}
    second = pointers[symbols["greetings"] + image.bits // 8].target
    assert path.read_bytes()[second:].startswith(b"good evening\0")
    assert pointers[symbols["printer"]].name == "puts"
    assert symbols["prepare"] in {hint.address for hint in image.hints if hint.kind == 0}


def test_unwind_ranges_are_readelfs(toolchain):
    path = toolchain.build(GREETER)
    ranges = re.findall(r"pc=(\w+)\.\.(\w+)", output("readelf", "-wf", path))
    found = {
        (hint.address, hint.address + hint.size) for hint in load_image(path).hints if hint.size
    }
    assert found == {(int(start, 16), int(end, 16)) for start, end in ranges}


def test_hardening_follows_the_flags_of_the_build(toolchain):
    hard = ("-fstack-protector-all", "-Wl,-z,now,--build-id=0xabcdef12")
    soft = ("-no-pie", "-Wl,-z,norelro,-z,execstack")
    keys = ("pie", "nx", "relro", "stack_canary")
    facts = load_image(toolchain.build(GREETER, "elf-x86_64", *hard)).facts
    assert [facts[key] for key in keys] == ["yes", "yes", "full", "yes"]
    assert facts["build_id"] == "abcdef12"
    facts = load_image(toolchain.build(GREETER, "elf-x86_64", *soft)).facts
    assert [facts[key] for key in keys] == ["no"] * 4


def test_an_object_of_2_mib_is_not_taken_for_one_of_32_bits(toolchain):
    """Its section table's offset has 32 where a narrow header has the size of a program header."""
    path = toolchain.build("char large[2 << 20] = {1};", "elf-x86_64", "-c")
    assert path.read_bytes()[42:44] == b"\x20\0"
    image = load_image(path)
    assert not image.anomalies and ".data" in [section.name for section in image.sections]


def lies(path):
    table = int.from_bytes(path.read_bytes()[40:48], "little")
    text = 1 + [section.name for section in load_image(path).sections].index(".text")
    return {
        "no section table": (40, bytes(8)),
        "outside the file": (40, b"\xff" * 6),
        "contradicts": (table + 64 * text + 24, b"\x01"),
        "misstates": (4, b"\x01\x02"),
    }


@pytest.mark.parametrize(
    "words", ["no section table", "outside the file", "contradicts", "misstates"]
)
def test_a_lie_that_linux_ignores_is_noted_and_hides_nothing(toolchain, tmp_path, words):
    path = toolchain.build(GREETER, "elf-x86_64", "-s")
    liar = patched(path, tmp_path, lies(path)[words])
    image = load_image(liar)
    assert any(words in anomaly for anomaly in image.anomalies)
    assert image.imports == load_image(path).imports
    assert set(analyse(path).functions) <= set(analyse(liar).functions)


@pytest.mark.parametrize(
    "target", ["elf-x86_64", "elf-x86", "elf-aarch64", "macho-x86_64", "macho-aarch64"]
)
def test_an_object_is_linked_so_that_calls_and_strings_resolve(toolchain, target):
    path = toolchain.build(GREETER, target, "-c", "-fPIC", "-ffunction-sections")
    image, program = load_image(path), analyse(path)
    assert image.kind == "object"
    names = {address: function.name for address, function in program.functions.items()}
    calls = {(names[r.function], r.name) for r in program.references if r.kind == "call"}
    assert {("main", "greet"), ("greet", "puts")} <= calls
    offset = path.read_bytes().index(b"hello there")
    segment = next(s for s in image.segments if 0 <= offset - s.offset < s.size)
    users = {
        r.function for r in program.references if r.to == segment.address + offset - segment.offset
    }
    assert {names[user] for user in users} == {"greet"}


def test_dense_code_is_flagged_and_what_follows_the_file_is_its_overlay(toolchain, tmp_path):
    path = toolchain.build('__asm__(".text\\n.zero 20000"); int main(void) { return 0; }')
    text = next(section for section in load_image(path).sections if section.name == ".text")
    size = path.stat().st_size
    noise = random.Random(1).randbytes(text.size)
    image = load_image(patched(path, tmp_path, (text.offset, noise), (size, b"appended")))
    assert image.traits == ["packed"]
    assert re.fullmatch(
        r"section .text has entropy 7\.9\d: encrypted or compressed", *image.anomalies
    )
    assert (image.overlay_offset, image.overlay_size) == (size, 8)
