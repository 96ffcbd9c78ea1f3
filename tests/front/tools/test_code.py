"""The tools that read code, against the symbols that the compiler left."""

import re
import subprocess

import pytest
from support import ROOT
from support.engine import symbols_of

TARGETS = ["elf-x86_64", "elf-x86", "elf-aarch64", "pe-x86_64", "pe-x86"]


@pytest.fixture(params=TARGETS)
def program(request, toolchain):
    return toolchain.build(ROOT / "tests/front/tools/specimens/tour.c", request.param, "-O1")


def names(items):
    return [item["name"] for item in items]


def test_functions_are_found_by_what_they_call_and_use(vitrine, toolchain, program):
    bare, truth = toolchain.strip(program), symbols_of(program)
    for option, value, name in [
        ("--calls", "getenv", "read_setting"),
        ("--calls", "syst*", "announce"),
        ("--calls", hex(truth["read_setting"]), "middle"),
        ("--string", "TOUR.example", "announce"),
    ]:
        found = vitrine.ask("functions", bare, option, value)["functions"]
        assert [f["addr"] for f in found] == [hex(truth[name])]


def test_a_listing_has_names_and_strings_in_place(vitrine, program):
    listing = vitrine.text("disassemble", program, "read_setting")
    assert '"TOUR_SETTING"' in listing
    assert re.search(r"(call|bl) .*getenv", listing)


def test_references_to_an_import_are_seen_through_its_stub(vitrine, program):
    references = vitrine.ask("xrefs", program, "getenv")["references"]
    assert [(r["function"], r["kind"]) for r in references] == [("read_setting", "call")]
    outgoing = vitrine.ask("xrefs", program, "middle", "--direction", "from")["references"]
    assert {"read_setting", "counter"} <= {
        r.get("comment", "").removeprefix("-> ") for r in outgoing
    }


def test_a_path_leads_from_main_to_an_import(vitrine, program):
    [path] = vitrine.ask("call_graph", program, "main", "--to", "getenv")["paths"]
    assert names(path["calls"]) == ["middle", "read_setting", "getenv"]


def test_a_constant_is_found_even_if_two_instructions_build_it(vitrine, program):
    [result] = vitrine.ask("search", program, "0x1badcafe")["results"]
    assert {m["function"] for m in result["matches"] if m["kind"] == "code"} == {"checksum"}


@pytest.mark.parametrize("value", [3, 0x50, 0xC0, 0x1000, 0xFFFF])
def test_a_small_constant_is_found_where_objdump_shows_it(vitrine, toolchain, value):
    program = toolchain.build("int main(void) { return 0; }", "elf-x86_64", "-static")
    listing = subprocess.check_output(["objdump", "-d", "--no-show-raw-insn", program], text=True)
    shown = set(re.findall(rf"^ +(\w+):.*\${value:#x}\b", listing, re.M))
    plain = set(re.findall(rf"^ +(\w+):\t(?:mov|cmp)[lq]? +\${value:#x},", listing, re.M))
    answer = vitrine.ask("search", program, hex(value), "--kind", "constant", "--limit", 0)
    assert plain and plain <= {m["addr"][2:] for m in answer["results"][0]["matches"]} <= shown


def test_a_listing_has_the_instructions_that_objdump_has(vitrine, tour):
    command = ["llvm-objdump", "--disassemble-symbols=main", tour]
    rows = re.findall(
        r"^ +(\w+): ([0-9a-f ]+)\t", subprocess.check_output(command, text=True), re.M
    )
    ours = vitrine.ask("disassemble", tour, "main", "--bytes")["instructions"]
    assert [(i["addr"], i["bytes"]) for i in ours] == [
        (f"0x{address}", code.replace(" ", "")) for address, code in rows
    ]


def test_the_graph_covers_the_function_and_has_its_loop(vitrine, tour):
    graph = vitrine.ask("disassemble", tour, "checksum", "--view", "graph")
    assert sum(block["size"] for block in graph["blocks"]) == graph["size"]
    assert any(block["addr"] in block.get("to", []) for block in graph["blocks"])


