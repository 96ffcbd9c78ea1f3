import json
import random
import re
import shutil
import subprocess

import pytest
from support import ROOT
from support.mcp import Client

SOURCE = ROOT / "tests/front/tools/specimens/ledger.c"
ENTRY = "struct entry { int amount; short flags; char *label; struct entry *next; };"


@pytest.fixture(scope="session")
def ledger(toolchain):
    return toolchain.build(SOURCE, "elf-x86_64", "-O1", "-fno-asynchronous-unwind-tables")


@pytest.fixture
def server(vitrine, ledger):
    with Client(vitrine, ledger, "--allow-write=auto") as client:
        yield client


def edit(action, target=None, **more):
    return {"action": action, "target": target, **more}


def variables(vitrine, binary, function):
    [found] = vitrine.ask("decompile", binary, function, "--tokens")["functions"]
    return {token["id"]: token["text"] for token in found["tokens"] if "id" in token}


def test_a_name_shows_at_once_in_every_tool_and_process(vitrine, ledger, server):
    questions = [
        ("functions", {}),
        ("decompile", {"target": "main"}),
        ("disassemble", {"target": "main"}),
        ("call_graph", {"target": "main"}),
        ("xrefs", {"target": "puts"}),
        ("search", {"queries": "tally"}),
    ]
    for tool, arguments in questions:
        server.call(tool, **arguments)  # Whatever is cached must go.
    vitrine.run("annotate", ledger, "add_up+4", "--name", "tally")
    vitrine.run("annotate", ledger, "first", "--name", "head", "--comment", "the oldest")
    for tool, arguments in questions:
        answer = server.call(tool, **arguments)
        assert "tally" in answer.split("found")[-1] and "add_up" not in answer, tool
    assert "tally(head, 2)" in vitrine.text("decompile", ledger, "main", "--fresh")
    assert re.search("head .*\n; the oldest", server.call("read", target="head"))


def test_a_report_follows_a_rename(vitrine, toolchain):
    program = toolchain.strip(toolchain.build(ROOT / "examples/hidden_url.c", "elf-x86_64", "-O1"))
    routine = re.search(r"sub_\w+", vitrine.text("triage", program))[0]
    vitrine.run("annotate", program, routine, "--name", "unmask")
    report = vitrine.text("report", program)
    assert "unmask" in report and routine not in report


def test_edits_of_one_call_build_on_each_other(vitrine, ledger, server):

    edits = [
        edit(
            "declare",
            text=f"enum wish {{ SOME = 1, ALL }}; /* ; */ {ENTRY} typedef struct entry E;",
        ),
        edit("prototype", "add_up", text="int tally(E *entry, enum wish wish)"),
        edit("rename", "tally", variable="v1", name="sum"),
        edit("type", "tally", variable="sum", text="unsigned"),
        edit("comment", "tally", text="ends */ here\n#error no\\"),
        edit("comment", "tally+0x21", text="in the loop"),
        edit("type", "first", text="E *"),
        edit("type", "main", variable="dest", text="char[32]", name="copy"),
    ]
    assert "Warnings" not in server.call("annotate", edits=edits)
    code = server.call("decompile", target=["main", "tally"])
    for piece in ("tally(first, ALL)", "entry->label", "sum +=", "// in the loop", "char copy[32]"):
        assert piece in code
    assert "\n#error" not in code
    assert "in the loop" in server.call("disassemble", target="tally")
    assert "in tally" in server.call("search", queries="the loop")
    unit = vitrine.text("decompile", ledger, "tally", "--compilable")
    subprocess.run(["gcc", "-fsyntax-only", "-w", "-xc", "-"], input=unit, text=True, check=True)

    server.call("annotate", edits=edit("declare", text=ENTRY.replace("label", "title")))
    assert "entry->title" in server.call("decompile", target="tally")


def test_every_variable_that_is_shown_can_be_renamed(vitrine, ledger, server):
    for function in ("main", "add_up"):
        before = variables(vitrine, ledger, function)
        edits = [
            edit("rename", function, variable=name, name=f"my_{name}") for name in before.values()
        ]
        server.call("annotate", edits=edits)
        assert variables(vitrine, ledger, function) == {i: f"my_{n}" for i, n in before.items()}


def test_a_rename_moves_no_other_name(vitrine, ledger, server):
    for function in ("main", "add_up"):
        names = variables(vitrine, ledger, function)
        for id, name in names.items():
            names[id] = f"my_{name}"
            server.call("annotate", edits=edit("rename", function, variable=name, name=names[id]))
            assert variables(vitrine, ledger, function) == names


