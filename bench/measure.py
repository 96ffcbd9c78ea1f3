"""What the benchmarks share: choosing files, and running a program against the clock."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

BUILD = Path(__file__).resolve().parents[1] / "build"
PROGRAM_MAGICS = (b"\x7fELF", b"MZ", b"\xcf\xfa\xed\xfe")


@dataclass(frozen=True, order=True)
class Run:
    seconds: float
    peak_bytes: int


def argument_parser(description: str | None, files_help: str = "") -> argparse.ArgumentParser:
    """Without `files_help`, the benchmark takes no files."""
    parser = argparse.ArgumentParser(description=description)
    if files_help:
        parser.add_argument("paths", nargs="*", type=Path, metavar="PATH", help=files_help)
    default = BUILD / "vitrine"
    parser.add_argument("--program", type=Path, default=default, help="the vitrine to measure")
    return parser


def is_program(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(4).startswith(PROGRAM_MAGICS)


def programs_in(paths: Iterable[Path]) -> list[Path]:
    """The given files, and the programs directly inside the given folders."""
    found: list[Path] = []
    for path in paths:
        if not path.exists():
            sys.exit(f"{path} does not exist")
        found += sorted(filter(is_program, path.iterdir())) if path.is_dir() else [path]
    if not found:
        sys.exit("no ELF, PE or Mach-O file was found; name some, or a folder that holds them")
    return [path.absolute() for path in found]


def timed(command: Sequence[str | Path], environment: dict[str, str] | None = None) -> Run:
    """The peak is that of the largest process, among the command and those that it waited for."""
    start = time.perf_counter()
    quiet = subprocess.DEVNULL
    process = subprocess.Popen(command, env=environment, stdin=quiet, stdout=quiet, stderr=quiet)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Run(time.perf_counter() - start, usage.ru_maxrss * 1024)


@dataclass(frozen=True)
class Vitrine:
    """The program, with a store of its own."""

    program: Path
    environment: dict[str, str]

    def time(self, *arguments: str | Path) -> Run:
        return timed([self.program, *arguments, "--json"], self.environment)

    def ask(self, *arguments: str | Path) -> Any:
        command: list[str | Path] = [self.program, *arguments, "--json"]
        return json.loads(subprocess.check_output(command, env=self.environment))


@contextmanager
def fresh_vitrine(program: Path) -> Iterator[Vitrine]:
    if not os.access(program, os.X_OK):
        sys.exit(f"{program} is not built; run ./run --help first")
    with tempfile.TemporaryDirectory(prefix="vitrine-bench-") as home:
        yield Vitrine(program, {**os.environ, "VITRINE_HOME": home})


def print_row(*cells: str) -> None:
    """A row of a Markdown table."""
    name = "".join(letter if letter.isprintable() else "?" for letter in cells[0])
    print(f"| {name:30} | " + " | ".join(f"{cell:>10}" for cell in cells[1:]) + " |", flush=True)


def print_heading(*cells: str) -> None:
    print_row(*cells)
    print_row("-" * 30, *["-" * 9 + ":"] * (len(cells) - 1))
