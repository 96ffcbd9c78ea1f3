"""Exceptions, C++ and COM read as their source does."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from proof.builds import Build, Cache, cpp_sources
from proof.trials import Trial, try_case, vitrine_decompiler
from support import BUILD, ROOT
from support.languages import code_of, types_of
from support.product import PROGRAM

SPECIMENS = Path(__file__).with_name("specimens") / "cpp"
SHARED = ["-shared", "-fPIC"]
MICROSOFT = ["-O2", "-shared", "-Wl,/noentry,/force:unresolved,/safeseh:no,/debug:symtab"]
HANDLER_BUILDS = {
    "gcc": ("elf-x86_64", "-O2", *SHARED, "-s"),
    "gcc -O0": ("elf-x86_64", "-O0", *SHARED, "-s"),
    "clang": ("elf-x86_64-clang", "-O2", *SHARED, "-s"),
    "clang -O0": ("elf-x86_64-clang", "-O0", *SHARED, "-s"),
    "x86": ("elf-x86-clang", "-O2", *SHARED, "-s"),
    "aarch64": ("elf-aarch64-clang", "-O2", *SHARED, "-s"),
    "arm": ("elf-arm", "-O2", *SHARED, "-s"),
    "mingw": ("pe-x86_64", "-O2", "-shared", "-lstdc++"),
    "apple": ("macho-aarch64", "-O2", "-shared", "-Wl,-undefined,dynamic_lookup"),
    "microsoft": ("pe-x86_64-msvc", *MICROSOFT),
    "microsoft 32": ("pe-x86-msvc", *MICROSOFT),
    "microsoft arm64": ("pe-aarch64-msvc", *MICROSOFT),
}
# What a Windows library would import.
RUNTIME = """volatile int sink;
    int risky(int x) { return sink += x; }
    int say(const char *text) { return sink += *text; }
    int undo(int *held) { return sink += *held; }
    int __CxxFrameHandler3(void) { return sink + 1; }
    int __CxxFrameHandler4(void) { return sink + 4; }
    int __C_specific_handler(void) { return sink + 2; }
    int _except_handler3(void) { return sink + 3; }"""


def handlers(toolchain, build):
    target, *flags = HANDLER_BUILDS[build]
    if target.startswith("pe"):
        runtime = RUNTIME if "microsoft" in build else RUNTIME.split("int __Cxx")[0]
        flags.append(str(toolchain.build(runtime, target, "-O1", "-c")))
    return toolchain.build(SPECIMENS / "handlers.cpp", target, *flags)


def flat(code):
    return " ".join(code.split())


@pytest.mark.parametrize("build", HANDLER_BUILDS)
def test_a_try_has_its_catches_with_their_types(toolchain, vitrine, build):
    library = handlers(toolchain, build)
    code = flat(code_of(vitrine, library, "catches"))
    assert re.search(
        r"try \{ [^{}]*risky\([^{}]*risky\([^{}]*\} catch \(Oops &\w+\) \{[^{}]*1000[^{}]*"
        r"\} catch \(int &?\w+\) \{[^{}]*2000[^{}]*"
        r'\} catch \(\.\.\.\) \{[^{}]*"only a handler says this"',
        code,
    ), code
    assert not re.search("UNDEFINED|goto|Warning|__cxa|in_fs", code), code
    code = flat(code_of(vitrine, library, "nests"))
    assert re.search(r"try \{ try \{.*\} catch \(Oops &\).*4000.*5000.*\} catch \(int", code), code


@pytest.mark.parametrize(
    ("source", "target"), [("compressed.s", "pe-x86_64-msvc"), ("pushed_frame.s", "pe-x86-msvc")]
)
def test_what_only_microsofts_compiler_writes_is_read(toolchain, vitrine, source, target):
    runtime = str(toolchain.build(RUNTIME, target, "-O1", "-c"))
    library = toolchain.build(
        SPECIMENS / source, target, *MICROSOFT, "-Wl,/export:catches", runtime
    )
    code = flat(code_of(vitrine, library, "catches"))
    assert re.search(
        r'try \{ [^{}]*risky\(a1\)[^{}]*\} catch \(int e\) \{ say\("caught"\); '
        r"return (\(\w+\))?e; \}",
        code,
    ), code
    assert not re.search("UNDEFINED|Warning|in_fs", code), code


@pytest.mark.parametrize("build", ["gcc -O0", "clang -O0"])
def test_flattened_flow_is_undone_around_a_try(toolchain, vitrine, build):
    code = flat(code_of(vitrine, handlers(toolchain, build), "flattened"))
    assert re.search(r'try \{[^{}]*risky[^{}]*\} catch \(int[^{}]*\{ say\("failed"\);', code), code
    assert "was undone" in code and not re.search("switch|goto|0x600dcafe", code), code


@pytest.mark.parametrize("build", ["gcc", "clang", "microsoft", "microsoft 32"])
def test_a_clean_up_comes_to_one_line(toolchain, vitrine, build):
    code = code_of(vitrine, handlers(toolchain, build), "cleans")
    assert re.search(r"// On an exception, the clean-up at 0x\w+ calls .*undo", code), code
    assert not re.search("try|Warning|in_fs", code), code


@pytest.mark.parametrize("build", ["microsoft", "microsoft 32", "microsoft arm64"])
def test_structured_exceptions_have_their_filter_and_their_handler(toolchain, vitrine, build):
    library = handlers(toolchain, build)
    code = flat(code_of(vitrine, library, "filters"))
    assert re.search(r'__try \{.*risky.*\} __except \(.*\) \{.*"it has faulted"', code), code
    code = flat(code_of(vitrine, library, "finishes"))
    assert re.search(r"__try \{ _?risky\(\w+\); \} __finally \{.*7000", code), code


@pytest.mark.parametrize("build", ["gcc", "microsoft"])
def test_a_handler_counts_as_a_part_of_its_function(toolchain, vitrine, build):
    library = handlers(toolchain, build)
    strings = vitrine.ask("strings", library, "--limit", "0")["strings"]
    address = next(item["addr"] for item in strings if item["text"] == "only a handler says this")
    [use] = vitrine.ask("xrefs", library, address)["references"]
    assert use["function"] == "catches"
    [function] = vitrine.ask("decompile", library, "catches", "--tokens")["functions"]
    lines = zip(function["code"].splitlines(), function["lines"], strict=False)
    at = next(place for line, place in lines if 'say("only a handler' in line)
    assert 0 <= int(at["addr"], 16) - int(use["from"], 16) < 16


@pytest.mark.parametrize("build", ["gcc", "clang", "microsoft", "microsoft 32"])
def test_a_string_that_only_a_handler_decodes_is_found(toolchain, vitrine, build):
    strings = vitrine.ask("strings", handlers(toolchain, build), "--limit", "0")["strings"]
    assert [item for item in strings if item["text"] == "hidden text" and item.get("how")]


@pytest.fixture
def library(toolchain):
    return toolchain.build(SPECIMENS / "library.cpp", "elf-x86_64", "-O2", *SHARED)


def test_a_virtual_call_has_its_name_and_its_targets(vitrine, library):
    assert "a1->area() + a2" in code_of(vitrine, library, "total")
    assert "this->area() * 2" in code_of(vitrine, library, "Shape::twice")
    calls = {call["name"] for call in vitrine.ask("call_graph", library, "total")["calls"]}
    assert len(calls) == 2 and "Square::area" in calls and "Circle::area" in " ".join(calls)
    uses = vitrine.ask("xrefs", library, "Square::area")["references"]
    assert {use["function"] for use in uses if use["kind"] == "virtual"} == {
        "total",
        "Shape::twice",
    }
    uses = vitrine.ask("xrefs", library, "Stranger::weight")["references"]
    assert not [use for use in uses if use["kind"] == "virtual"]


def test_a_class_has_its_bases_at_their_offsets(vitrine, library):
    assert types_of(vitrine, library, "Circle")["Circle"]["fields"] == ["Named at 0", "Shape at 8"]


@pytest.mark.parametrize(
    ("function", "wanted", "unwanted"),
    [
        (
            "greets",
            ['std::string("hello")', 'std::cout << "it is "', ".c_str())", ".~string()"],
            "if",
        ),
        (
            "copies",
            [
                "std::string(",
                ".clear()",
                ".append(",
                'std::string("a literal that is too long to be short")',
            ],
            "(memcpy|__throw|delete\\()",
        ),
        ("gathers", ["std::vector ", ".push_back(", ".size())", ".~vector()"], "if"),
        ("reports", ["std::cout << a1 << std::endl;"], "(if|put)"),
        ("once", ["= next();"], "__cxa_guard"),
    ],
)
@pytest.mark.parametrize("target", ["elf-x86_64", "elf-x86_64-clang"])
def test_inlined_operations_read_as_one_call(
    toolchain, vitrine, target, function, wanted, unwanted
):
    if "clang" in target and function == "gathers":
        wanted, unwanted = [".push_back("], "operator new"  # It frees a vector without the size.
    library = toolchain.build(SPECIMENS / "library.cpp", target, "-O2", *SHARED)
    code = code_of(vitrine, library, function)
    assert all(text in code for text in wanted) and not re.search(rf"\b{unwanted}", code), code


@pytest.mark.parametrize("target", ["pe-x86_64", "pe-x86"])
def test_com_has_its_names(toolchain, vitrine, target):
    dll = toolchain.build(SPECIMENS / "com.c", target, "-O2", "-shared", "-s", "-lole32", "-luuid")
    code = flat("".join(code_of(vitrine, dll, name) for name in ["saves", "connects", "asks"]))
    for text in [
        "IShellLinkW *shell_link;",
        "CoCreateInstance(&CLSID_ShellLink,",
        "shell_link->QueryInterface(&IID_IPersistFile, &persist_file);",
        'persist_file->Save(L"notes.lnk", 1);',
        '&guid("12345678-9ABC-DEF0-0102-030405060708")',
        '->ConnectServer(L"ROOT", NULL, NULL, NULL, 0, NULL, NULL, &',
        '->ExecQuery(L"WQL", L"SELECT", 48, NULL, &',
        '->Get(L"Name", 0, &',
    ]:
        assert text in code, code


@pytest.mark.skipif("sanitize" in BUILD.name, reason="the script has no C to sanitize")
def test_the_table_of_com_is_what_its_script_makes_of_the_headers():
    made = subprocess.run(
        [sys.executable, ROOT / "scripts/com_data.py"], capture_output=True, text=True, check=True
    )
    assert made.stdout == (ROOT / "data/com.tsv").read_text()


@pytest.mark.parametrize(
    ("case", "compiler"),
    [
        ("catch_by_type", "gcc"),
        ("nested_in_a_loop", "mingw64"),
        ("destructors_on_the_way", "gcc"),
        ("destructors_on_the_way", "microsoft"),
        ("progress_before_a_throw", "microsoft"),
        ("flattened_around_a_try", "gcc"),
        ("virtual_calls", "gcc"),
    ],
)
def test_decompiled_cpp_behaves_as_its_source(toolchain, vitrine, case, compiler):
    source = next(source for source in cpp_sources() if case in source.cases)
    trial = Trial(source, case, Build(compiler, "O1"))
    cache = Cache(toolchain.folder / "roundtrip")
    outcome = try_case(cache, vitrine_decompiler(PROGRAM, vitrine.env), trial)
    assert not outcome.failure, f"{outcome.failure}\n{outcome.code}"


@pytest.mark.parametrize("target", ["pe-x86_64-msvc", "pe-aarch64-msvc"])
def test_a_report_of_the_caller_has_its_return_address(toolchain, vitrine, target):
    source = """void *volatile seen;
        __declspec(dllexport) void reports(void) { seen = __builtin_return_address(0); }"""
    code = code_of(vitrine, toolchain.build(source, target, *MICROSOFT), "reports")
    assert "_ReturnAddress();" in code and "in_" not in code, code


def test_a_clean_up_says_that_a_long_name_was_cut(toolchain, vitrine, tmp_path):
    name = "release_" * 8
    (tmp_path / "long.cpp").write_text(
        f"void {name}(), risky(); struct Held {{ ~Held() {{ {name}(); }} }};"
        'extern "C" void cleans() { Held held; risky(); }'
    )
    library = toolchain.build(tmp_path / "long.cpp", "elf-x86_64", "-O2", *SHARED)
    assert f"calls {name[:48]}...." in code_of(vitrine, library, "cleans")
