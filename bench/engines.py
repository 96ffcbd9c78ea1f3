#!/usr/bin/env python3
"""Measures the native engine and Ghidra side by side, through the same tools: time and memory,
function starts, gotos, and the round trip. Ghidra is found as vitrine finds it.

binutils parses the files outside any sandbox, so give this only files that you trust."""

import json
import random
import re
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from function_starts import f1_of, read_truth
from measure import (
    BUILD,
    Vitrine,
    argument_parser,
    fresh_vitrine,
    print_heading,
    print_row,
    programs_in,
)
from proof.builds import Build, Cache, own_sources
from proof.ghidra_c import compilable
from proof.trials import Trial, judge, try_case, vitrine_decompiler

ENGINES = ["native", "ghidra"]
USUAL_FILES = [
    "/usr/bin/ls",
    "/usr/lib/x86_64-linux-gnu/liblsan.so.0",
    "/usr/aarch64-linux-gnu/lib/liblsan.so.0",
]
TIMED_FUNCTIONS = 50
# Ghidra writes C for the sample's own word size, so 32-bit builds would be unfair to it.
COMPARED_BUILDS = [Build("gcc", "O0"), Build("gcc", "O2"), Build("aarch64", "O2")]


@dataclass
class Figures:
    first_open: float
    reopen: float
    one_function: float
    all_functions: float
    peak_bytes: int
    functions: list[Any]

    def gotos(self, addresses: set[str]) -> float:
        """In 100 lines that are not blank, of the functions at those addresses."""
        code = "".join(each.get("code", "") for each in self.functions if each["addr"] in addresses)
        lines = len(re.findall(r"(?m)^[ \t]*\S", code))
        return 100 * len(re.findall(r"\bgoto \w+;", code)) / max(lines, 1)


def memory_of_descendants() -> int:
    """Ghidra is several processes, so the peak of the largest would flatter it."""
    total, pending = 0, ["self"]
    while pending:
        pid = pending.pop()
        with suppress(OSError):  # It has ended.
            for listing in Path(f"/proc/{pid}/task").glob("*/children"):
                pending += listing.read_text().split()
            if pid != "self":
                total += 4096 * int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    return total


@contextmanager
def memory_samples() -> Iterator[list[int]]:
    samples, is_over = [0], threading.Event()

    def watch() -> None:
        while not is_over.wait(0.02):
            samples.append(memory_of_descendants())

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield samples
    finally:
        is_over.set()
        watcher.join()


def median_in_server(vitrine: Vitrine, path: Path, addresses: list[str]) -> float:
    """Of each function's first answer, once the binary is loaded."""
    command, pipe = [str(vitrine.program), "mcp", "--job-after", "0"], subprocess.PIPE
    calls = [("functions", {}), *(("decompile", {"target": each}) for each in addresses)]
    seconds = []
    with subprocess.Popen(command, env=vitrine.environment, stdin=pipe, stdout=pipe) as server:
        assert server.stdin and server.stdout
        for tool, arguments in calls:
            call = {"name": tool, "arguments": {"binary": str(path), **arguments}}
            request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
            start = time.perf_counter()
            server.stdin.write(json.dumps(request).encode() + b"\n")
            server.stdin.flush()
            reply = json.loads(server.stdout.readline())
            seconds.append(time.perf_counter() - start)
            if reply["result"].get("isError"):
                sys.exit(f"{tool} {arguments} failed in the server: {reply}")
    return statistics.median(seconds[1:])


def measure(vitrine: Vitrine, path: Path, engine: str) -> Figures:
    with memory_samples() as samples:
        first_open = vitrine.time("open", path, "--engine", engine)
        reopen = vitrine.time("open", path)
        start = time.perf_counter()
        functions = vitrine.ask("decompile", path, "--all", "--limit", "0")["functions"]
        whole = time.perf_counter() - start
    addresses = [each["addr"] for each in functions]
    chosen = random.Random(1).sample(addresses, min(TIMED_FUNCTIONS, len(addresses)))
    one = median_in_server(vitrine, path, chosen)
    peak = max(*samples, first_open.peak_bytes)
    return Figures(first_open.seconds, reopen.seconds, one, whole, peak, functions)


def compare_file(vitrine: Vitrine, path: Path) -> None:
    truth = read_truth(path)
    with tempfile.TemporaryDirectory(prefix="vitrine-bench-") as folder:
        stripped = Path(folder) / path.name
        subprocess.run(["strip", path, "-o", stripped], check=True)
        both = [measure(vitrine, stripped, engine) for engine in ENGINES]
        shared = set.intersection(*({each["addr"] for each in one.functions} for one in both))
        for engine, figures in zip(ENGINES, both, strict=True):
            listed = vitrine.ask("functions", stripped, "--limit", "0", "--engine", engine)
            print_row(
                f"{path.name} ({listed['engine']})",
                f"{figures.first_open:.2f}",
                f"{figures.reopen:.2f}",
                f"{1000 * figures.one_function:.1f}",
                f"{figures.all_functions:.2f}",
                f"{figures.peak_bytes >> 20}",
                f"{f1_of(listed['functions'], truth):.3f}" if truth else "",
                f"{figures.gotos(shared):.2f}",
            )


def compare_round_trips(vitrine: Vitrine, cache: Cache) -> None:
    print_heading("behave the same", "cases", "native", "ghidra", "it built")
    native = vitrine_decompiler(vitrine.program, vitrine.environment)
    for build in COMPARED_BUILDS:
        ours, theirs = [], []
        for source in own_sources():
            library = cache.library(source, build)
            answer = vitrine.ask("decompile", library, "--all", "--limit", "0", "--engine=ghidra")
            for case in source.cases:
                ours.append(try_case(cache, native, Trial(source, case, build)).failure)
                code = compilable(library, answer["functions"], case)
                theirs.append(judge(cache, source, case, code))
        built = sum(not failure.startswith("not compiled") for failure in theirs)
        counts = (len(ours), ours.count(""), theirs.count(""), built)
        print_row(str(build), *map(str, counts))


def main() -> None:
    parser = argument_parser(__doc__, "ELF or PE files, or folders; by default, this machine's")
    parser.add_argument("--no-round-trip", action="store_true", help="only measure the files")
    arguments = parser.parse_args()
    usual = [Path(name) for name in USUAL_FILES if Path(name).exists()]
    with fresh_vitrine(arguments.program) as vitrine:
        vitrine.environment["VITRINE_TIMEOUT"] = "0"
        # This also compiles Ghidra's worker, which happens once and is not part of opening a file.
        checks = {check["name"]: check for check in vitrine.ask("doctor")["checks"]}
        for name in ("ghidra", "jdk"):
            if checks[name]["status"] != "ok":
                sys.exit(checks[name]["finding"])
            print(f"{name}: {checks[name]['finding']}")
        print()
        columns = ["open s", "reopen s", "one ms", "all s", "peak MB", "F1", "gotos/100"]
        print_heading("file", *columns)
        for path in programs_in(arguments.paths or usual):
            compare_file(vitrine, path)
        if not arguments.no_round_trip:
            print()
            compare_round_trips(vitrine, Cache(BUILD / "roundtrip"))


if __name__ == "__main__":
    main()
