import re
import sys
from pathlib import Path

import pytest
from support.engine import output
from support.languages import hermes_bundle, names_of, strings_of


@pytest.mark.parametrize("version", [96, 99])
def test_functions_and_strings_are_those_that_hermes_dec_reads(vitrine, toolchain, version):
    bundle = hermes_bundle(toolchain, version)
    listing = output(Path(sys.executable).with_name("hbc-disassembler"), bundle)
    expected = re.findall(r'=> \[\w+ #(\d+) "(\w*)" of (\d+) bytes\].*@ offset (0x\w+)', listing)
    listed = vitrine.ask("functions", bundle)["functions"]
    assert len(expected) >= 5
    assert {(item["name"], item["size"], int(item["addr"], 16)) for item in listed} == {
        (name or f"function_{number}", int(size), int(offset, 16))
        for number, name, size, offset in expected
    }
    assert {"grüß dich, 世界", "welcome to the shop", "long " * 80} <= set(
        strings_of(vitrine, bundle)
    )


def test_a_bundle_inside_a_program_is_found_and_its_bare_magic_is_not(vitrine, toolchain):
    source = (
        '__asm__(".section .rodata; .globl bundle; bundle: .incbin \\"%s\\", 0, %d; .text");'
        "extern char bundle[]; int main(int count, char **all) { return bundle[count]; }"
    )
    bundle = hermes_bundle(toolchain, 96)
    host = toolchain.build(source % (bundle, bundle.stat().st_size))
    assert "hermes" in vitrine.ask("info", host)["traits"]
    assert {"addToCart", "main"} <= set(names_of(vitrine, host).values())
    assert vitrine.ask("triage", host)["verdict"] == "unknown"
    assert "traits" not in vitrine.ask("info", toolchain.build(source % (bundle, 8)))
