#!/usr/bin/env python3
"""Times a first open, fully analysed, against the time that `objdump -d` takes to print the same
file. Each time is the best of several runs.

objdump parses the files outside any sandbox, so give this only files that you trust."""

import subprocess
from pathlib import Path

from measure import argument_parser, fresh_vitrine, print_heading, print_row, programs_in, timed

USUAL_FILES = [
    "/usr/bin/ls",
    "/usr/bin/bash",
    "/usr/bin/git",
    "/usr/lib/x86_64-linux-gnu/libsqlite3.so.0",
    "/usr/lib/x86_64-linux-gnu/libstdc++.so.6",
    "/usr/i686-linux-gnu/lib/libc.so.6",
    "/usr/aarch64-linux-gnu/lib/libc.so.6",
    "/usr/x86_64-w64-mingw32/lib/libwinpthread-1.dll",
]


def measure(program: Path, path: Path, runs: int) -> tuple[float, float]:
    """Prints a row, and gives our time and objdump's."""
    theirs = min(timed(["objdump", "-d", path]) for _ in range(runs)).seconds
    firsts, agains = [], []
    for _ in range(runs):
        with fresh_vitrine(program) as vitrine:
            firsts.append(vitrine.time("functions", path, "--limit", "1"))
            agains.append(vitrine.time("functions", path, "--limit", "1"))
    first = min(firsts)
    cells = [
        f"{path.stat().st_size / 1e6:.1f}",
        f"{first.seconds:.3f}",
        f"{min(agains).seconds:.3f}",
        f"{theirs:.3f}",
        f"{first.seconds / theirs:.2f}",
        f"{first.peak_bytes / 1e6:.0f}",
    ]
    print_row(path.name, *cells)
    return first.seconds, theirs


def main() -> None:
    parser = argument_parser(__doc__, "files or folders; by default, some of this machine's")
    parser.add_argument("--runs", type=int, choices=range(1, 21), default=3, metavar="N")
    arguments = parser.parse_args()
    usual = [Path(name) for name in USUAL_FILES if Path(name).exists()]
    paths = programs_in(arguments.paths or usual)
    print_heading("file", "MB", "open s", "reopen s", "objdump s", "ratio", "peak MB")
    times, failures = [], []
    for path in paths:
        try:
            times.append(measure(arguments.program, path, arguments.runs))
        except subprocess.CalledProcessError as error:
            failures.append(f"Left out: {Path(error.cmd[0]).name} failed on {path.name!r}.")
    print("", *failures, sep="\n")
    if times:
        ours, theirs = map(sum, zip(*times, strict=True))
        print(f"In all, a first open takes {ours / theirs:.2f} times as long as objdump -d.")


if __name__ == "__main__":
    main()
