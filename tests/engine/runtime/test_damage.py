"""Metadata that is damaged costs only itself."""

import random
import shutil

import pytest
from support.engine import load_image
from support.languages import (
    SPECIMENS,
    SWIFT_PROGRAM,
    dotnet_program,
    go_program,
    hermes_bundle,
    objc_program,
)


def sections(path, *prefixes):
    found = [s for s in load_image(path).sections if s.name.startswith(prefixes) and s.size]
    return path, [(section.offset, section.size) for section in found]


def from_marker(path, marker, size):
    return path, [(path.read_bytes().index(marker), size)]


SUBJECTS = {
    "objc": lambda tools: sections(objc_program(tools), "__objc"),
    "swift": lambda _: sections(SWIFT_PROGRAM, "__swift5_", "__constg"),
    "c++": lambda tools: sections(
        tools.build(SPECIMENS / "zoo.cpp", "elf-x86_64", "-O1", "-fno-pie", "-no-pie", "-lstdc++"),
        ".rodata",
    ),
    "dotnet": lambda tools: from_marker(dotnet_program(tools), b"BSJB", 1500),
    "hermes": lambda tools: from_marker(hermes_bundle(tools, 96), b"\xc1\x03\x19\x1f", 300),
    "dwarf": lambda tools: sections(
        tools.build(SPECIMENS / "ledger.c", "elf-x86_64", "-O2", "-gdwarf-5"), ".debug"
    ),
}


@pytest.mark.parametrize("subject", SUBJECTS)
def test_random_damage_to_metadata_stops_no_tool(vitrine, toolchain, tmp_path, subject):
    path, ranges = SUBJECTS[subject](toolchain)
    chance = random.Random(subject)
    for attempt in range(8):
        data = bytearray(path.read_bytes())
        for _ in range(2 + 3 * attempt):
            offset, size = chance.choice(ranges)
            data[offset + chance.randrange(size)] = chance.choice([0, 1, 0x7F, 0xFF])
        damaged = tmp_path / f"damaged-{attempt}"
        damaged.write_bytes(data)
        assert "total" in vitrine.ask("functions", damaged, "--kind", "types", "--filter", "a")
        listed = vitrine.ask("functions", damaged, "--kind", "local", "--limit", 12)["functions"]
        if listed:
            answer = vitrine.ask("decompile", damaged, "--all", "--limit", 12)
            assert len(answer["functions"]) == len(listed)


def overwritten(path, marker, distance, new, folder):
    data = bytearray(path.read_bytes())
    at = data.index(marker) + distance
    data[at : at + len(new)] = new
    (folder / "damaged").write_bytes(data)
    return folder / "damaged"


def test_a_ruined_line_table_leaves_plain_analysis(vitrine, toolchain, tmp_path):
    program = shutil.copy(go_program(toolchain, flags="-s -w"), tmp_path)
    table = next(s for s in load_image(program).sections if s.name == ".gopclntab")
    with open(program, "r+b") as file:
        file.seek(table.offset)
        file.write(b"\xee" * 64)
    answer = vitrine.ask("functions", program)
    assert answer["total"] > 800
    assert "line table is missing, damaged" in answer["limitations"][0]


def test_an_unknown_version_of_hermes_is_said_to_be_one(vitrine, toolchain, tmp_path):
    bundle = overwritten(hermes_bundle(toolchain, 96), b"\xc1\x03\x19\x1f", 4, b"\xc8", tmp_path)
    assert "version that is not known" in vitrine.ask("info", bundle)["limitations"][0]
    assert vitrine.ask("strings", bundle, "--filter", "welcome")["total"]


def test_ruined_tables_leave_a_managed_file_unknown(vitrine, toolchain, tmp_path):
    program = overwritten(dotnet_program(toolchain), b"#~\0", 0, b"#?", tmp_path)
    report = vitrine.ask("triage", program)
    assert report["verdict"] != "benign"
    assert any(".NET metadata is damaged" in sentence for sentence in report["limitations"])
