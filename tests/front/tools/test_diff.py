"""diff, and open --bootstrap."""

import json
import random
import re
import shutil

import pytest
from support import ROOT
from support.engine import symbols_of
from support.mcp import Client

SOURCE = ROOT / "tests/front/tools/specimens/accounts.c"
SHARED = ["checksum", "parse_amount", "book", "main"]


class Build:
    """A stripped program, and where its functions really are."""

    def __init__(self, toolchain, source, target, *flags):
        self.named = toolchain.build(source, target, *flags)
        self.path = toolchain.strip(self.named)
        mask = ~1 if target == "elf-thumb" else ~0
        self.at = {name: hex(address & mask) for name, address in symbols_of(self.named).items()}


def versions(toolchain, target="elf-x86_64"):
    return [Build(toolchain, SOURCE, target, "-O1", f"-DVERSION={n}") for n in (1, 2)]


@pytest.fixture
def old(toolchain):
    return versions(toolchain)[0]


@pytest.fixture
def new(toolchain):
    return versions(toolchain)[1]


def annotations(vitrine, binary):
    return vitrine.ask("annotate", binary).get("annotations", [])


def names(vitrine, binary):
    return {f["addr"]: f["name"] for f in vitrine.ask("functions", binary)["functions"]}


@pytest.mark.parametrize(
    "target", ["elf-x86_64", "elf-x86", "elf-aarch64", "elf-thumb", "elf-mipsel", "pe-x86_64"]
)
def test_stripped_versions_are_told_apart(vitrine, toolchain, target):
    old, new = versions(toolchain, target)
    found = vitrine.ask("diff", old.path, new.path, "--limit", 0)
    matches = {match["old"]: match for match in found["matches"]}
    assert [matches[old.at[name]]["new"] for name in SHARED] == [new.at[name] for name in SHARED]
    changed = [name for name in SHARED if matches[old.at[name]].get("changed")]
    assert changed == ["parse_amount", "main"]
    assert '"amount too large"' in matches[old.at["parse_amount"]]["added_references"]
    assert new.at["audit"] in [function["addr"] for function in found["added"]]
    assert old.at["legacy"] in [function["addr"] for function in found["removed"]]


def test_a_target_gives_the_change_in_its_code(vitrine, old, new):
    lines = vitrine.text("diff", old.named, new.path, "parse_amount").splitlines()
    assert [line[0] for line in lines if "puts(" in line] == ["+", " "]
    assert "The code is the same" in vitrine.text("diff", old.path, new.path, old.at["book"])
    assert "was removed" in vitrine.refusal("diff", old.named, new.named, "legacy")
    assert "was added" in vitrine.refusal("diff", old.named, new.named, "audit")
    assert "checksum" in vitrine.refusal("diff", old.named, new.named, "checksun")


def test_what_has_changed_comes_before_what_has_not(vitrine, old, new):
    lines = vitrine.text("diff", old.path, new.path).splitlines()
    assert lines.index("Added") < lines.index("Removed") < lines.index("The same")


def test_a_pointer_that_reads_as_text_is_no_string(vitrine, toolchain):
    """In a file with a fixed base, such as Go's, the address 0x414141 is also "AAA"."""
    source = """const char word[] __attribute__((section("odd"))) = "a word";
        const char *const pointer = word;
        const void *whence(void) { return &pointer; }
        int main(void) { return 0; }"""
    old, new = (
        toolchain.build(source, "elf-x86_64", "-O1", "-no-pie", f"-Wl,--section-start=odd={start}")
        for start in ("0x414141", "0x424242")
    )
    assert vitrine.ask("diff", old, new)["counts"]["changed"] == 0