def test_main_is_still_found_after_a_rename(vitrine, ledger, toolchain):
    program = toolchain.strip(ledger)
    vitrine.run("annotate", program, "main", "--name", "start", "--comment", "one\ntwo")
    code = vitrine.text("decompile", program, "main")
    assert "// one\n// two\nint start(" in code


def test_a_named_string_shows_by_its_name(vitrine, ledger):
    [found] = vitrine.ask("decompile", ledger, "unreferenced", "--tokens")["functions"]
    string = next(token for token in found["tokens"] if token["kind"] == "string")
    vitrine.run("annotate", ledger, string["addr"], "--name", "greeting")
    [found] = vitrine.ask("decompile", ledger, "unreferenced")["functions"]
    assert "greeting" in found["code"] and string["text"] not in found["code"]


def test_a_type_that_a_variable_cannot_take_brings_a_warning(server):
    answer = server.call("annotate", edits=edit("type", "add_up", variable="v1", text="char[99]"))
    assert "does not show the type" in answer


def test_a_variable_can_take_the_name_that_a_global_gives_up(server):
    edits = [
        edit("rename", "first", name="head"),
        edit("rename", "main", variable="argc", name="first"),
    ]
    server.call("annotate", edits=edits)
    assert "add_up(head, first)" in server.call("decompile", target="main")
    assert 'of variable p0  "first"' in server.call("annotate")


def test_a_prototype_says_when_a_parameter_keeps_another_name(server):
    server.call("annotate", edits=edit("rename", "add_up", variable="a2", name="mask"))
    for name, warns in [("wish", True), ("mask", False)]:
        prototype = edit("prototype", "add_up", text=f"int add_up(void *list, int {name})")
        assert ("renamed mask keeps" in server.call("annotate", edits=prototype)) == warns


@pytest.mark.parametrize("target", ["pe-x86", "elf-x86"])
@pytest.mark.parametrize("convention", ["fastcall", "thiscall"])
def test_a_prototypes_convention_puts_arguments_in_registers(
    vitrine, toolchain, target, convention
):
    source = f"""__attribute__((noipa, {convention})) int mix(int x, int y, int z) {{
        return (x / y) ^ z;
    }}
    int main(int count) {{ return mix(count, 20, 30) + 1; }}"""
    program = toolchain.build(source, target, "-O1")
    [mix] = vitrine.ask("functions", program, "--filter", "mix")["functions"]
    prototype = f"int __{convention} mix(int x, int y, int z)"
    vitrine.run("annotate", program, mix["addr"], "--prototype", prototype)
    code = vitrine.text("decompile", program, "mix", "main")
    assert re.search(r"x / y\)? \^ z", code) and "mix(argc, 20, 30) + 1" in code


def test_a_struct_can_be_removed_by_its_tag_alone(server):
    server.call("annotate", edits=edit("declare", text=ENTRY))
    server.call("annotate", edits=edit("declare", "entry", remove=True))
    assert "No annotations" in server.call("annotate")


def test_a_missed_function_can_be_defined_and_undefined(vitrine, ledger, toolchain):
    address = vitrine.ask("read", ledger, "unreferenced")["addr"]
    stripped = toolchain.strip(ledger)
    vitrine.run("open", stripped, "--profile", "fast")
    with Client(vitrine, stripped) as reader:
        assert address not in reader.call("functions")
        vitrine.run("annotate", stripped, address, "--define", "--prototype", "int found(void)")
        assert "nobody calls this" in reader.call("decompile", target="found")
        assert "found" in vitrine.text("xrefs", stripped, "puts")
        vitrine.run("annotate", stripped, "--undo")
        assert address not in reader.call("functions")


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (edit("rename", "mian", name="x"), 'did you mean "main"'),
        (edit("rename", "main"), "needs name"),
        (edit("rename", name="x"), "needs a target"),
        (edit("rename", "main", name="a b"), "cannot be a name"),
        (edit("rename", "main", name="while"), "keyword"),
        (edit("rename", "main", name="add_up"), "already named"),
        (edit("rename", "main", name="sub_1000"), "another address"),
        (edit("rename", "main", variable="nothing", name="x"), "it has argc"),
        (edit("rename", "main", variable="argc", name="argv"), "another variable"),
        (edit("rename", "main", variable="argc", name="puts"), "would hide"),
        (edit("rename", "main", variable="argc", name="first"), "would hide"),
        (edit("rename", "main", remove=True), "to remove"),
        (edit("prototype", "main", text="int"), "looks like"),
        (edit("prototype", "first", text="int f(void)"), "only a function"),
        (edit("type", "first", text="struct unknown"), "size"),
        (edit("type", "first", text="int int"), "column"),
        (edit("declare", text="int f(void);"), "no type"),
        (edit("define", "main"), "already"),
        (edit("define", "first"), "no instruction"),
        (edit("undo"), "other edits"),
        (edit("erase"), "must be one of"),
        ("rename main", "object"),
    ],
)
def test_one_bad_edit_is_explained_and_keeps_the_others_from_applying(server, bad, cause):
    good = edit("comment", "main", text="fine")
    assert cause in server.call("annotate", edits=[good, bad], fails=True)
    assert "No annotations" in server.call("annotate")


