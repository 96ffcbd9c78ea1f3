"""One suite for both engines, against what the compiler and binutils say of the same file."""

import random
import re
import subprocess
from types import SimpleNamespace

import pytest
from support import ROOT
from support.engine import symbols_of
from support.ghidra import Resident
from support.product import Vitrine

TOUR = ROOT / "tests/front/tools/specimens/tour.c"
TARGETS = ["elf-x86_64", "elf-aarch64", "pe-x86_64"]


@pytest.fixture(scope="module", params=["native", "ghidra"])
def server(request, tmp_path_factory):
    home = tmp_path_factory.mktemp(request.param)
    is_native = request.param == "native"
    vitrine = Vitrine(home) if is_native else request.getfixturevalue("ghidra").vitrine(home)
    with Resident(vitrine, "--engine", request.param) as server:
        server.engine = request.param
        yield server


def opened(server, toolchain, program):
    path = toolchain.strip(program)
    sha256 = server.open(path)

    def ask(tool, **arguments):
        result = server.ask(sha256, tool, **arguments)
        assert "error" in result or result["engine"] == server.engine
        return result

    def annotate(*edits, fails=False):
        return server.call("annotate", binary=sha256, edits=edits, fails=fails)

    def search(query, **arguments):
        return server.call("search", binary=sha256, queries=[query], **arguments)

    def code(target):
        return ask("decompile", target=target)["functions"][0]["code"]

    at = {name: hex(address) for name, address in symbols_of(program).items()}
    return SimpleNamespace(path=path, at=at, ask=ask, annotate=annotate, search=search, code=code)


@pytest.fixture(scope="module", params=TARGETS)
def tour(request, server, toolchain):
    return opened(server, toolchain, toolchain.build(TOUR, request.param, "-O1"))


@pytest.fixture(scope="module")
def book(server, toolchain, ledger):
    return opened(server, toolchain, ledger)


def addresses(items):
    return [item["addr"] for item in items]


def test_functions_are_where_the_symbols_were(tour):
    listed = tour.ask("functions", limit=0)
    own = {tour.at[name] for name in ("main", "middle", "announce", "checksum", "read_setting")}
    assert own <= set(addresses(listed["functions"]))
    page = tour.ask("functions", limit=3, offset=2)
    assert page["functions"] == listed["functions"][2:5]
    assert (page["total"], page["next_offset"]) == (listed["total"], 5)
    sizes = [each["size"] for each in tour.ask("functions", sort="size")["functions"]]
    assert sizes == sorted(sizes, reverse=True)


def test_functions_are_found_by_what_they_call_and_use(tour):
    for test, name in [
        ({"calls": "getenv"}, "read_setting"),
        ({"calls": "syst*"}, "announce"),
        ({"calls": tour.at["read_setting"]}, "middle"),
        ({"string": "TOUR.example"}, "announce"),
    ]:
        assert addresses(tour.ask("functions", **test)["functions"]) == [tour.at[name]]


def test_functions_are_ranked_for_the_same_reasons(tour):
    ranked = {each["addr"]: each for each in tour.ask("functions", sort="interest")["functions"]}
    # main has neither an import nor a string that tells anything, so counting those would miss it.
    assert set(list(ranked)[:2]) == {tour.at["announce"], tour.at["main"]}
    uses = ranked[tour.at["announce"]]["uses"]
    assert "system" in uses and any("tour.example" in use for use in uses)


def test_any_name_in_the_code_is_a_target(tour):
    targets = [tour.at["main"], tour.at["middle"]]
    functions = tour.ask("decompile", target=targets, tokens=True)["functions"]
    tokens = [token for function in functions for token in function["tokens"]]
    named = {(each["text"], each["addr"]) for each in tokens if each["kind"] == "function"}
    named |= {(each["text"], each["addr"]) for each in tokens if each["kind"] == "global"}
    assert len(named) >= 5
    for name, address in named:
        assert tour.ask("read", target=name)["addr"] == address


