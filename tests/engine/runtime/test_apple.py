import re

import pytest
from support.engine import output
from support.languages import (
    OBJC_PROGRAM,
    SWIFT_PROGRAM,
    code_of,
    names_of,
    objc_program,
    types_of,
)

TARGETS = ["macho-aarch64", "macho-x86_64"]


@pytest.mark.parametrize("target", TARGETS)
def test_a_stripped_program_has_the_methods_that_its_symbols_had(vitrine, toolchain, target):
    program = objc_program(toolchain, target)
    symbols = re.findall(r"(\w+) t ([-+]\[.*)", output("llvm-nm", program))
    assert len(symbols) == 4
    found = names_of(vitrine, toolchain.strip(program), "--kind", "objc")
    assert found == {int(address, 16): name for address, name in symbols}
    cart = types_of(vitrine, toolchain.strip(program), "Cart")["Cart"]
    assert (cart["bases"], cart["fields"]) == (["NSObject", "Weighed"], ["total"])


@pytest.mark.parametrize("target", TARGETS)
def test_a_message_is_shown_and_referenced_as_a_call(vitrine, toolchain, target):
    program = toolchain.strip(objc_program(toolchain, target))
    main = code_of(vitrine, program, "main")
    assert "[Cart empty]" in main
    assert re.search(r'\[\w+ add:@"green tea" count:.*argc\]', main), main
    assert list(names_of(vitrine, program, "--calls", "-[Cart add:count:]").values()) == ["main"]
    assert "[" in code_of(vitrine, program, "-[Cart add:count:]").split("{")[-1]


def test_a_message_through_a_stub_of_apples_linker_has_its_sender(vitrine, toolchain):
    source = r"""__asm__(".section __TEXT,__objc_methname,cstring_literals\n"
        "Lname: .asciz \"launch\"\n"
        ".section __DATA,__objc_selrefs\n .p2align 3\n slot: .quad Lname\n"
        ".section __TEXT,__objc_stubs,regular,pure_instructions\n .p2align 5\n"
        "_stub: adrp x1, slot@PAGE\n ldr x1, [x1, slot@PAGEOFF]\n"
        "adrp x16, _objc_msgSend@GOTPAGE\n ldr x16, [x16, _objc_msgSend@GOTPAGEOFF]\n"
        "br x16\n .text");
        int stub(void *);
        int main(int count, char **arguments) { return stub(arguments) + 1; }"""
    built = toolchain.build(source, "macho-aarch64", "-O1", "-Wl,-undefined,dynamic_lookup")
    program = toolchain.strip(built)
    assert "[argv launch]" in code_of(vitrine, program, "main")
    uses = vitrine.ask("xrefs", program, "@selector(launch)")["references"]
    assert "main" in [use["function"] for use in uses]


def test_a_real_program_has_the_methods_that_llvm_objdump_lists(vitrine):
    listing = output("llvm-objdump", "--macho", "--objc-meta-data", OBJC_PROGRAM)
    methods = re.findall(r"name 0x\w+ (\S+)\n.*\n\s+imp (?!0x0\b)", listing)
    found = names_of(vitrine, OBJC_PROGRAM, "--kind", "objc").values()
    assert len(methods) > 15
    assert {name.split()[1].rstrip("]") for name in found} == set(methods)


def test_every_swift_symbol_of_a_real_program_is_demangled(vitrine):
    for detail in ("symbols", "imports"):
        listed = vitrine.ask("info", SWIFT_PROGRAM, "--detail", detail, "--limit", 0)[detail]
        mangled = [item for item in listed if item["name"].startswith("$s")]
        assert len(mangled) > 200
        assert [item for item in mangled if "demangled" not in item] == []
    names = names_of(vitrine, SWIFT_PROGRAM, "--kind", "swift").values()
    assert "DSStore.DSStore.IconPlacement.init(filename:x:y:)" in names
    assert not any(name.startswith("sub_") for name in names)


def test_swifts_imports_are_demangled_in_code(vitrine):
    code = code_of(vitrine, SWIFT_PROGRAM, "main")
    assert "Swift.print(_:separator:terminator:)(" in code and "$s" not in code


def test_swift_types_and_conformances_agree_with_the_symbols(vitrine):
    listed = vitrine.ask("info", SWIFT_PROGRAM, "--detail", "symbols", "--limit", 0)["symbols"]
    pattern = r"protocol conformance descriptor for (\S+) : (\S+)"
    stated = [m.groups() for item in listed if (m := re.match(pattern, item.get("demangled", "")))]
    types = types_of(vitrine, SWIFT_PROGRAM, "DSStore")
    assert len(stated) > 30
    for name, protocol in stated:
        assert protocol in types[name]["bases"] if name in types else "DSStore" not in name
    assert types["DSStore.DSStore.IconPlacement"]["fields"] == ["filename", "x", "y"]
