"""Keeps the fuzzers working, and makes their seeds; fuzz/run does the fuzzing."""

import subprocess

import pytest
from support import BUILD, ROOT
from support.seeds import FUZZERS, write_seeds

NAMES = [fuzzer.__name__ for fuzzer in FUZZERS]


def test_each_fuzzer_has_seeds():
    assert {path.stem for path in ROOT.glob("fuzz/*/fuzz_*.c")} == {f"fuzz_{n}" for n in NAMES}


@pytest.mark.parametrize("name", NAMES)
def test_a_fuzzer_runs_its_seeds(toolchain, name):
    folder = toolchain.once("fuzzing", lambda path: write_seeds(toolchain, path))
    seeds = sorted((folder / "seeds" / name).iterdir())
    command = [BUILD / f"fuzz/fuzz_{name}", *seeds]
    done = subprocess.run(command, cwd=folder, env={}, capture_output=True, text=True, timeout=120)
    assert seeds and done.stdout == f"ran {len(seeds)} inputs\n", done.stderr