def test_a_target_is_found_however_it_is_typed(tour):
    digits = tour.at["main"][2:]
    offset = tour.ask("read", target="main")["file_offset"]
    for target in (f"{digits}h", f"FUN_00{digits}", f"sub_{digits}", "main+4", f"file:{offset}"):
        assert addresses(tour.ask("decompile", target=target)["functions"]) == [tour.at["main"]]
    for target, words in [("getenw", "did you mean"), ("0x7777777777", "not mapped")]:
        assert words in tour.ask("xrefs", target=target, status=422)["error"]
    assert "is imported" in tour.ask("decompile", target="getenv", status=422)["error"]


def test_code_comes_with_its_surroundings_and_in_pages(tour):
    [function] = tour.ask("decompile", target=tour.at["read_setting"])["functions"]
    assert 'getenv("TOUR_SETTING")' in function["code"]
    assert addresses(function["callers"]) == [tour.at["middle"]]
    assert [(each["name"], each["import"]) for each in function["callees"]] == [("getenv", True)]
    assert [string["text"] for string in function["strings"]] == ["TOUR_SETTING"]
    page = tour.ask("decompile", target=tour.at["read_setting"], offset=1, limit=2)
    lines = function["code"].splitlines(keepends=True)
    assert (page["functions"][0]["code"], page["total"]) == ("".join(lines[1:3]), len(lines))


def test_tokens_lie_where_they_say_and_lead_somewhere(tour):
    targets = [tour.at[name] for name in ("main", "announce", "checksum")]
    functions = tour.ask("decompile", target=targets, tokens=True)["functions"]
    for function in functions:
        assert len(function["lines"]) == function["code"].count("\n")
        for token in function["tokens"]:
            assert function["code"].startswith(token["text"], token["offset"])
    tokens = [token for function in functions for token in function["tokens"]]
    leads = {(token["kind"], token.get("id") or token.get("addr")) for token in tokens}
    assert {("function", tour.at["middle"]), ("parameter", "p0")} <= leads
    assert ("global", tour.at["counter"]) in leads
    [string] = [token for token in tokens if token["kind"] == "string"]
    assert f'"{tour.ask("read", target=string["addr"], type="string")["text"]}"' == string["text"]
    assert "puts" in {token["text"] for token in tokens if token["kind"] == "import"}


def test_a_listing_has_the_instructions_that_objdump_has(tour):
    listing = tour.ask("disassemble", target=tour.at["read_setting"], bytes=True)
    start = int(listing["addr"], 16)
    span = [f"--start-address={start}", f"--stop-address={start + listing['size']}"]
    dump = subprocess.check_output(["llvm-objdump", "-d", *span, tour.path], text=True)
    starts = [f"0x{address}" for address in re.findall(r"^ *(\w+): \w\w", dump, re.M)]
    assert addresses(listing["instructions"]) == starts
    whole = tour.ask("read", target=listing["addr"], count=listing["size"])["hex"]
    assert "".join(each["bytes"] for each in listing["instructions"]) == whole
    assert any('"TOUR_SETTING"' in each.get("comment", "") for each in listing["instructions"])


def test_the_graph_covers_the_function_and_has_its_loop(tour):
    graph = tour.ask("disassemble", target=tour.at["checksum"], view="graph")
    assert sum(block["size"] for block in graph["blocks"]) == graph["size"]
    edges = [(block["addr"], to) for block in graph["blocks"] for to in block.get("to", [])]
    assert {to for _, to in edges} <= set(addresses(graph["blocks"]))
    assert any(int(to, 16) <= int(source, 16) for source, to in edges)
    assert {"branches", "returns"} <= {block["end"] for block in graph["blocks"]}


