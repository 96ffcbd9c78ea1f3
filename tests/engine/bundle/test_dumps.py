import pytest
from support import dumps, packing
from support.bundles import bytes_of, members_of, written
from support.engine import load_image


def relative(image):
    return image.entry - image.base, [
        (item.name, item.slot and item.slot - image.base) for item in image.imports
    ]


def functions_of(vitrine, path, base):
    return [
        int(row["addr"], 16) - base
        for row in vitrine.ask("functions", path, "--limit", 0)["functions"]
    ]


@pytest.mark.parametrize("target", ["pe-x86", "pe-x86_64"])
@pytest.mark.parametrize("is_intact", [True, False])
def test_a_dumped_pe_file_reads_as_the_file_did(vitrine, toolchain, tmp_path, target, is_intact):
    program = packing.hider(toolchain, target)
    path = written(
        tmp_path / "dump", dumps.mapped_pe(program, says_base=is_intact, keeps_names=is_intact)
    )
    ours, theirs = load_image(path), load_image(program)
    assert "dumped from memory" in ours.description and "dumped" not in theirs.description
    assert ours.base == dumps.BASE and relative(ours) == relative(theirs)
    assert functions_of(vitrine, path, ours.base) == functions_of(vitrine, program, theirs.base)


def test_a_minidump_gives_its_modules_and_loose_code(vitrine, toolchain):
    module = dumps.mapped_pe(packing.hider(toolchain, "pe-x86_64"))
    path = dumps.minidump(toolchain, module, b"\x31\xc0\xc3")
    program, code, library = members_of(vitrine, path, "--all").values()
    assert bytes_of(vitrine, program) == module and "does not have" in library["error"]
    listing = vitrine.ask("disassemble", code["sha256"], "0x12340000")
    assert "xor eax, eax" in str(listing)
    assert packing.URL in [item["value"] for item in vitrine.ask("triage", path)["indicators"]]


@pytest.mark.parametrize("linking", ["-pie", "-no-pie", "-static"])
def test_a_core_file_gives_its_modules_and_loose_code(vitrine, toolchain, tmp_path, linking):
    path, program = dumps.core(toolchain, linking)
    members = members_of(vitrine, path, str(program), "code-0x12340000")
    ours = load_image(written(tmp_path / "module", bytes_of(vitrine, members[str(program)])))
    assert "dumped from memory" in ours.description and relative(ours) == relative(
        load_image(program)
    )
    assert ours.base >> 40 if linking == "-pie" else ours.base == 0x400000
    main = vitrine.ask("decompile", tmp_path / "module", "main")["functions"][0]["code"]
    assert "0x12340000" in main and ("puts(" in main or linking == "-static")
    assert b"\x31\xc0\xc3" in bytes_of(vitrine, members["code-0x12340000"])
    roles = {name.split("/")[-1]: item["role"] for name, item in members_of(vitrine, path).items()}
    assert roles.get("libc.so.6", "library") == "library" and roles[program.name] == "entry"
