"""How well .NET assemblies decompile.

    bench/csharp.py programs [--roslyn CSC.DLL] SOURCE.cs...
    bench/csharp.py library ASSEMBLY.dll PROGRAM.cs
    bench/csharp.py reading ASSEMBLY...

`programs` compiles each source with and without optimisation, decompiles it, compiles that with
mcs, and compares what the two print under Mono. `library` does so with one of Mono's class
libraries under a program that uses it. `reading` counts the methods that need `goto` or show IL.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

VITRINE = Path(__file__).resolve().parent.parent / "build/vitrine"
MONO = Path("/usr/lib/mono/4.5")
NEIGHBOURS = "System", "System.Core", "System.Xml", "System.Configuration", "System.Numerics"


def run(*command: object, path: Path | None = None) -> subprocess.CompletedProcess[str]:
    environment = {**os.environ, "MONO_PATH": str(path or "")}
    words = [str(word) for word in command]
    return subprocess.run(words, capture_output=True, text=True, env=environment, timeout=300)


def decompile(assembly: Path, folder: Path, *options: str) -> str:
    done = run(VITRINE, "decompile", assembly, "--all", "--home", folder / "home", *options)
    if done.returncode:
        raise RuntimeError(done.stderr)
    return done.stdout


def rebuild(original: Path, copy: Path, *options: str) -> None:
    source = copy.with_suffix(".cs")
    source.write_text(decompile(original, copy.parent, "--compilable"))
    errors = run("mcs", "-unsafe", "-warn:0", f"-out:{copy}", *options, source).stderr
    if errors.strip():
        lines = errors.splitlines()
        raise RuntimeError(f"{len(lines)} errors\n" + "\n".join(lines[:12]))


def compare(
    before: subprocess.CompletedProcess[str], after: subprocess.CompletedProcess[str]
) -> None:
    if before.returncode or not before.stdout:
        raise SystemExit(f"the original does not run: {before.stderr}")
    if (before.stdout, 0) != (after.stdout, after.returncode):
        pairs = zip(before.stdout.splitlines(), after.stdout.splitlines(), strict=False)
        raise RuntimeError(f"{[p for p in pairs if p[0] != p[1]][:3]} {after.stderr[:400]}")


def programs(sources: list[Path], roslyn: Path | None, folder: Path) -> None:
    compilers: dict[str, list[object]] = {"mcs": ["mcs"]}
    if roslyn:
        libraries = [f"-r:{MONO / name}.dll" for name in ("mscorlib", "System", "System.Core")]
        compilers["roslyn"] = ["dotnet", roslyn, "-nologo", "-nostdlib", *libraries]
    trips = [(s, c, o) for s in sources for c in compilers for o in "+-"]
    passed = 0
    for source, compiler, sign in trips:
        original = folder / f"{source.stem}-{compiler}{sign}.exe"
        flags = "-unsafe", "-warn:0", f"-optimize{sign}", f"-out:{original}"
        built = run(*compilers[compiler], *flags, source)
        if built.returncode:
            raise SystemExit(built.stdout + built.stderr)
        try:
            copy = original.with_suffix(".again.exe")
            rebuild(original, copy)
            compare(run("mono", original), run("mono", copy))
            passed += 1
        except RuntimeError as error:
            print(f"{original.name}: {error}")
    print(f"{passed} of {len(trips)} round trips behave the same")


def library(assembly: Path, source: Path, folder: Path) -> None:
    """The copy has another name, or Mono would load its own."""
    before, after, copy = folder / "before.exe", folder / "after.exe", folder / "Rebuilt.dll"
    others = [name for name in NEIGHBOURS if name != assembly.stem]
    options = ["-noconfig", "-langversion:7.2", *(f"-r:{name}" for name in others)]
    try:
        rebuild(assembly, copy, "-target:library", *options)
        for program, used in (before, assembly), (after, copy):
            run("mcs", "-warn:0", f"-out:{program}", f"-r:{used}", *options, source)
        compare(run("mono", before), run("mono", after, path=folder))
        print(f"{assembly.name} behaves the same")
    except RuntimeError as error:
        print(f"{assembly.name}: {error}")


def reading(assemblies: list[Path], folder: Path) -> None:
    totals = [0, 0, 0]
    for assembly in assemblies:
        start = time.monotonic()
        answer = decompile(assembly, folder, "--json", "--limit", "0")
        seconds = time.monotonic() - start
        codes = [f.get("code", "shown as IL") for f in json.loads(answer).get("functions", [])]
        jumps = sum(bool(re.search(r"^\s*goto ", code, re.M)) for code in codes)
        failed = sum("shown as IL" in code for code in codes)
        totals = [a + b for a, b in zip(totals, (len(codes), jumps, failed), strict=True)]
        print(f"{assembly.name}: {len(codes)} methods, {jumps} goto, {failed} IL, {seconds:.2f} s")
        shutil.rmtree(folder / "home")
    share = 1 - (totals[1] + totals[2]) / totals[0]
    print(f"{totals[0]} methods, {totals[1]} with goto, {totals[2]} as IL: {share:.2%} read as C#")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["programs", "library", "reading"])
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--roslyn", type=Path, help="csc.dll, for `dotnet` to run")
    parser.add_argument("--keep", type=Path, help="a folder for what is built")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = arguments.keep or Path(temporary)
        folder.mkdir(parents=True, exist_ok=True)
        if arguments.what == "programs":
            programs(arguments.files, arguments.roslyn, folder)
        elif arguments.what == "library":
            library(arguments.files[0], arguments.files[1], folder)
        else:
            reading(arguments.files, folder)


if __name__ == "__main__":
    main()
