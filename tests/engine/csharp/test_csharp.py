import re
import struct
from pathlib import Path

import pytest
from support.engine import output
from support.languages import CSHARP_PROGRAMS, code_of, csharp_program

LIBRARY = Path("/usr/lib/mono/4.5/System.Security.dll")


def flat(code):
    return " ".join(code.split())


@pytest.mark.parametrize("name", CSHARP_PROGRAMS)
def test_a_decompiled_program_compiles_and_prints_the_same(vitrine, toolchain, tmp_path, name):
    program, source = csharp_program(toolchain, name), tmp_path / "again.cs"
    answer = vitrine.ask("decompile", program, "--all", "--compilable")
    source.write_text(answer["functions"][0]["code"])
    output("mcs", "-unsafe", "-warn:0", source)
    assert output("mono", source.with_suffix(".exe")) == output("mono", program) != ""


@pytest.mark.parametrize(
    ("name", "target", "text"),
    [
        ("Flow", "Flow::Find", "in words) { foreach (char c in "),
        ("Flow", "Flow::Command", 'switch (word) { case "add": case "plus": return 1;'),
        ("Flow", "Resource", "this.name = name ?? throw new ArgumentNullException("),
        ("Flow", "Flow::Sparse", "goto case 1000;"),
        ("Flow", "Flow::Guarded", 'using (new Resource("outer"))'),
        ("Flow", "Flow::Guarded", "catch (Exception ex) when (Log(ex))"),
        ("Flow", "Flow::Guarded", "finally { lock (gate)"),
        ("Values", "Values::Hash", "data[i] ^= (byte)(num >> 24);"),
        ("Values", "Values::Overflow", "checked((short)(a * 2) + (int)b)"),
        ("Values", "Values::Pointers", "fixed (int* ptr2 = numbers)"),
        ("Values", "Values", '[DllImport("libc", EntryPoint = "strlen")]'),
        ("Values", "Box`1", "public int Count { get; private set; } = 1;"),
        ("Values", "Box`1", "public event Action<int> Changed;"),
        ("Values", "Vector", "public static implicit operator Vector(int n)"),
        ("Sugar", "Sugar::Adder", "return x => x + step * ++calls + offset;"),
        ("Sugar", "Sugar::Evens", "yield return i + offset;"),
        ("Sugar", "Sugar::Gather", "await Slowly(n) + await Slowly(1)"),
        ("Flat", "Flat::Digits", "while (number >= 10) { number /= 10;"),
    ],
)
def test_code_reads_as_its_source(vitrine, toolchain, name, target, text):
    assert text in flat(code_of(vitrine, csharp_program(toolchain, name), target))


def test_what_the_compiler_made_is_shown_as_what_it_was_made_from(vitrine, toolchain):
    program = csharp_program(toolchain, "Sugar")
    assert not re.search("MoveNext|AnonStorey|_m_|goto", code_of(vitrine, program, "Sugar"))
    functions = vitrine.ask("decompile", program, "--all")["functions"]
    (machine,) = (f for f in functions if re.search("<Evens>.*MoveNext", f["name"]))
    assert "IEnumerable<int> Evens(int limit)" in machine["code"]


def test_a_name_that_cannot_be_read_gets_one_that_can(vitrine, toolchain):
    code = code_of(vitrine, csharp_program(toolchain, "Flat"), "Flat")
    assert code.isascii() and len(set(re.findall(r"\bfield_[0-9a-f]{4}\b", code))) == 1


def test_names_and_comments_of_the_user_show_and_are_searched(vitrine, toolchain):
    program = csharp_program(toolchain, "Flow")
    (function,) = vitrine.ask("decompile", program, "Flow::Guarded", "--tokens")["functions"]
    code, tokens = function["code"], function["tokens"]
    assert all(code.startswith(token["text"], token["offset"]) for token in tokens)
    assert len(function["lines"]) == code.count("\n")
    at = {token["text"]: token.get("addr") for token in tokens}
    vitrine.ask("decompile", program, "--all")
    vitrine.run("annotate", program, "Flow::Guarded", "--variable", "text", "--name", "line")
    vitrine.run("annotate", program, at["Log"], "--name", "Note")
    vitrine.run("annotate", program, at["Resource"], "--name", "Handle")
    vitrine.run("annotate", program, at["throw"], "--comment", "cannot happen")
    refused = vitrine.run("annotate", program, at["Log"], "--prototype", "int (int a)", status=1)
    assert "takes no C type" in refused.stderr
    code = flat(code_of(vitrine, program, "Flow::Guarded"))
    for text in "int.Parse(line)", "when (Note(", "new Handle(", "// cannot happen throw new":
        assert text in code
    found = vitrine.run("search", program, "Parse(line)", "--kind", "code")
    assert "Flow::Guarded" in found.stdout