@pytest.mark.parametrize("target", ["elf-x86_64", "elf-aarch64", "elf-mipsel"])
def test_a_globals_name_goes_to_it_and_not_to_its_slot_in_the_got(vitrine, toolchain, target):
    source = "int before[ROOM] = {1}, level = 2; int *where(void) { return &level; }"
    old, new = (
        Build(toolchain, source, target, "-O1", "-shared", "-fPIC", f"-DROOM={n}") for n in (1, 9)
    )
    edits = [{"action": "rename", "target": old.at["level"], "name": "depth"}]
    vitrine.run("annotate", old.path, "--edits", json.dumps(edits))
    vitrine.run("open", new.path, "--bootstrap", old.path)
    carried = [(note["addr"], note["value"]) for note in annotations(vitrine, new.path)]
    assert carried == [(new.at["level"], "depth")]


def test_mips_code_has_not_changed_when_only_its_global_pointer_has(vitrine, toolchain):
    source = """char room[ROOM] = {1};
        __attribute__((noinline)) static int twice(volatile int *a) { return 2 * *a + *a; }
        int passed(int *a) { return twice(a); }"""
    old, new = (
        toolchain.build(source, "elf-mipsel", "-O2", "-shared", "-fPIC", f"-DROOM={n}")
        for n in (8, 800)
    )
    assert vitrine.ask("diff", old, new, "passed")["matches"][0]["similarity"] == 1


def test_a_file_without_code_is_named(vitrine, old, tmp_path):
    (note := tmp_path / "note.txt").write_text("no program")
    assert "note.txt" in vitrine.refusal("diff", old.path, note)
    assert "note.txt" in vitrine.refusal("diff", note, old.path)


def test_copies_of_one_function_pair_in_their_order(vitrine, toolchain):
    steps = " ".join(f"x = x * {n} + (x >> {n});" for n in range(3, 9))
    copies = [f"unsigned f{n}(unsigned x) {{ {steps} return x; }}" for n in range(40)]
    old, new = (
        Build(toolchain, "\n".join([*copies, f"int main(void) {{ return {n}; }}"]), "elf-x86_64")
        for n in (1, 2)
    )
    found = vitrine.ask("diff", old.path, new.path, "--limit", 0)
    assert not found.get("added") and not found.get("removed")
    assert all(match["old"] == match["new"] for match in found["matches"])


def random_function(rng, index):
    steps = []
    for _ in range(rng.randrange(3, 9)):
        operand = f"f{rng.randrange(index)}(x, y)" if index and rng.random() < 0.3 else "y"
        steps.append(f"x = (x {rng.choice('+^*')} {rng.randrange(3, 9999)}) - {operand};")
    return steps


@pytest.mark.parametrize("seed", range(2))
def test_shuffled_and_edited_functions_are_found_again(vitrine, toolchain, seed):
    rng = random.Random(seed)
    bodies = [random_function(rng, index) for index in range(60)]

    def build(order):
        lines = [f"unsigned f{index}(unsigned x, unsigned y);" for index in order]
        for index in order:
            steps = " ".join(bodies[index])
            lines.append(f"unsigned f{index}(unsigned x, unsigned y) {{ {steps} return x; }}")
        lines.append("int main(int count) { return f59(count, 1); }")
        return Build(toolchain, "\n".join(lines), "elf-x86_64", "-O1", "-fno-inline")

    old = build(range(60))
    edited = rng.sample(range(60), 15)
    for index in edited:
        bodies[index].insert(1, f"if (x > {rng.randrange(99, 9999)}) x /= y;")
    new = build(rng.sample(range(60), 60))
    listed = vitrine.ask("diff", old.path, new.path, "--limit", 0)["matches"]
    matches = {match["old"]: match for match in listed}
    found = [index for index in range(60) if old.at[f"f{index}"] in matches]
    # An edit can leave too little of a short function.
    assert len(found) >= 58 and set(range(60)) - set(found) <= set(edited)
    for index in found:
        match = matches[old.at[f"f{index}"]]
        assert match["new"] == new.at[f"f{index}"]
        assert match.get("changed") or index not in edited


