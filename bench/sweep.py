#!/usr/bin/env python3
"""Runs every tool that reads a file over each program and library below the given folders, and
lists each crash and each call that used up its budget. It exits with 1 if there was any."""

import hashlib
import json
import random
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from call_latency import Exchange, over_pipes
from measure import Vitrine, argument_parser, fresh_vitrine, is_program

Call = tuple[str, dict[str, Any]]

WHOLE_FILE: list[Call] = [
    *((tool, {}) for tool in ("info", "strings", "decode", "capabilities", "extract", "triage")),
    ("info", {"detail": "imports"}),
    ("functions", {"sort": "interest"}),
    ("functions", {"kind": "types"}),
    ("search", {"queries": ["error", "0x1000", "48 ?? 05"]}),
    ("yara", {"draft": True}),
]
OF_A_FUNCTION = ["decompile", "disassemble", "read", "xrefs", "call_graph"]
FUNCTIONS_TRIED = 5
SERVER_CRASHED = "the server crashed"
SIGNS_OF_A_FAULT = "worker crashed during", "the worker hung or", SERVER_CRASHED


@dataclass(frozen=True)
class Outcome:
    path: str
    tool: str
    arguments: dict[str, Any]
    seconds: float
    error: str

    def is_fault(self) -> bool:
        return any(sign in self.error for sign in SIGNS_OF_A_FAULT)


def programs_below(folders: list[Path], smallest: int, largest: int) -> Iterator[Path]:
    """One of each set of identical files."""
    seen: set[bytes] = set()
    for path in sorted(path for folder in folders for path in [folder, *folder.rglob("*")]):
        if not path.is_symlink() and is_program(path) and smallest <= path.stat().st_size < largest:
            with path.open("rb") as file:
                digest = hashlib.file_digest(file, "sha256").digest()
            if digest not in seen:
                seen.add(digest)
                yield path


def open_and_choose(vitrine: Vitrine, path: Path) -> tuple[Outcome, list[str]]:
    """The first analysis, and the addresses of a few of the functions that it found."""
    command: list[str | Path] = [vitrine.program, "functions", path, "--json", "--limit", "0"]
    start = time.perf_counter()
    listing = subprocess.run(command, env=vitrine.environment, capture_output=True, text=True)
    error = SERVER_CRASHED if listing.returncode < 0 else listing.stderr
    outcome = Outcome(str(path), "functions", {}, time.perf_counter() - start, error)
    functions = json.loads(listing.stdout or "{}").get("functions", [])
    chosen = random.Random(0).sample(functions, min(len(functions), FUNCTIONS_TRIED))
    return outcome, [function["addr"] for function in chosen]


def error_of(exchange: Exchange, tool: str, arguments: dict[str, Any]) -> str:
    call = {"name": tool, "arguments": arguments}
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
    line = exchange(json.dumps(request).encode()).decode()
    if not line:
        return SERVER_CRASHED
    reply = json.loads(line)
    if "error" in reply:
        return str(reply["error"]["message"])
    if reply["result"].get("isError"):
        return str(reply["result"]["content"][0]["text"])
    # A triage outlives a stage that failed, and says so among its limitations.
    return next((sign for sign in SIGNS_OF_A_FAULT if sign in line), "")


def sweep_file(program: Path, path: Path) -> list[Outcome]:
    with fresh_vitrine(program) as vitrine:
        opening, addresses = open_and_choose(vitrine, path)
        outcomes = [opening]
        calls: list[Call] = [*WHOLE_FILE, ("diff", {"new": str(path)})]
        calls += [(tool, {"target": address}) for address in addresses for tool in OF_A_FUNCTION]
        command = [str(program), "mcp", str(path), "--offline", "--job-after", "0"]
        command += ["--threads", "1"]
        pipe = subprocess.PIPE
        with subprocess.Popen(command, env=vitrine.environment, stdin=pipe, stdout=pipe) as server:
            exchange = over_pipes(server)
            for tool, arguments in calls:
                start = time.perf_counter()
                error = error_of(exchange, tool, arguments)
                seconds = time.perf_counter() - start
                outcomes.append(Outcome(str(path), tool, arguments, seconds, error))
                if error == SERVER_CRASHED:
                    break
    return outcomes


def main() -> None:
    parser = argument_parser(__doc__, "folders or files; by default /usr")
    parser.add_argument("--smallest", type=int, default=0, metavar="BYTES")
    parser.add_argument("--largest", type=int, default=1 << 30, metavar="BYTES")
    parser.add_argument("--sample", type=int, metavar="N", help="only N files, chosen by a seed")
    parser.add_argument("--jobs", type=int, default=2, metavar="N")
    parser.add_argument("--log", default="/dev/null", help="gets each call's time and error")
    arguments = parser.parse_args()
    folders = arguments.paths or [Path("/usr")]
    paths = list(programs_below(folders, arguments.smallest, arguments.largest))
    random.Random(0).shuffle(paths)
    paths, faults = paths[: arguments.sample], 0
    with ThreadPoolExecutor(arguments.jobs) as pool, open(arguments.log, "a", buffering=1) as log:
        sweeps = [pool.submit(sweep_file, arguments.program, path) for path in paths]
        for done, sweep in enumerate(as_completed(sweeps), 1):
            for outcome in sweep.result():
                print(json.dumps(asdict(outcome)), file=log)
                if outcome.is_fault():
                    faults += 1
                    print(f"{outcome.path!r}: {outcome.tool}: {outcome.error!r}", flush=True)
            if done % 100 == 0 or done == len(paths):
                print(f"{done} of {len(paths)} files, {faults} faults", flush=True)
    sys.exit(faults > 0)


if __name__ == "__main__":
    main()