def test_a_slice_has_what_a_value_reaches_and_no_more(tour):
    def lines(**arguments):
        listing = tour.ask("disassemble", target=tour.at["checksum"], view="ssa", **arguments)
        return [each["text"] for each in listing["instructions"]]

    whole, forward = lines(), lines(slice_of="a1", direction="forward")
    assert set(forward) < set(whole) and "0x1000193" in " ".join(forward)
    [product] = [line for line in forward if "0x1000193" in line]
    backward = lines(slice_of=re.match(r"\s*(v\d+)", product)[1])
    assert product in backward and set(backward) < set(whole)


def test_references_and_paths_see_through_stubs(tour):
    [reference] = tour.ask("xrefs", target="getenv")["references"]
    listing = tour.ask("disassemble", target=tour.at["read_setting"])["instructions"]
    assert reference["kind"] == "call" and reference["from"] in addresses(listing)
    kinds = {each["kind"] for each in tour.ask("xrefs", target=tour.at["counter"])["references"]}
    assert {"read", "write"} <= kinds
    outgoing = tour.ask("xrefs", target=tour.at["middle"], direction="from")["references"]
    assert {tour.at["read_setting"], tour.at["counter"]} <= {each["to"] for each in outgoing}
    [path] = tour.ask("call_graph", target="main", to="getenv")["paths"]
    assert addresses(path["calls"])[:2] == [tour.at["middle"], tour.at["read_setting"]]
    tree = tour.ask("call_graph", target=tour.at["read_setting"], direction="callers", depth=2)
    assert addresses(tree["calls"]) == [tour.at["middle"], tour.at["main"]]


def test_bytes_and_values_are_those_of_the_file(tour):
    code = tour.ask("read", target=tour.at["checksum"], count=16)
    assert bytes.fromhex(code["hex"]) == tour.path.read_bytes()[int(code["file_offset"], 16) :][:16]

    def values(name, kind, count):
        return tour.ask("read", target=tour.at[name], type=kind, count=count)["values"]

    assert [each["value"] for each in values("numbers", "i16", 3)] == ["-2", "300", "7"]
    assert values("ratio", "f64", 1)[0]["value"] == "0.25"
    assert "good evening" in values("greetings", "pointer", 2)[1]["comment"]
    wide = tour.ask("read", target=tour.at["wide_text"], type="string")
    assert (wide["text"], wide["encoding"]) == ("a wide greeting", "utf-16")


def test_strings_and_searches_name_the_functions_that_the_list_has(tour):
    names = {each["addr"]: each["name"] for each in tour.ask("functions", limit=0)["functions"]}
    [string] = tour.ask("strings", filter="tour.example")["strings"]
    assert string["class"] == "url"
    assert [user["function"] for user in string["used_by"]] == [names[tour.at["announce"]]]

    for query, name in [("TOUR_SETTING", "read_setting"), ("0x1badcafe", "checksum")]:
        assert re.findall(r"  in (\S+)", tour.search(query, kind="code")) == [names[tour.at[name]]]
    rows = re.findall(r"^\S+ +(import|string) .*", tour.search("getenv"), re.M)
    assert rows[0] == "import" and rows[1] == "string"
    assert not re.search(r" import ", tour.search("getenv", offset=1))


def test_a_constant_is_found_in_an_instruction(book):
    [call] = book.ask("xrefs", target="strcpy")["references"]
    assert f"  in {call['function']}" in book.search("2", kind="constant")


