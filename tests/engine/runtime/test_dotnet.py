import re
from pathlib import Path

import pytest
from support.engine import output
from support.languages import code_of, dotnet_program, names_of, strings_of, types_of

LIBRARY = Path("/usr/lib/mono/4.5/System.Security.dll")


def test_a_real_library_has_the_instructions_that_monodis_lists(vitrine):
    bodies = re.findall(
        r"begins at RVA (0x\w+)(.*?)end of method", output("monodis", LIBRARY), re.S
    )
    expected = {int(place, 16): re.findall(r"IL_\w+:  (\S+)", body) for place, body in bodies}
    expected.pop(0, None)
    base = int(vitrine.ask("info", LIBRARY)["base"], 16)
    functions = vitrine.ask("functions", LIBRARY, "--limit", 0)["functions"]
    starts = {int(function["addr"], 16) - base for function in functions}
    assert len(expected) > 1000
    assert all(place + 1 in starts or place + 12 in starts for place in expected)
    for place in sorted(expected, key=lambda place: -len(set(expected[place])))[:40]:
        listing = vitrine.ask("disassemble", LIBRARY, hex(base + place + 12), "--limit", 0)
        assert [item["text"].split()[0] for item in listing["instructions"]] == expected[place]


@pytest.mark.parametrize("platform", ["anycpu", "x64"])
def test_a_method_is_shown_as_csharp_and_listed_as_il(vitrine, toolchain, platform):
    program = dotnet_program(toolchain, platform)
    code = code_of(vitrine, program, "Shop.Program::Fetch")
    assert "static void Fetch(string path)" in code and "catch (WebException" in code
    listing = vitrine.ask("disassemble", program, "Shop.Program::Fetch")
    lines = [item["text"] for item in listing["instructions"]]
    assert 'ldstr "http://shop.example.com/menu.txt"' in lines
    assert "call void System.IO.File::Delete(string)" in lines


def test_types_have_their_kinds_and_members(vitrine, toolchain):
    types = types_of(vitrine, dotnet_program(toolchain), "Shop.")
    assert types["Shop.Program/Size"]["kind"] == "enum"
    assert types["Shop.IWeighed"]["kind"] == "interface"
    assert types["Shop.Cart`1"]["bases"] == ["Shop.IWeighed"]
    assert types["Shop.Cart`1"]["fields"] == ["items"]


def test_references_lead_to_strings_generic_methods_and_native_calls(vitrine, toolchain):
    program = dotnet_program(toolchain)
    assert strings_of(vitrine, program)["grüß dich 🍵"]["used_by"][0]["function"].endswith(
        "::Describe"
    )
    for callee in ("Shop.Cart`1::Add", "IsDebuggerPresent"):
        assert list(names_of(vitrine, program, "--calls", callee).values()) == [
            "Shop.Program::Main"
        ]
    graph = vitrine.ask("disassemble", program, "Shop.Program::Describe", "--view", "graph")
    assert [len(block["to"]) for block in graph["blocks"] if block["end"] == "switches"] == [4]


def test_capabilities_and_triage_cover_managed_code(vitrine, toolchain):
    program = dotnet_program(toolchain)
    found = {item["name"] for item in vitrine.ask("capabilities", program)["capabilities"]}
    assert {"download a file and run it", "check for a debugger", "get the user's name"} <= found
    report = vitrine.ask("triage", program)
    assert "http://shop.example.com/menu.txt" in [item["value"] for item in report["indicators"]]
    assert not any("Not all code" in sentence for sentence in report["limitations"])


def test_what_only_machine_code_has_is_refused_with_the_reason(vitrine, toolchain):
    program, target = dotnet_program(toolchain), "Shop.Program::Main"
    assert "bytecode" in vitrine.refusal("decompile", program, target, "--compilable")
    assert "bytecode" in vitrine.refusal("disassemble", program, target, "--view", "ssa")
