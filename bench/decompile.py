#!/usr/bin/env python3
"""Measures the decompiler on whole files, and on one function at a time in a running MCP server.
With angr, compares the two on the same sample of functions and on the round trip.

objdump and angr parse the files outside any sandbox, so give this only files that you trust."""

import importlib.util
import json
import math
import random
import re
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from measure import (
    BUILD,
    argument_parser,
    fresh_vitrine,
    print_heading,
    print_row,
    programs_in,
    timed,
)
from proof.builds import Build, Cache, own_sources
from proof.trials import Trial, judge, try_case, vitrine_decompiler

USUAL_FILES = [
    "/usr/bin/ls",
    "/usr/bin/bash",
    "/usr/lib/x86_64-linux-gnu/libsqlite3.so.0",
    "/usr/i686-linux-gnu/lib/libgomp.so.1",
    "/usr/aarch64-linux-gnu/lib/libgomp.so.1",
    "/usr/x86_64-w64-mingw32/lib/libwinpthread-1.dll",
]
MOST_TIMED_FUNCTIONS = 500
# angr writes C for the sample's own word size, so 32-bit builds would be unfair to it.
COMPARED_BUILDS = [
    Build("gcc", "O0"),
    Build("gcc", "O2"),
    Build("clang", "O2"),
    Build("aarch64", "O2"),
]


@dataclass
class Tally:
    codes: list[str] = field(default_factory=list)  # Empty where a function failed.
    seconds: list[float] = field(default_factory=list)  # Of single functions.
    whole_seconds: float = 0
    objdump_seconds: float = 0
    instructions: int = 0

    def add(self, other: "Tally") -> None:
        for name, value in vars(other).items():
            setattr(self, name, getattr(self, name) + value)

    def count(self, pattern: str) -> int:
        return sum(len(re.findall(pattern, code, re.MULTILINE)) for code in self.codes)

    @property
    def lines(self) -> int:
        return self.count(r"^[ \t]*\S")

    def quality(self) -> list[str]:
        gotos = self.count(r"\bgoto \w+;")
        return [
            str(len(self.codes)),
            f"{sum(map(bool, self.codes)) / max(len(self.codes), 1):.1%}",
            f"{100 * gotos / max(self.lines, 1):.2f}",
        ]

    def latencies(self) -> list[str]:
        ordered = sorted(self.seconds) or [math.nan]
        return [f"{1000 * ordered[math.ceil(q * len(ordered)) - 1]:.1f}" for q in (0.5, 0.99)]

    def print_as(self, name: str) -> None:
        length = f"{self.lines / max(self.instructions, 1):.2f}"
        times = [f"{self.whole_seconds:.2f}", f"{self.whole_seconds / self.objdump_seconds:.1f}"]
        print_row(name, *self.quality(), length, *times, *self.latencies())


def time_in_server(
    program: Path, path: Path, addresses: Sequence[str]
) -> tuple[float, list[float]]:
    """The time to open the file, and to answer for each function when it is first asked for."""
    pipe, seconds = subprocess.PIPE, []
    calls: list[tuple[str, dict[str, str]]] = [("functions", {})]
    calls += [("decompile", {"target": address}) for address in addresses]
    with (
        fresh_vitrine(program) as vitrine,
        subprocess.Popen([program, "mcp"], env=vitrine.environment, stdin=pipe, stdout=pipe) as mcp,
    ):
        assert mcp.stdin and mcp.stdout
        for number, (tool, arguments) in enumerate(calls):
            call = {"name": tool, "arguments": {"binary": str(path), **arguments}}
            request = {"jsonrpc": "2.0", "id": number, "method": "tools/call", "params": call}
            start = time.perf_counter()
            mcp.stdin.write(json.dumps(request).encode() + b"\n")
            mcp.stdin.flush()
            line = mcp.stdout.readline()
            seconds.append(time.perf_counter() - start)
            if "result" not in (reply := json.loads(line)) or reply["result"].get("isError"):
                sys.exit(f"{tool} {arguments} failed in the server: {line[:300]!r}")
    return seconds[0], seconds[1:]


def ask_angr(python: str, *arguments: str | Path) -> Any:
    command = [python, Path(__file__).with_name("angr_answers.py"), *arguments]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"angr failed under {python}:\n{done.stderr[-600:]}")
    return json.loads(done.stdout)