def test_a_method_that_cannot_be_decompiled_shows_its_il(vitrine, toolchain, tmp_path):
    program = csharp_program(toolchain, "Flow")
    data = bytearray(program.read_bytes())
    start = vitrine.ask("read", program, "Flow::Name")["file_offset"]
    data[int(start, 16)] = 0x26  # pop
    (damaged := tmp_path / "damaged.exe").write_bytes(data)
    (whole,) = vitrine.ask("decompile", damaged, "Flow")["functions"]
    (warning,) = whole["warnings"]
    assert "Flow::Name" in warning and "the stack is empty" in warning
    assert re.search(r"// 0x\w+  pop", whole["code"]) and "lock (gate)" in whole["code"]


def test_a_real_library_reads_as_csharp_with_few_gotos(vitrine):
    functions = vitrine.ask("decompile", LIBRARY, "--all", "--limit", 0)["functions"]
    assert len(functions) > 1000 and not any("warnings" in f or "error" in f for f in functions)
    assert sum("goto " in f["code"] for f in functions) < len(functions) / 100


def test_ready_to_run_for_linux_is_read_by_its_il(vitrine, toolchain, tmp_path):
    """The marks of such a build, on an ordinary one."""
    program = csharp_program(toolchain, "Flow")
    data = bytearray(program.read_bytes())
    header = struct.unpack_from("<I", data, 0x3C)[0]
    struct.pack_into("<H", data, header + 4, 0x14C ^ 0x7B79)
    managed = data.index(struct.pack("<IHH", 72, 2, 5))
    place = struct.unpack_from("<I", data, header + 24 + 96 + 14 * 8)[0]
    struct.pack_into("<I", data, managed + 16, 4)
    struct.pack_into("<4s4xII", data, managed + 56, b"RTR", place + 56, 8)
    (marked := tmp_path / "marked.dll").write_bytes(data)
    assert vitrine.ask("info", marked)["arch"] == "x86"
    assert "foreach" in code_of(vitrine, marked, "Flow::Sum")
    assert any("ReadyToRun" in line for line in vitrine.ask("triage", marked)["limitations"])


def test_only_an_assembly_is_compilable_as_a_whole(vitrine):
    assert ".NET" in vitrine.refusal("decompile", "/bin/true", "--all", "--compilable", status=2)


def test_names_that_clash_or_cannot_be_read_still_compile(vitrine, toolchain, tmp_path):
    program = csharp_program(toolchain, "Flow")
    data = program.read_bytes()
    for old, new in (
        ("Command", "Collatz"),
        ("Sparse", "static"),
        ("gate", "Find"),
        ("Red", "\1\2\3"),
    ):
        assert data.count(f"\0{old}\0".encode()) == 1
        data = data.replace(f"\0{old}\0".encode(), f"\0{new}\0".encode())
    (renamed := tmp_path / "renamed.exe").write_bytes(data)
    answer = vitrine.ask("decompile", renamed, "--all", "--compilable")
    (source := tmp_path / "again.cs").write_text(answer["functions"][0]["code"])
    output("mcs", "-warn:0", source)
    assert output("mono", source.with_suffix(".exe")) == output("mono", program)


def test_an_accessor_that_does_more_than_keep_its_field_is_shown(vitrine, toolchain, tmp_path):
    program = csharp_program(toolchain, "Values")
    data = bytearray(program.read_bytes())
    start = int(vitrine.ask("read", program, "Box`1::set_Count")["file_offset"], 16)
    data[start + 1] = 0x1E  # ldc.i4.8, in place of the value
    (changed := tmp_path / "changed.exe").write_bytes(data)
    assert "= 8;" in code_of(vitrine, changed, "Box`1::set_Count")


def test_a_method_that_claims_to_be_huge_costs_only_itself(vitrine, toolchain, tmp_path):
    program = csharp_program(toolchain, "Flow")
    data = bytearray(program.read_bytes())
    start = int(vitrine.ask("read", program, "Flow::Sum")["file_offset"], 16)
    struct.pack_into("<I", data, start - 8, 0xFFFFFFF0)
    (changed := tmp_path / "changed.exe").write_bytes(data)
    code = code_of(vitrine, changed, "Flow")
    assert code.count("shown as IL") == 1 and "lock (gate)" in code
