#!/usr/bin/env python3
"""Scores the function starts that vitrine finds in a stripped copy of each ELF file against that
file's own symbols: once as it is, and once with its unwind tables blanked. Stubs and cold parts
count neither for nor against.

binutils parses the files outside any sandbox, so give this only files that you trust."""

import re
import statistics
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from measure import argument_parser, fresh_vitrine, print_heading, print_row, programs_in

# Debian ships the compilers' sanitizer libraries with their symbols.
USUAL_FILES = [
    "/usr/lib/x86_64-linux-gnu/libasan.so.8",
    "/usr/lib/x86_64-linux-gnu/libtsan.so.2",
    "/usr/i686-linux-gnu/lib/libasan.so.8",
    "/usr/aarch64-linux-gnu/lib/libasan.so.8",
    "/usr/arm-linux-gnueabihf/lib/libasan.so.8",
    "/usr/arm-linux-gnueabi/lib/libasan.so.8",
]


@dataclass
class Truth:
    starts: set[int]
    cold_parts: set[int]
    stubs: list[range]
    unwind_tables: list[range]  # Offsets in the file.


def read_truth(path: Path) -> Truth | None:
    listing = subprocess.run(["readelf", "-SsW", path], capture_output=True).stdout.decode(
        "latin-1"
    )
    if "'.symtab'" not in listing:
        return None
    truth = Truth(set(), set(), [], [])
    mask = ~1 if ".ARM." in listing else ~0  # The lowest bit only marks Thumb code.
    for address, name in re.findall(r": (\w+) +\w+ I?FUNC +\w+ +\w+ +\d+ (\S+)", listing):
        (truth.cold_parts if ".cold" in name else truth.starts).add(int(address, 16) & mask)
    for name, *numbers in re.findall(r"\] (\S+) +\w+ +([0-9a-f]{8,}) (\w+) (\w+)", listing):
        address, offset, size = (int(number, 16) for number in numbers)
        if "plt" in name or name == ".MIPS.stubs":
            truth.stubs.append(range(address, address + size))
        if name.startswith((".eh_frame", ".ARM.exidx")):
            truth.unwind_tables.append(range(offset, offset + size))
    return truth


def f1_score(program: Path, path: Path, truth: Truth) -> float:
    with fresh_vitrine(program) as vitrine:
        return f1_of(vitrine.ask("functions", path, "--limit", "0").get("functions", []), truth)


def f1_of(listed: list[dict[str, str]], truth: Truth) -> float:
    found = {int(function["addr"], 16) for function in listed} - truth.cold_parts
    found = {start for start in found if not any(start in stubs for stubs in truth.stubs)}
    return 2 * len(found & truth.starts) / (len(found) + len(truth.starts))


def score_both_ways(program: Path, path: Path, truth: Truth) -> tuple[float, float]:
    with tempfile.TemporaryDirectory(prefix="vitrine-bench-") as folder:
        stripped = Path(folder) / "stripped"
        subprocess.run(["strip", path, "-o", stripped], check=True)
        with_tables = f1_score(program, stripped, truth)
        data = bytearray(stripped.read_bytes())
        for table in truth.unwind_tables:
            data[table.start : table.stop] = bytes(len(table))
        stripped.write_bytes(data)
        return with_tables, f1_score(program, stripped, truth)


def main() -> None:
    help_text = "ELF files with symbols, or folders of them; by default, some of this machine's"
    arguments = argument_parser(__doc__, help_text).parse_args()
    usual = [Path(name) for name in USUAL_FILES if Path(name).exists()]
    paths = programs_in(arguments.paths or usual)
    print_heading("file", "functions", "F1", "no unwind")
    scores, skipped = [], 0
    for path in paths:
        truth = read_truth(path)
        if not truth or not truth.starts:
            skipped += 1
            continue
        scores.append(score_both_ways(arguments.program, path, truth))
        print_row(path.name, str(len(truth.starts)), *(f"{f1:.4f}" for f1 in scores[-1]))
    if scores:
        means = (statistics.mean(column) for column in zip(*scores, strict=True))
        print_row("mean", "", *(f"{mean:.4f}" for mean in means))
    if skipped:
        print(f"\nLeft out, for want of ELF symbols: {skipped} of {len(paths)} files.")


if __name__ == "__main__":
    main()