def measure(program: Path, path: Path) -> tuple[Tally, dict[str, str]]:
    """Also gives each function's code by its address, in a seeded order."""
    with fresh_vitrine(program) as vitrine:
        start = time.perf_counter()
        functions = vitrine.ask("decompile", path, "--all", "--limit", "0")["functions"]
        tally = Tally([each.get("code", "") for each in functions])
        tally.whole_seconds = time.perf_counter() - start
    tally.objdump_seconds = timed(["objdump", "-d", path]).seconds
    listing = subprocess.check_output(["objdump", "-d", "--no-show-raw-insn", path])
    tally.instructions = len(re.findall(rb"\n\s*[0-9a-f]+:\t", listing))
    random.Random(1).shuffle(functions)
    done = [each["addr"] for each in functions if "code" in each]
    tally.seconds = time_in_server(program, path, done[:MOST_TIMED_FUNCTIONS])[1]
    return tally, {each["addr"]: each.get("code", "") for each in functions}


def compare_functions(program: Path, python: str, samples: dict[Path, dict[str, str]]) -> None:
    ours, theirs = Tally(), Tally()
    for path, codes in samples.items():
        opening, seconds = time_in_server(program, path, [at for at in codes if codes[at]])
        ours.add(Tally(list(codes.values()), seconds, opening))
        answer = ask_angr(python, "functions", path, *codes)
        theirs.add(Tally(answer["codes"], answer["seconds"], answer["open"]))
    columns = ["functions", "decompiled", "gotos/100", "lines each", "opening s", "median ms"]
    print_heading("the same functions", *columns, "99th ms")
    for name, tally in (("vitrine", ours), (f"angr {answer['version']}", theirs)):
        length = f"{tally.lines / max(sum(map(bool, tally.codes)), 1):.1f}"
        print_row(name, *tally.quality(), length, f"{tally.whole_seconds:.2f}", *tally.latencies())


def compare_round_trips(program: Path, python: str, cache: Cache) -> None:
    print_heading("behave the same", "cases", "vitrine", "angr", "angr built")
    for build in COMPARED_BUILDS:
        ours, theirs = [], []
        with fresh_vitrine(program) as vitrine:
            decompile = vitrine_decompiler(program, vitrine.environment)
            for source in own_sources():
                answer = ask_angr(python, "cases", cache.library(source, build), *source.cases)
                for case, code in zip(source.cases, answer["codes"], strict=True):
                    ours.append(try_case(cache, decompile, Trial(source, case, build)).failure)
                    # angr calls any byte a char, so it passes if either sign makes it right.
                    unsigned = re.sub(r"(?<!signed )\bchar\b", "unsigned char", code)
                    failure = judge(cache, source, case, code)
                    theirs.append(failure and judge(cache, source, case, unsigned))
        built = sum(not failure.startswith("not compiled") for failure in theirs)
        print_row(str(build), *map(str, (len(ours), ours.count(""), theirs.count(""), built)))


def main() -> None:
    parser = argument_parser(__doc__, "files or folders; by default, some of this machine's")
    own_python = sys.executable if importlib.util.find_spec("angr") else None
    parser.add_argument("--angr", default=own_python, metavar="PYTHON", help="one that has angr")
    parser.add_argument("--sample", type=int, default=30, help="functions of each file, for angr")
    arguments = parser.parse_args()
    usual = [Path(name) for name in USUAL_FILES if Path(name).exists()]
    total, samples = Tally(), {}
    columns = ["functions", "decompiled", "gotos/100", "lines/insn", "whole s", "/ objdump"]
    print_heading("file", *columns, "median ms", "99th ms")
    for path in programs_in(arguments.paths or usual):
        try:
            tally, codes = measure(arguments.program, path)
        except subprocess.CalledProcessError as error:
            print_row(path.name, f"{Path(error.cmd[0]).name} failed")
            continue
        tally.print_as(path.name)
        total.add(tally)
        samples[path] = dict(list(codes.items())[: arguments.sample])
    if not samples:
        sys.exit("no file was measured")
    total.print_as("all")
    print()
    if not arguments.angr:
        print("angr was not measured; install it from PyPI, and name its Python with --angr.")
        return
    compare_functions(arguments.program, arguments.angr, samples)
    print()
    compare_round_trips(arguments.program, arguments.angr, Cache(BUILD / "roundtrip"))


if __name__ == "__main__":
    main()
