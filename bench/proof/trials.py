"""Decompiles one case, runs the result beside its source, and says how they differ."""

import os
import re
import shutil
import signal
import struct
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from proof.builds import COMPILERS, SPECIMENS, Build, Cache, Source

HOST_COMPILER = ["gcc", "-w", "-O1", "-ffp-contract=off"]
CALL = struct.Struct("<4I304s")  # The record that driver.c writes.
MARGIN = 16
MOST_SECONDS = 60


class Failure(Exception):
    """The first line says what went wrong, and any others give the details."""


# From a library and the name of a case to one C file. It may raise Failure.
Decompile = Callable[[Path, str], str]


@dataclass(frozen=True)
class Trial:
    source: Source
    case: str
    build: Build

    def __str__(self) -> str:
        return f"{self.case}-{self.build}"


@dataclass(frozen=True)
class Outcome:
    trial: Trial
    library: Path
    code: str
    failure: str  # Empty if the two behave the same.

    def __str__(self) -> str:
        return f"{self.trial}: {self.failure.splitlines()[0] if self.failure else 'the same'}"

    def keep(self, folder: Path) -> None:
        folder = folder / str(self.trial)
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(self.library, folder / f"binary{self.library.suffix}")
        (folder / "source.c").write_text(self.trial.source.text)
        (folder / "decompiled.c").write_text(self.code)
        (folder / "cause.txt").write_text(self.failure + "\n")


def vitrine_decompiler(program: Path, environment: dict[str, str]) -> Decompile:
    def decompile(library: Path, case: str) -> str:
        command = [str(program), "decompile", str(library), case, "--compilable"]
        try:
            done = subprocess.run(
                command, env=environment, capture_output=True, text=True, timeout=MOST_SECONDS
            )
        except subprocess.TimeoutExpired:
            raise Failure(f"not decompiled: no answer in {MOST_SECONDS} s") from None
        if done.returncode:
            raise Failure(f"not decompiled: {done.stderr.strip()}")
        return done.stdout

    return decompile


def link(cache: Cache, code: Path, case: str, program: Path, is_cpp: bool) -> None:
    driver = cache.compiled("driver.o", (SPECIMENS / "driver.c").read_text(), ["gcc", "-O2", "-c"])
    command = [*HOST_COMPILER, "-pipe", "-fuse-ld=gold", f"-Wl,--defsym=tried_case={case}"]
    command += [str(driver), code.name, "-lm", "-o", str(program)]
    command += ["-Wl,--no-as-needed", "-lstdc++"] if is_cpp else []
    done = subprocess.run(
        command, cwd=code.parent, env=os.environ | {"LC_ALL": "C"}, capture_output=True, text=True
    )
    if done.returncode:
        first = re.search(r"error: (.*)", done.stderr)
        raise Failure(f"not compiled: {first[1] if first else 'gcc failed'}\n{done.stderr}")


def run(program: Path, rounds: int, *emulator: str) -> bytes:
    """The driver limits its own time on the processor; the limit here ends one that waits."""
    command = [*emulator, str(program), str(rounds)]
    try:
        done = subprocess.run(command, input=b"", capture_output=True, timeout=MOST_SECONDS)
    except subprocess.TimeoutExpired:
        raise Failure("endless: it waits for something") from None
    if done.returncode == -signal.SIGPROF:
        raise Failure("endless: it passed the time limit")
    if done.returncode < 0:
        raise Failure(f"crashed: {signal.strsignal(-done.returncode)}")
    if len(done.stdout) != rounds * CALL.size:
        raise Failure(f"crashed: it exited with {done.returncode} before its last call")
    return done.stdout


def expected_calls(cache: Cache, source: Source, case: str) -> bytes:
    """What the source does on this machine. Empty if it does not end, as some of Csmith's do."""

    def make(output: Path) -> None:
        code = cache.compiled(
            f"{source.name}.o", source.text, [*HOST_COMPILER, "-c"], source.is_cpp
        )
        link(cache, code, case, output.with_name("program"), source.is_cpp)
        try:
            output.write_bytes(run(output.with_name("program"), source.rounds))
        except Failure as failure:
            if not str(failure).startswith("endless"):
                raise
            output.touch()

    return cache.file(f"{case}.calls", source, make).read_bytes()


def expected_big_endian_calls(cache: Cache, source: Source, case: str) -> bytes:
    """What the source does under qemu, with the numbers of each record in this machine's order."""

    def make(output: Path) -> None:
        compiler, driver = [*COMPILERS["mips-clang"], "-O1"], (SPECIMENS / "driver.c").read_text()
        parts = [
            cache.compiled("part.o", text, [*compiler, "-c"]) for text in (driver, source.text)
        ]
        program = output.with_name("program")
        command = [*compiler, "-static", f"-Wl,--defsym=tried_case={case}", *map(str, parts)]
        subprocess.run([*command, "-lm", "-o", str(program)], check=True)
        calls = struct.iter_unpack(f">{CALL.format[1:]}", run(program, source.rounds, "qemu-mips"))
        output.write_bytes(b"".join(CALL.pack(*call) for call in calls))

    return cache.file(f"{case}.big-endian-calls", source, make).read_bytes()


def difference(expected: bytes, actual: bytes) -> str:
    pairs = zip(CALL.iter_unpack(expected), CALL.iter_unpack(actual), strict=True)
    wrong = [(index, right, got) for index, (right, got) in enumerate(pairs) if right != got]
    if not wrong:
        return ""
    index, (n, a, b, result, memory), (*_, got_result, got_memory) = wrong[0]
    faults = [f"returns {got_result:#x}, not {result:#x}"] if got_result != result else []
    faults += [
        f"p[{at}] is {got:#x}, not {right:#x}"
        for at, (right, got) in enumerate(zip(memory, got_memory, strict=True), -MARGIN)
        if right != got
    ]
    return (
        f"differs: in {len(wrong)} of {len(expected) // CALL.size} calls;"
        f" call {index} (n={n}, a={a:#x}, b={b:#x}): " + "\n".join(faults or ["writes before p"])
    )


def judge(cache: Cache, source: Source, case: str, code: str, is_big_endian: bool = False) -> str:
    """How the code fails to do what the case does, or "". The same code is run only once."""
    expected = (expected_big_endian_calls if is_big_endian else expected_calls)(cache, source, case)

    def make(verdict: Path) -> None:
        path, program = verdict.with_name("decompiled.c"), verdict.with_name("program")
        path.write_text(code)
        try:
            link(cache, path, case, program, source.is_cpp)
            verdict.write_text(difference(expected, run(program, source.rounds)))
        except Failure as failure:
            verdict.write_text(str(failure))

    return cache.file(
        f"{case}.verdict", (source, code, HOST_COMPILER, is_big_endian), make
    ).read_text()


def try_case(cache: Cache, decompile: Decompile, trial: Trial) -> Outcome:
    library = cache.library(trial.source, trial.build)
    try:
        code = decompile(library, trial.case)
    except Failure as failure:
        return Outcome(trial, library, "", str(failure))
    failure_text = judge(cache, trial.source, trial.case, code, trial.build.is_big_endian)
    return Outcome(trial, library, code, failure_text)