def test_callers_and_callees_form_a_tree(vitrine, tour):
    calls = vitrine.ask("call_graph", tour, "middle", "--depth", 2)["calls"]
    tree = [(c["name"], c["depth"], c.get("caller", False)) for c in calls]
    assert tree[0] == ("main", 1, True)
    assert tree[-2:] == [("read_setting", 1, False), ("getenv", 2, False)]


def test_every_way_to_write_a_target_means_the_same(vitrine, tour):
    at = symbols_of(tour)["middle"]
    offset = vitrine.ask("read", tour, "middle")["file_offset"]
    forms = [f"{at:#x}", f"{at:X}h", f"{at:08x}", f"sub_{at:x}", f"FUN_{at:08x}", f"{at + 2:#x}"]
    for form in (*forms, f"file:{offset}", "MIDDLE", "middle+2"):
        assert vitrine.ask("disassemble", tour, form)["name"] == "middle"
    assert vitrine.ask("disassemble", tour, "entry")["addr"] == hex(symbols_of(tour)["_start"])


def test_a_missed_target_says_what_would_work(vitrine, tour):
    assert 'did you mean "main"' in vitrine.refusal("disassemble", tour, "mian")
    assert "addresses lie between" in vitrine.refusal("xrefs", tour, "0x99999999")
    assert "past the end" in vitrine.refusal("read", tour, "file:0x99999999")
    assert "no function holds" in vitrine.refusal("call_graph", tour, "counter")


def test_overloads_are_listed_and_either_spelling_resolves(vitrine, toolchain):
    source = """
        int one(int x) __asm__("_ZN4shop5priceEi"); int one(int x) { return x + 1; }
        int two(long x) __asm__("_ZN4shop5priceEl"); int two(long x) { return x + 2; }
        int six(void) __asm__("_ZN4shop5stockEv"); int six(void) { return 6; }
        int main(void) { return 0; }"""
    program = toolchain.build(source)
    message = vitrine.refusal("disassemble", program, "shop::price")
    assert "_ZN4shop5priceEi" in message and "_ZN4shop5priceEl" in message
    assert vitrine.ask("read", program, "shop::price(long)")["name"] == "_ZN4shop5priceEl"
    for form in ("shop::stock", "stock", "_ZN4shop5stockEv"):
        assert vitrine.ask("disassemble", program, form)["name"] == "shop::stock"


def test_functions_sort_and_filter(vitrine, tour):
    def listed(*options):
        return vitrine.ask("functions", tour, *options)["functions"]

    sizes = [f["size"] for f in listed("--sort", "size")]
    assert sizes == sorted(sizes, reverse=True)
    assert names(listed("--sort", "name")) == sorted(names(listed()), key=str.lower)
    assert listed("--sort", "interest")[0]["name"] == "announce"
    assert names(listed("--filter", "SETTING")) == ["read_setting"]
    assert {"getenv", "puts"} <= set(names(listed("--kind", "imports")))
    assert not any(f.get("import") for f in listed("--kind", "local"))


@pytest.mark.parametrize(
    ("key", "command"),
    [
        ("functions", ["functions"]),
        ("strings", ["strings"]),
        ("sections", ["info"]),
        ("instructions", ["disassemble", "main"]),
        ("references", ["xrefs", "counter"]),
        ("calls", ["call_graph", "main"]),
    ],
)
def test_pages_add_up_to_the_whole_list(vitrine, tour, key, command):
    command = [command[0], tour, *command[1:]]
    whole = vitrine.ask(*command, "--limit", 0)
    first = vitrine.ask(*command, "--limit", 2)
    rest = vitrine.ask(*command, "--limit", 0, "--offset", first["next_offset"])
    assert first[key] + rest[key] == whole[key]
    assert first["total"] == len(whole[key]) and "next_offset" not in rest
    assert "Continue with --offset 2" in vitrine.text(*command, "--limit", 2)


@pytest.mark.parametrize("question", [["functions"], ["xrefs", "0x0"]])
def test_an_answer_about_code_that_was_not_read_says_so(vitrine, toolchain, tmp_path, question):
    (path := tmp_path / "notes").write_text("only some words")
    tool, *target = question
    assert "no program (text)" in vitrine.text(tool, path, *target)
    other = toolchain.build("int f(void) { return 1; }", "elf-riscv", "-shared")
    assert "not a supported processor" in vitrine.text(tool, other, *target)
