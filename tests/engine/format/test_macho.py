"""The Mach-O loader, against llvm-objdump."""

import re
import struct
import subprocess
from pathlib import Path

import pytest
from support import BUILD
from support.bundles import SLICE_ROOM, universal_of, written
from support.engine import load_image, output, patched, symbols_of

GREETER = Path(__file__).parent / "specimens/greeter.c"
UNBOUND = "-Wl,-undefined,dynamic_lookup"
TARGETS = ["macho-x86_64", "macho-aarch64"]
HINT_FUNCTION = 3  # As in image.h.


@pytest.mark.parametrize("target", TARGETS)
def test_fixups_exports_and_starts_are_llvms(toolchain, target):
    path = toolchain.build(GREETER, target, UNBOUND)
    image, symbols = load_image(path), symbols_of(path)

    def rows(option, pattern):
        return re.findall(pattern, output("llvm-objdump", "--macho", option, path), re.M)

    assert (image.kind, image.entry) == ("executable", symbols["main"])
    binding = r"^__\w+ +__\w+ +0x(\w+) .* _?(\w+)$"
    bound = {
        int(at, 16): name for at, name in rows("--bind", binding) + rows("--lazy-bind", binding)
    }
    assert {p.address: p.name for p in image.pointers if p.name} == bound
    rebased = {int(at, 16) for at in rows("--rebase", r"0x(\w+) +pointer")}
    assert {p.address for p in image.pointers if not p.name} == rebased - set(bound)
    exported = {(int(at, 16), name) for at, name in rows("--exports-trie", r"^0x(\w+) +_(\w+)")}
    assert {(e.address, e.name) for e in image.exports} == exported
    starts = {hint.address for hint in image.hints if hint.kind == HINT_FUNCTION}
    assert starts == {symbols[name] for name in ("prepare", "greet", "main")}


def test_chained_fixups_bind_and_rebase(toolchain, tmp_path):
    """This LLVM's linker cannot write chains, so the test turns its opcodes into one."""
    path = toolchain.build(GREETER, "macho-aarch64", UNBOUND)
    image, symbols, data = load_image(path), symbols_of(path), path.read_bytes()
    command = 32
    while struct.unpack_from("<I", data, command)[0] != 0x80000022:
        command += struct.unpack_from("<I", data, command + 4)[0]
    first, last = symbols["greetings"] - image.base, symbols["printer"] - image.base
    page = first & ~0x3FFF
    starts = struct.pack("<IIIHHQIHH", 1, 8, 24, 0x4000, 6, page, 0, 1, first - page)
    header = struct.pack("<7I", 0, 28, 28 + len(starts), 32 + len(starts), 1, 1, 0)
    table = header + starts + struct.pack("<I", 0xFE) + b"_puts\0"
    edits = [
        (command, struct.pack("<4I", 0x80000034, 48, len(data), len(table))),
        (first, struct.pack("<Q", 0x1234 | (last - first) // 4 << 51)),
        (last, struct.pack("<Q", 1 << 63)),
        (len(data), table),
    ]
    pointers = load_image(patched(path, tmp_path, *edits)).pointers
    assert [(p.address, p.target, p.name) for p in pointers] == [
        (symbols["greetings"], image.base + 0x1234, None),
        (symbols["printer"], 0, "puts"),
    ]


def test_a_slice_of_a_universal_file_can_be_chosen(toolchain, tmp_path):
    slices = [toolchain.build(GREETER, target, UNBOUND).read_bytes() for target in TARGETS]
    path = written(tmp_path / "universal", universal_of(*slices))
    assert (load_image(path).arch, load_image(path).slices) == ("aarch64", ["x86_64", "aarch64"])
    chosen, thin = (
        load_image(path, "--slice", "x86_64"),
        load_image(toolchain.build(GREETER, TARGETS[0], UNBOUND)),
    )
    assert (chosen.arch, chosen.pointers) == ("x86_64", thin.pointers)
    assert chosen.sections[0].offset == thin.sections[0].offset + SLICE_ROOM
    command = [BUILD / "tests/probe_image", path, "--slice", "mips"]
    refusal = subprocess.run(command, capture_output=True, text=True).stderr
    assert 'no slice for "mips"; it has: x86_64 aarch64' in refusal
