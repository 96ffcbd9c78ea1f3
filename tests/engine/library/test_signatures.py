"""A user's own signatures, and the built-in ones as data."""

import subprocess

import pytest
from support import ROOT

LIBRARY = r"""
#include <stdio.h>
#define APART __attribute__((noinline))
APART int tally_words(const char *text) {
    int count = 0;
    for (; *text; text++) count += *text == ' ' && text[1] != ' ';
    return count ? count : puts("there is no word to tally in this text");
}
APART int tally_lines(FILE *file) {
    char line[80];
    int count = 0;
    while (fgets(line, sizeof line, file)) count += tally_words(line) > 2;
    return printf("%d lines have been tallied so far\n", count);
}
APART int tally_file(const char *path) {
    FILE *file = fopen(path, "r");
    return file ? tally_lines(file) + fclose(file) : printf("cannot tally the file %s\n", path);
}
"""
USER = 'int main(int count, char **words) { return tally_file(words[count]) + puts("done"); }'
NAMES = {"tally_words", "tally_lines", "tally_file"}


def marked(vitrine, program, *options):
    listed = vitrine.ask("functions", program, "--kind", "library", *options)["functions"]
    return {function["name"] for function in listed if function["library"] == "tally"}


@pytest.fixture
def program(toolchain):
    return toolchain.strip(toolchain.build(LIBRARY + USER, "elf-x86_64", "-O1"))


@pytest.mark.parametrize("flags", ["-O1", "-O2", "-Os"])
def test_an_archive_names_its_code_under_other_options(
    vitrine, toolchain, program, tmp_path, flags
):
    member = toolchain.build(LIBRARY, "elf-x86_64", flags, "-c")
    subprocess.run(["ar", "rc", tmp_path / "libtally.a", member], check=True)
    made = vitrine.ask("signatures", tmp_path / "libtally.a", "--output", tmp_path / "tally.sig")
    assert made["files"][0]["function_count"] == 3
    assert not marked(vitrine, program)
    assert marked(vitrine, program, "--signatures", tmp_path / "tally.sig") == NAMES
    assert not marked(vitrine, program)


def test_names_that_a_user_gave_become_signatures(vitrine, toolchain, program, tmp_path):
    built = toolchain.build(LIBRARY + USER, "elf-x86_64", "-O1")
    for function in vitrine.ask("functions", built, "--filter", "tally")["functions"]:
        vitrine.run("annotate", program, function["addr"], "--name", function["name"])
    vitrine.run("signatures", program, "--output", tmp_path / "tally.sig")
    other = toolchain.strip(
        toolchain.build(LIBRARY + USER.replace("done", "over"), "elf-x86_64", "-O1")
    )
    assert marked(vitrine, other, "--signatures", tmp_path / "tally.sig") == NAMES


def test_bad_input_is_refused_with_the_cause(vitrine, toolchain, program, tmp_path):
    output, notes = tmp_path / "tally.sig", tmp_path / "notes.txt"
    notes.write_text("mine")
    member = toolchain.build(LIBRARY, "elf-x86_64", "-O1", "-c")
    assert "no named function" in vitrine.refusal("signatures", notes, "--output", output)
    assert "notes.txt" in vitrine.refusal("signatures", member, "--output", notes)
    assert notes.read_text() == "mine"
    assert "--signatures" in vitrine.refusal("functions", program, "--signatures", output)
    vitrine.run("signatures", member, "--output", output)
    output.write_bytes(output.read_bytes()[:-9])
    assert "damaged" in vitrine.refusal("functions", program, "--signatures", output)


def test_the_built_in_sets_are_small_and_each_source_is_recorded():
    folder = ROOT / "data/signatures"
    sets = b"".join(path.read_bytes() for path in folder.glob("*.sig"))
    rows = [line.split("\t") for line in (folder / "sources.tsv").read_text().splitlines()[1:]]
    assert len(sets) < 15_000_000 and len(rows) > 100
    assert all(f"\0{package}\0{licence}\0".encode() in sets for _, package, licence in rows)