def test_edits_show_at_once_and_undo_takes_them_back(book):
    target, before = book.at["add_up"], book.code(book.at["add_up"])
    book.annotate(
        {"action": "declare", "text": "struct entry { int amount; uint16_t flags; char *label; };"},
        {"action": "prototype", "target": target, "text": "int total(struct entry *e, int mask)"},
        {"action": "comment", "target": "total", "text": "sums a list"},
        {"action": "rename", "target": book.at["first"], "name": "head"},
    )
    for expected in ("total(", "e->flags", "e->label", "mask", "sums a list"):
        assert expected in book.code("total")
    assert "total(head" in book.code("main")
    tokens = book.ask("decompile", target="total", tokens=True)["functions"][0]["tokens"]
    locals_ = list({token["text"] for token in tokens if token["kind"] == "local"})
    book.annotate(
        *(
            {"action": "rename", "target": "total", "variable": name, "name": f"was_{name}"}
            for name in [*locals_, "mask"]
        )
    )
    renamed = book.ask("decompile", target="total", tokens=True)["functions"][0]["tokens"]
    names = {token["id"]: token["text"] for token in renamed if "id" in token}
    for old in tokens:
        if "id" in old and old["text"] in [*locals_, "mask"]:
            assert names[old["id"]] == f"was_{old['text']}"
    book.annotate({"action": "undo"}, {"action": "undo"})
    assert book.code(target) == before


def test_only_the_native_engine_renames_an_import(server, tour):
    edit = {"action": "rename", "target": "getenv", "name": "setting_of"}
    if server.engine == "ghidra":
        assert "keeps its name in Ghidra" in tour.annotate(edit, fails=True)
        return
    tour.annotate(edit)
    code = tour.code(tour.at["read_setting"])
    tour.annotate({"action": "undo"})
    assert 'setting_of("TOUR_SETTING")' in code


def test_a_bad_edit_changes_nothing(book):
    good = {"action": "rename", "target": book.at["add_up"], "name": "taken"}
    before = book.code("main")
    for bad, words in [
        ({"action": "rename", "target": "main", "name": "two words"}, "cannot be a name"),
        ({"action": "rename", "target": "main", "name": "taken"}, "already named"),
        ({"action": "rename", "target": "main", "variable": "no", "name": "x"}, "no variable"),
        ({"action": "prototype", "target": "main", "text": "int main(nonsense !)"}, "edit 2"),
        ({"action": "comment", "target": "main", "remove": True}, "no comment"),
    ]:
        refusal = book.annotate(good, bad, fails=True)
        assert words in refusal and "nothing was changed" in refusal
    assert book.code("main") == before


def test_types_and_new_functions_can_be_added_and_removed(book):
    tokens = book.ask("decompile", target="main", tokens=True)["functions"][0]["tokens"]
    [buffer] = {token["id"] for token in tokens if token.get("id", "").startswith("s")}
    inside = hex(int(book.at["unreferenced"], 16) + 4)
    edits = [
        {"action": "declare", "text": "typedef struct { char label[24]; long count; } Record;"},
        {"action": "type", "target": "main", "variable": buffer, "text": "Record"},
        {"action": "type", "target": book.at["first"], "text": "Record *"},
    ]
    book.annotate(*edits)
    assert re.search(r"\bRecord \w+;", book.code("main"))
    book.annotate(*({"target": "Record"} | edit | {"remove": True} for edit in reversed(edits)))
    assert "Record" not in book.code("main")

    book.annotate({"action": "define", "target": inside, "name": "second_half"})
    assert addresses(book.ask("decompile", target="second_half")["functions"]) == [inside]
    book.annotate({"action": "undo"})
    [whole] = book.ask("decompile", target=inside)["functions"]
    assert whole["addr"] == book.at["unreferenced"]


def test_any_run_of_renames_and_undos_leaves_the_names_that_it_should(book):
    def names():
        return {each["addr"]: each["name"] for each in book.ask("functions", limit=0)["functions"]}

    choices, history = random.Random(9), [names()]
    for step in range(12):
        if len(history) > 1 and choices.random() < 0.4:
            book.annotate({"action": "undo"})
            history.pop()
        else:
            target = book.at[choices.choice(["main", "add_up", "_start"])]
            book.annotate({"action": "rename", "target": target, "name": f"step_{step}"})
            history.append(history[-1] | {target: f"step_{step}"})
        assert names() == history[-1]
    book.annotate(*[{"action": "undo"}] * (len(history) - 1))
    assert names() == history[0]
