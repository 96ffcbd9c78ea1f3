import json
import os
import pty
import random
import re
import shlex
import subprocess

import pytest
from support import ROOT
from support.product import PROGRAM


def test_the_tool_reference_is_current(vitrine):
    made = vitrine.text("help", "--markdown")
    assert (ROOT / "docs/tools.md").read_text() == made, "run: ./run help --markdown >docs/tools.md"


def test_every_tool_has_help_with_an_example_that_it_accepts(vitrine):
    tools = re.findall(r"^## ([a-z_]+)$", vitrine.text("help", "--markdown"), re.M)
    assert len(tools) >= 14
    for tool in tools:
        example = shlex.split(vitrine.text(tool, "--help").split("Example: vitrine ")[1])
        assert example[0] == tool
        # Arguments are checked before the file is looked for.
        if tool not in ("binaries", "fetch_sample"):
            example[1] = "absent"
            assert re.search(
                "no file or stored binary|cannot read labels",
                vitrine.refusal(*example),
            )


def test_a_long_option_stands_apart_from_its_meaning(vitrine):
    assert re.search(r"--transcript TRANSCRIPT\s+Write", vitrine.text("triage", "--help"))


def test_the_readme_lists_every_page_of_the_manual():
    linked = set(re.findall(r"\]\(docs/([\w-]+\.md)\)", (ROOT / "README.md").read_text()))
    assert linked == {page.name for page in (ROOT / "docs").glob("*.md")}


def test_an_option_that_can_have_no_effect_is_refused(vitrine, tour):
    assert "leave the base out" in vitrine.refusal("open", tour, "--base", "0x1000", status=2)
    assert "at least 1" in vitrine.refusal("call_graph", tour, "main", "--depth", 0, status=2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Usage: vitrine"),
        (["fucntions"], 'did you mean "functions"'),
        (["info"], "binary is required"),
        (["info", "a", "b"], 'does not expect "b"'),
        (["info", "a", "--limt", "1"], "did you mean --limit"),
        (["info", "a", "--limit"], "--limit needs a value"),
        (["info", "a", "--limit=-1"], "whole number"),
        (["functions", "a", "--sort", "colour"], "address|name|size"),
        (["open", "a", "--max-size", "big"], "such as 4096"),
    ],
)
def test_wrong_usage_exits_with_2_and_says_what_is_right(vitrine, arguments, message):
    assert message in vitrine.refusal(*arguments, status=2)


def test_what_is_not_a_readable_file_is_refused_by_its_cause(vitrine, tmp_path):
    os.mkfifo(tmp_path / "fifo")
    (tmp_path / "empty").touch()
    (tmp_path / "dangling").symlink_to("nowhere")
    with open(tmp_path / "huge", "wb") as huge:
        huge.truncate((1 << 30) + 1)
    causes = {
        "fifo": "is a FIFO",
        "empty": "is empty",
        ".": "is a folder",
        "missing": "no file",
        "dangling": "No such file",
        "huge": "over the limit of 1073741824",
    }
    for name, cause in causes.items():
        done = vitrine.run("triage", tmp_path / name, "--json", status=1)
        assert cause in done.stderr and cause in json.loads(done.stdout)["error"]
    assert vitrine.ask("binaries")["total"] == 0


def test_a_flag_overrides_its_variable(vitrine, tour):
    vitrine.env["VITRINE_MAX_SIZE"] = "1K"
    assert "limit of 1024" in vitrine.refusal("info", tour)
    assert vitrine.ask("info", tour, "--max-size", "1M")["format"] == "elf"


@pytest.mark.parametrize("target", ["elf-x86_64", "elf-aarch64", "pe-x86"])
def test_a_damaged_file_still_gets_a_report(vitrine, toolchain, tmp_path, target):
    original = toolchain.build(ROOT / "examples/hidden_url.c", target, "-O1", "-s").read_bytes()
    rng = random.Random(target)
    for index in range(12):
        data = bytearray(original)
        for _ in range(24):
            data[rng.randrange(4, 1024 if index % 2 else len(data))] = rng.choice((0, 255, 128))
        (path := tmp_path / "damaged").write_bytes(data[: rng.randrange(1, 2 * len(data))])
        assert "failed" not in " ".join(vitrine.ask("triage", path)["limitations"])


def on_a_terminal(vitrine, *arguments):
    ours, theirs = pty.openpty()
    subprocess.run([PROGRAM, *arguments], env=vitrine.env, stdout=theirs, check=True)
    shown = os.read(ours, 65536)
    os.close(ours)
    os.close(theirs)
    return shown


def test_colour_is_for_terminals_that_want_it(vitrine, tour):
    assert b"\033[36m0x" in on_a_terminal(vitrine, "functions", tour)
    assert "\033" not in vitrine.text("functions", tour)
    vitrine.env["NO_COLOR"] = "1"
    assert b"\033" not in on_a_terminal(vitrine, "functions", tour)


def test_names_from_a_sample_cannot_control_a_terminal(vitrine, tour, tmp_path):
    hostile = "\033[2J\u202e\x9b\n".encode() + b"\xff"
    data = tour.read_bytes().replace(b"read_setting", hostile.ljust(12, b"x"))
    (path := tmp_path / "\033]0;title\a\udcff").write_bytes(data)
    outputs = [
        vitrine.text("functions", path),
        vitrine.text("functions", path, "--json"),
        vitrine.text("disassemble", path, "middle"),
        vitrine.text("info", path, "--detail", "symbols"),
        vitrine.text("triage", path),
        vitrine.text("binaries"),
        vitrine.refusal("xrefs", path, "[2J"),
    ]
    assert all(text.replace("\n", "").isprintable() for text in outputs)
    assert r"\x1b[2J\u202e\u009b\n\xffx" in outputs[0]


def test_an_answer_that_cannot_be_written_is_a_failure(vitrine, tmp_path):
    (path := tmp_path / "read-only").touch()
    with path.open() as unwritable, vitrine.start("binaries", stdout=unwritable) as process:
        assert process.wait() == 1 and b"cannot write" in process.stderr.read()
