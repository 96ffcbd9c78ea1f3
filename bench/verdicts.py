#!/usr/bin/env python3
"""Measures triage on clean files and on inert specimens. Each belongs to one of two halves, by a
hash: the rules may be tuned on one, and the other is for reporting."""

import csv
import hashlib
import os
import re
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from measure import Vitrine, argument_parser, fresh_vitrine, is_program, print_heading, print_row

SPECIMENS = Path(__file__).with_name("specimens")
WINDOWS_LIBRARIES = ["-lwininet", "-lgdi32"]
COMPILERS = {
    "windows": [
        ["x86_64-w64-mingw32-gcc", "-O2", *WINDOWS_LIBRARIES],
        ["i686-w64-mingw32-gcc", "-O0", *WINDOWS_LIBRARIES],
        ["i686-w64-mingw32-gcc", "-Os", *WINDOWS_LIBRARIES],
    ],
    "linux": [
        ["gcc", "-O2"],
        ["clang", "-O1"],
        ["i686-linux-gnu-gcc", "-Os"],
        ["aarch64-linux-gnu-gcc", "-O2"],
    ],
}
LARGEST = 4 << 20


@dataclass(frozen=True)
class Sample:
    path: Path
    techniques: str = ""  # Empty for a clean file.


def half_of(key: bytes) -> str:
    return "report" if hashlib.sha256(key).digest()[0] & 1 else "tune"


def specimens(half: str, folder: Path) -> Iterator[Sample]:
    """All builds of one behaviour are in the same half."""
    for system, compilers in COMPILERS.items():
        source = SPECIMENS / f"{system}.c"
        for name, techniques in re.findall(r"defined\((\w+)\) +/\* (T.*) \*/", source.read_text()):
            for number, (compiler, *flags) in enumerate(compilers):
                if half_of(f"{system} {name}".encode()) == half:
                    output = folder / f"{system}-{name}-{number}.exe"
                    subprocess.run(
                        [compiler, source, "-w", "-s", f"-D{name}", *flags, "-o", output],
                        check=True,
                    )
                    yield Sample(output, techniques)


def clean_files(half: str, folder: Path, seen: set[bytes]) -> Iterator[Sample]:
    """Files of one name are in the same half, since they are often one program for two systems."""
    for path in sorted(folder.rglob("*")):
        if path.is_symlink() or half_of(os.fsencode(path.name.split(".")[0])) != half:
            continue
        if (
            os.access(path, os.R_OK)
            and is_program(path)
            and path.stat().st_size <= LARGEST
            and path.suffix != ".o"
        ):
            digest = hashlib.sha256(path.read_bytes()).digest()
            if digest not in seen:
                seen.add(digest)
                yield Sample(path)


def measure(vitrine: Vitrine, samples: list[Sample], stem: Path) -> Any:
    labels = stem.with_suffix(".csv")
    with labels.open("w", newline="") as file:
        csv.writer(file).writerows(
            [s.path, "malicious" if s.techniques else "benign", s.techniques] for s in samples
        )
    return vitrine.ask(
        "batch",
        *(s.path for s in samples),
        "--labels",
        labels,
        "--output",
        stem.with_suffix(".jsonl"),
    )


def main() -> None:
    parser = argument_parser(__doc__, "folders of clean programs, each with all below it")
    parser.add_argument("--half", choices=["tune", "report"], default="report")
    parser.add_argument(
        "--keep", type=Path, metavar="DIR", help="gets the specimens and the reports"
    )
    arguments = parser.parse_args()
    verdicts = ["benign", "unknown", "suspicious", "malicious", "failed"]
    print_heading("set", "files", *verdicts, "techniques", "median ms")
    with tempfile.TemporaryDirectory() as scratch, fresh_vitrine(arguments.program) as vitrine:
        folder, remarks = arguments.keep or Path(scratch), []
        folder.mkdir(exist_ok=True)
        seen: set[bytes] = set()
        sets = {"specimens": specimens(arguments.half, folder)}
        sets |= {
            str(path): clean_files(arguments.half, path.absolute(), seen)
            for path in arguments.paths
        }
        for number, (name, samples) in enumerate(sets.items()):
            found = measure(vitrine, list(samples), folder / str(number))
            expected = found.get("techniques_expected")
            counts = [found["files"], *(found["verdicts"].get(verdict, 0) for verdict in verdicts)]
            print_row(
                name,
                *map(str, counts),
                f"{found['techniques_found']}/{expected}" if expected else "",
                str(found["median_milliseconds"]),
            )
            for kind in ("wrongly_flagged", "missed_techniques"):
                remarks += [f"{kind.replace('_', ' ')}: {item}" for item in found.get(kind, [])]
    print("", *remarks, sep="\n")


if __name__ == "__main__":
    main()
