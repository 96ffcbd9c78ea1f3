#!/usr/bin/env python3
"""Scores `diff` on stripped copies of ELF builds, against their own symbols. Each file is compared
with the next. Only functions count that neither copy exports, and whose name occurs once in each.

binutils parses the files outside any sandbox, so give this only files that you trust."""

import itertools
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from measure import argument_parser, fresh_vitrine, print_heading, print_row, programs_in


def function_symbols(path: Path, *options: str) -> dict[int, str]:
    listing = subprocess.run(["nm", "--defined-only", *options, path], capture_output=True).stdout
    rows = (line.split() for line in listing.decode("latin-1").splitlines())
    return {int(row[0], 16): row[2] for row in rows if row[1] in "tTwW" and ".cold" not in row[2]}


def true_pairs(old: Path, new: Path) -> dict[int, int]:
    before, after = function_symbols(old), function_symbols(new)
    counts = Counter([*before.values(), *after.values()])
    exported = {*function_symbols(old, "-D").values(), *function_symbols(new, "-D").values()}
    by_name = {name: address for address, name in after.items()}
    return {
        address: by_name[name]
        for address, name in before.items()
        if name in by_name and counts[name] == 2 and name not in exported
    }


def score(program: Path, old: Path, new: Path) -> list[str]:
    truth = true_pairs(old, new)
    if not truth:
        sys.exit(f"{old} and {new} share no symbols of functions; give builds that have them")
    with tempfile.TemporaryDirectory() as folder, fresh_vitrine(program) as vitrine:
        copies = [Path(folder, "old"), Path(folder, "new")]
        for path, copy in zip((old, new), copies, strict=True):
            subprocess.run(["strip", path, "-o", copy], check=True)
        start = time.perf_counter()
        matches = vitrine.ask("diff", *copies, "--limit", "0")["matches"]
        seconds = time.perf_counter() - start
    found = {int(match["old"], 16): int(match["new"], 16) for match in matches}
    right = sum(found.get(address) == partner for address, partner in truth.items())
    precision, recall = right / max(len(found.keys() & truth.keys()), 1), right / len(truth)
    return [str(len(truth)), f"{precision:.1%}", f"{recall:.1%}", f"{seconds:.1f}"]


def main() -> None:
    arguments = argument_parser(__doc__, "builds with symbols, the oldest first").parse_args()
    print_heading("from, to", "functions", "precision", "recall", "seconds")
    for old, new in itertools.pairwise(programs_in(arguments.paths)):
        print_row(f"{old.name}, {new.name}", *score(arguments.program, old, new))


if __name__ == "__main__":
    main()
