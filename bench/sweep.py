#!/usr/bin/env python3
"""Runs every tool that reads a file over each program and library below the given folders, and
lists each crash and each call that used up its budget. It exits with 1 if there was any."""

import json
import random
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from measure import argument_parser, fresh_vitrine, is_program

WHOLE_FILE: list[tuple[str, dict[str, Any]]] = [
    *((tool, {}) for tool in ("info", "strings", "decode", "capabilities", "extract", "triage")),
    ("info", {"detail": "imports"}),
    ("functions", {"sort": "interest"}),
    ("functions", {"kind": "types"}),
    ("search", {"queries": ["error", "0x1000", "48 ?? 05"]}),
    ("yara", {"draft": True}),
]
OF_A_FUNCTION = ["decompile", "disassemble", "read", "xrefs", "call_graph"]
FUNCTIONS_TRIED = 5


def programs_below(folders: list[Path], largest: int) -> Iterator[Path]:
    for folder in folders:
        for path in folder.rglob("*"):
            if not path.is_symlink() and is_program(path) and path.stat().st_size <= largest:
                yield path


def faults_in(program: Path, path: Path) -> list[str]:
    with fresh_vitrine(program) as vitrine:
        command: list[str | Path] = [program, "functions", path, "--json", "--limit", "0"]
        listing = subprocess.run(command, env=vitrine.environment, capture_output=True, text=True)
        functions = json.loads(listing.stdout or "{}").get("functions", [])
        chosen = random.Random(0).sample(functions, min(len(functions), FUNCTIONS_TRIED))
        calls = [*WHOLE_FILE, ("diff", {"new": str(path)})]
        calls += [(tool, {"target": f["addr"]}) for f in chosen for tool in OF_A_FUNCTION]
        command = [program, "mcp", path, "--offline", "--job-after", "0", "--threads", "1"]
        pipe, answers = subprocess.PIPE, [("functions", listing.stderr)]
        with subprocess.Popen(command, env=vitrine.environment, stdin=pipe, stdout=pipe) as server:
            assert server.stdin and server.stdout
            for tool, arguments in calls:
                call = {"name": tool, "arguments": arguments}
                request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
                server.stdin.write(json.dumps(request).encode() + b"\n")
                server.stdin.flush()
                answers.append((tool, server.stdout.readline().decode() or "the server crashed"))
    signs = "worker crashed during", "the worker hung or", "the server crashed"
    return [
        f"{str(path)!r}: {tool}: {sign}" for tool, text in answers for sign in signs if sign in text
    ]


def main() -> None:
    parser = argument_parser(__doc__, "folders; by default /usr")
    parser.add_argument("--largest", type=int, default=1 << 30, metavar="BYTES")
    parser.add_argument("--sample", type=int, metavar="N", help="only N files, chosen by a seed")
    parser.add_argument("--jobs", type=int, default=2, metavar="N")
    arguments = parser.parse_args()
    paths = sorted(programs_below(arguments.paths or [Path("/usr")], arguments.largest))
    random.Random(0).shuffle(paths)
    paths, faults = paths[: arguments.sample], 0
    with ThreadPoolExecutor(arguments.jobs) as pool:
        for done, found in enumerate(pool.map(lambda p: faults_in(arguments.program, p), paths), 1):
            faults += len(found)
            for fault in found:
                print(fault, flush=True)
            if done % 100 == 0 or done == len(paths):
                print(f"{done} of {len(paths)} files, {faults} faults", flush=True)
    sys.exit(faults > 0)


if __name__ == "__main__":
    main()