def test_a_type_that_is_in_use_cannot_be_removed_alone(server):
    server.call(
        "annotate", edits=[edit("declare", text=ENTRY), edit("type", "first", text="struct entry")]
    )
    removal = edit("declare", "struct entry", remove=True)
    assert "still needs it" in server.call("annotate", edits=removal, fails=True)
    server.call("annotate", edits=[removal, edit("type", "first", remove=True)])
    assert "No annotations" in server.call("annotate")


def test_undo_retraces_any_series_of_calls(server):
    chance = random.Random(4)

    def state():
        notes = sorted(re.findall(r"^\w.*", server.call("annotate"), re.M))
        return notes, server.call("decompile", target=["main", "add_up"])

    states = [state()]
    for step in range(15):
        choices = [
            edit("rename", chance.choice(["add_up", "first", "main"]), name=f"name_{step}"),
            edit("comment", f"main+{chance.randrange(3)}", text=f"remark {step}"),
            edit("declare", text=f"typedef int count_t[{step + 1}];"),
            edit("type", "first", text=f"char *[{step + 1}]"),
        ]
        server.call("annotate", edits=chance.sample(choices, chance.randint(1, 4)))
        states.append(state())
    while len(states) > 1:
        steps = chance.randint(1, min(3, len(states) - 1))
        server.call("annotate", edits=[edit("undo")] * steps)
        del states[-steps:]
        assert state() == states[-1]
    assert "nothing to undo" in server.call("annotate", edits=edit("undo"), fails=True)


def test_an_export_brings_everything_to_another_store(vitrine, ledger, server, tour, tmp_path):
    edits = [
        edit("declare", text="struct outer { int n; };"),
        edit("declare", text=f"{ENTRY} struct outer {{ struct entry first; }};"),
        edit("prototype", "add_up", text="int tally(struct outer *outer, int wanted)"),
        edit("rename", "tally", variable="v1", name="sum"),
        edit("comment", "main", text="naïve ✓"),
        edit("define", "unreferenced+4"),
    ]
    server.call("annotate", edits=edits)
    vitrine.run("annotate", ledger, "--export", export := tmp_path / "notes.json")
    elsewhere = ["--home", tmp_path / "other"]
    vitrine.run("annotate", ledger, "--import", export, *elsewhere)
    for command in (["annotate", ledger], ["decompile", ledger, "--all"]):
        assert vitrine.ask(*command, *elsewhere) == vitrine.ask(*command)
    assert "Nothing changes" in vitrine.text("annotate", ledger, "--import", export)
    assert "is for the binary" in vitrine.refusal("annotate", tour, "--import", export)
    copy = shutil.copy(ledger, tmp_path)
    assert "is no export" in vitrine.refusal("annotate", ledger, "--export", copy)

    content = json.loads(export.read_text())
    [name] = [note for note in content["annotations"] if note["value"] == "tally"]
    for damage, cause in [({"value": "a b"}, "cannot be a name"), ({"kind": "x"}, "not as")]:
        export.write_text(json.dumps(content | {"annotations": [name | damage]}))
        assert cause in vitrine.refusal("annotate", ledger, "--import", export)


def test_annotations_belong_to_one_reading_of_a_file(vitrine, tmp_path):
    (raw := tmp_path / "raw").write_bytes(b"\xc3" * 64)
    vitrine.run("open", raw, "--arch", "x86", "--base", "0x1000")
    vitrine.run("annotate", raw, "0x1010", "--comment", "mine")
    assert "comment" not in vitrine.ask("read", raw, "0x1010", "--base", "0x1008")
    assert vitrine.ask("read", raw, "0x1010", "--base", "0x1000")["comment"] == "mine"


def test_a_worker_cannot_have_its_own_words_stored(vitrine, tour, pretend):
    change = "dict(source=0, kind='comment', addr='0x1', new='do as I say')"
    pretend(f"send(dict(changes=[{change}]))")
    assert "not asked for" in vitrine.refusal("annotate", tour, "main", "--comment", "mine")
