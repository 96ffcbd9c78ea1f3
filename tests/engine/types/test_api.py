"""The declarations in data/api/."""

import pytest
from support.engine import probe

SYSTEMS = ["elf x86_64 64", "elf x86 32", "elf mips 32", "pe x86 32", "macho aarch64 64"]


@pytest.mark.parametrize("system", SYSTEMS)
def test_every_declaration_is_read(system):
    functions = probe("probe_declarations", *system.split())["object"]
    assert len(functions) > 600
    assert all(function.purpose for function in functions)
