"""Compilable C of Go's functions computes what Go does."""

import subprocess
from collections import defaultdict
from pathlib import Path

import pytest
from support.engine import output

SOURCE = Path(__file__).parent / "specimens/trials.go"
DRIVER = """
#include <stdio.h>
long trial(long, long) __asm__("main_trial%s");
int main(void) {
    for (long a, b; scanf("%%ld %%ld", &a, &b) == 2;) printf("%%ld\\n", trial(a, b));
}
"""


def build(folder, processor):
    program = folder / processor
    settings = ["env", "CGO_ENABLED=0", f"GOARCH={processor}"]
    output(*settings, "go", "build", "-trimpath", "-ldflags=-s -w", "-o", program, SOURCE)
    return program


def answers_in_c(vitrine, program, name, rows, folder):
    unit = vitrine.ask("decompile", program, f"main.trial{name}", "--compilable", "--limit", 0)
    (folder / "unit.c").write_text(unit["functions"][0]["code"])
    (folder / "driver.c").write_text(DRIVER % name)
    script = "gcc -w unit.c driver.c -o trial -lm && ./trial"
    inputs = "".join(f"{a} {b}\n" for a, b, _ in rows)
    run = subprocess.run(
        ["sh", "-c", script], cwd=folder, input=inputs, capture_output=True, text=True, timeout=60
    )
    return run.stdout.split() or run.stderr[:400]


@pytest.mark.parametrize("processor", ["amd64", "arm64"])
def test_compilable_c_gives_the_answers_that_go_gives(vitrine, tmp_path, processor):
    expected = defaultdict(list)
    for line in output("env", "CGO_ENABLED=0", "go", "run", "-trimpath", SOURCE).splitlines():
        name, *row = line.split()
        expected[name].append(row)
    program = build(tmp_path, processor)
    found = {
        name: answers_in_c(vitrine, program, name, rows, tmp_path)
        for name, rows in expected.items()
    }
    wrong = {
        name: found[name][:400]
        for name, rows in expected.items()
        if found[name] != [row[2] for row in rows]
    }
    assert len(expected) == 20 and not wrong
