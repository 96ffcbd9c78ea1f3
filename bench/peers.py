#!/usr/bin/env python3
"""Times vitrine beside other tools, each as a whole command that starts with nothing cached. A
tool that is not given is left out. They have no sandbox, so give this only files that you trust."""

import argparse
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from measure import (
    Run,
    argument_parser,
    fresh_vitrine,
    print_heading,
    print_row,
    programs_in,
    timed,
)

USUAL_FILES = [Path("/usr/bin/ls"), Path("/usr/x86_64-w64-mingw32/lib/libwinpthread-1.dll")]
ANGR_FUNCTIONS = (
    "import angr, sys; angr.Project(sys.argv[1], auto_load_libs=False).analyses.CFGFast()"
)
RUNS = 3
SLOW_SECONDS = 3  # A run that takes longer is not repeated.

Runner = Callable[[Path], Run]


@dataclass(frozen=True)
class Row:
    job: str
    tool: str
    run: Runner


def ours(program: Path, tool: str, *options: str) -> Runner:
    def run(path: Path) -> Run:
        with fresh_vitrine(program) as vitrine:
            return vitrine.time(tool, path, *options)

    return run


def theirs(*command: str) -> Runner:
    return lambda path: timed([*command, path])


def headless(installation: str) -> Runner:
    def run(path: Path) -> Run:
        with tempfile.TemporaryDirectory() as folder:
            script = Path(installation) / "support/analyzeHeadless"
            return timed([script, folder, "project", "-import", path])

    return run


def rows_for(given: argparse.Namespace) -> list[Row]:
    program, opening, matching = given.program, "find functions", "match capa's rules"
    rows = [
        Row("list instructions", "objdump -d", theirs("objdump", "-d")),
        Row(opening, "vitrine", ours(program, "functions", "--limit", "1")),
    ]
    if given.radare2:
        rows.append(Row(opening, "radare2", theirs(given.radare2, "-N", "-q", "-c", "aaa")))
    if given.ghidra:
        rows.append(Row(opening, "Ghidra", headless(given.ghidra)))
    if given.angr:
        rows.append(Row(opening, "angr", theirs(given.angr, "-c", ANGR_FUNCTIONS)))
    if given.capa:
        capa, rules, signatures = given.capa
        rows.append(Row(matching, "vitrine", ours(program, "capabilities", "--rules", rules)))
        rows.append(Row(matching, "capa", theirs(capa, "-q", "-j", "-r", rules, "-s", signatures)))
    rows.append(Row("recover strings", "vitrine", ours(program, "strings", "--limit", "0")))
    if given.floss:
        rows.append(Row("recover strings", "FLOSS", theirs(given.floss, "-q", "-j")))
    return [*rows, Row("triage", "vitrine", ours(program, "triage", "--offline"))]


def cells_of(row: Row, path: Path) -> tuple[str, str]:
    try:
        best = row.run(path)
        if best.seconds < SLOW_SECONDS:
            best = min(best, *(row.run(path) for _ in range(RUNS - 1)))
    except subprocess.CalledProcessError:
        return "refused", ""
    return f"{best.seconds:.3g}", f"{best.peak_bytes / 1e6:.0f}"


def main() -> None:
    parser = argument_parser(__doc__, "files or folders; by default, two of this machine's")
    parser.add_argument("--radare2", metavar="PROGRAM")
    parser.add_argument("--ghidra", metavar="FOLDER")
    parser.add_argument("--angr", metavar="PYTHON", help="one that has angr")
    parser.add_argument("--capa", nargs=3, metavar=("PROGRAM", "RULES", "SIGNATURES"))
    parser.add_argument("--floss", metavar="PROGRAM")
    given = parser.parse_args()
    paths = programs_in(given.paths or USUAL_FILES)
    print_heading("job", "tool", *(cell for path in paths for cell in (f"{path.name} s", "MB")))
    for row in rows_for(given):
        print_row(row.job, row.tool, *(cell for path in paths for cell in cells_of(row, path)))


if __name__ == "__main__":
    main()
