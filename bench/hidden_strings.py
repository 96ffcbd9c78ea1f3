#!/usr/bin/env python3
"""Recovers the strings of our specimens with vitrine and with FLOSS, which reads only PE files.

Without --floss, it counts what vitrine alone recovers of many other ways of hiding them."""

import json
import subprocess
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path

from measure import BUILD, argument_parser, fresh_vitrine, print_heading, print_row

COMPILERS = ("x86_64-w64-mingw32-gcc", "i686-w64-mingw32-gcc")
CXX_COMPILERS = ("g++", "clang++", "x86_64-w64-mingw32-g++")
OTHER_COMPILERS = ("gcc", "clang", "aarch64-linux-gnu-gcc", *COMPILERS, *CXX_COMPILERS)


def ask_floss(floss: str, path: Path) -> tuple[set[str], float]:
    start = time.perf_counter()
    answer = json.loads(subprocess.check_output([floss, "-q", "-j", path]))
    kinds = ("stack_strings", "tight_strings", "decoded_strings")
    found = {string["string"] for kind in kinds for string in answer["strings"][kind]}
    return found, time.perf_counter() - start


def count_other_ways(program: Path, levels: str) -> None:
    write_program = import_module("support.hiding_otherwise").program
    print_heading("specimen", "hidden", "vitrine", "missed")
    for compiler, level in ((c, level) for c in OTHER_COMPILERS for level in levels):
        source, texts = write_program(f"bench {compiler} {level}", "++" in compiler)
        with tempfile.TemporaryDirectory() as folder, fresh_vitrine(program) as vitrine:
            path, language = Path(folder) / "specimen.exe", "-xc++" if "++" in compiler else "-xc"
            command: list[str | Path] = [
                compiler,
                f"-O{level}",
                "-s",
                "-w",
                language,
                "-",
                "-o",
                path,
            ]
            subprocess.run(command, input=source.encode(), check=True)
            ours = {s["text"] for s in vitrine.ask("strings", path, "--limit", "0")["strings"]}
        missed = [way for way, text in texts.items() if text not in ours]
        counts = str(len(texts)), str(len(texts) - len(missed))
        print_row(f"{compiler} -O{level}", *counts, " ".join(missed))


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--floss", help="from `pip install flare-floss`")
    parser.add_argument("--levels", default="02", help="the levels of optimisation")
    options = parser.parse_args()
    sys.path.append(str(BUILD.parent / "tests"))
    if not options.floss:
        count_other_ways(options.program, options.levels)
        return
    write_program = import_module("support.hiding").program
    print_heading("specimen", "hidden", "FLOSS", "vitrine", "only FLOSS", "FLOSS s", "vitrine s")
    for compiler, level in ((c, level) for c in COMPILERS for level in options.levels):
        source, texts = write_program(f"bench {compiler} {level}")
        with tempfile.TemporaryDirectory() as folder, fresh_vitrine(options.program) as vitrine:
            path = Path(folder) / "specimen.exe"
            command: list[str | Path] = [compiler, f"-O{level}", "-s", "-xc", "-", "-o", path]
            subprocess.run(command, input=source.encode(), check=True)
            theirs, their_seconds = ask_floss(options.floss, path)
            our_seconds = vitrine.time("strings", path, "--limit", "0").seconds
            ours = {s["text"] for s in vitrine.ask("strings", path, "--limit", "0")["strings"]}
        truth = set(texts.values())
        counts = map(len, (truth, truth & theirs, truth & ours, truth & theirs - ours))
        name = f"{compiler.split('-')[0]} -O{level}"
        print_row(name, *map(str, counts), f"{their_seconds:.1f}", f"{our_seconds:.3f}")


if __name__ == "__main__":
    main()
