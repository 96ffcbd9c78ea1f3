import pytest
from support.engine import output
from support.languages import SPECIMENS, names_of, types_of

MICROSOFT = ["-fno-exceptions", "-Wl,/entry:main,/force:unresolved,/debug:symtab"]
BUILDS = {
    "shared runtime": ("elf-x86_64", "-lstdc++"),
    "copied vtables": ("elf-x86_64", "-fno-pie", "-no-pie", "-lstdc++"),
    "static runtime": ("elf-x86_64", "-static", "-lstdc++"),
    "mingw": ("pe-x86_64", "-static", "-lstdc++"),
    "mingw with a dll": ("pe-x86_64", "-lstdc++"),
    "apple": (
        "macho-aarch64",
        "-nostdinc++",
        "-fvisibility=hidden",
        "-Wl,-undefined,dynamic_lookup",
    ),
    "microsoft": ("pe-x86_64-msvc", *MICROSOFT),
    "microsoft 32": ("pe-x86-msvc", *MICROSOFT),
}


@pytest.mark.parametrize("build", BUILDS)
def test_a_stripped_program_has_its_classes_bases_and_virtual_functions(vitrine, toolchain, build):
    program = toolchain.build(SPECIMENS / "zoo.cpp", BUILDS[build][0], "-O1", *BUILDS[build][1:])
    stripped = toolchain.strip(program)
    classes = types_of(vitrine, stripped, "zoo::")
    assert {name: item.get("bases") for name, item in classes.items()} == {
        "zoo::Animal": None,
        "zoo::Swimmer": None,
        "zoo::Bird": ["zoo::Animal"],
        "zoo::Duck": ["zoo::Bird", "zoo::Swimmer"],
    }
    found = names_of(vitrine, stripped)
    lines = output("llvm-nm", "--defined-only", program).splitlines()
    for owner, method, slot in [
        ("Animal", "legs", 0),
        ("Animal", "noise", 1),
        ("Bird", "legs", 0),
        ("Bird", "wings", 2),
        ("Duck", "noise", 1),
    ]:
        line = next(line for line in lines if owner in line and method in line)
        assert found[int(line.split()[0], 16)] == f"zoo::{owner}::virtual_{slot}"