def test_the_users_work_follows_the_code(vitrine, old, new):
    def edit(action, target, **more):
        return {"action": action, "target": old.at[target], **more}

    listing = vitrine.text("disassemble", old.path, old.at["parse_amount"])
    call = re.search(r"(0x\w+) +call strlen", listing)[1]
    edits = [
        {"action": "declare", "text": "typedef long cents;"},
        edit("prototype", "book", text="void enter(cents amount)"),
        edit("rename", "balance", name="total"),
        edit("rename", "parse_amount", variable="v1", name="whole"),
        edit("rename", "checksum", variable="buffer", name="framed"),
        edit("rename", "legacy", name="forgotten"),
        {"action": "comment", "target": call, "text": "why the length?"},
    ]
    vitrine.run("annotate", old.path, "--edits", json.dumps(edits))
    carried = vitrine.ask("open", new.path, "--bootstrap", old.path)["bootstrap"]
    assert carried["left_behind"] == 1
    code = vitrine.text("decompile", new.path, "--all")
    for text in ("void enter(cents amount)", "total", "whole = strtol(", "snprintf(framed"):
        assert text in code
    assert re.search("why the length.*\n.*strlen|strlen.*why the length", code)
    assert "forgotten" not in code
    source = vitrine.ask("info", old.path)["sha256"]
    for annotation in annotations(vitrine, new.path):
        assert annotation["from"]["source"] == source and annotation["from"]["confidence"] > 0.5


def test_own_names_stay_and_the_rest_can_be_undone(vitrine, old, new):
    vitrine.run("annotate", new.path, new.at["book"], "--name", "mine")
    before = annotations(vitrine, new.path)
    assert vitrine.ask("open", new.path, "--bootstrap", old.named)["bootstrap"]["kept"] == 1
    now = names(vitrine, new.path)
    assert (now[new.at["book"]], now[new.at["checksum"]]) == ("mine", "checksum")
    assert "nothing new" in vitrine.text("open", new.path, "--bootstrap", old.named)
    vitrine.run("annotate", new.path, "--undo")
    assert annotations(vitrine, new.path) == before


def test_labels_are_the_same_in_later_builds_and_give_way_to_names(vitrine, toolchain, old, new):
    vitrine.run("open", new.path, "--bootstrap", old.path)
    assert not annotations(vitrine, new.path)
    vitrine.run("open", new.path, "--bootstrap", old.path, "--mode", "all")
    label = names(vitrine, new.path)[new.at["checksum"]]
    assert label.startswith("fn_")
    newer = Build(toolchain, SOURCE, "elf-x86_64", "-O1", "-DVERSION=2", "-no-pie")
    vitrine.run("open", newer.path, "--bootstrap", new.path, "--mode", "all")
    assert names(vitrine, newer.path)[newer.at["checksum"]] == label
    vitrine.run("open", new.path, "--bootstrap", old.named)
    assert names(vitrine, new.path)[new.at["checksum"]] == "checksum"


def test_the_source_with_most_to_give_is_ranked_first(vitrine, old, new):
    for path in (old.path, old.named, "/bin/ls"):
        vitrine.run("open", path)
    ranked = vitrine.ask("binaries", "--source-for", new.path)["sources"]
    assert [source["name"] for source in ranked] == [old.named.name, old.path.name]
    assert not annotations(vitrine, new.path)


def test_a_server_keeps_to_its_permissions(vitrine, old, new, tmp_path):
    inside = shutil.copy(new.path, tmp_path)
    with Client(vitrine, "--restrict-path", tmp_path) as server:
        assert "--restrict-path" in server.call("diff", binary=inside, new="/bin/ls", fails=True)
        source = shutil.copy(old.named, tmp_path)
        assert "--allow-write" in server.call("open", binary=inside, bootstrap=source, fails=True)
    assert not annotations(vitrine, new.path)
    with Client(vitrine, "--allow-write=auto") as server:
        server.call("open", binary=inside, bootstrap=source)
        assert "parse_amount(" in server.call("decompile", binary=inside, target="main")
