#!/usr/bin/env python3
"""How much library code is marked and named in stripped programs. See docs/library.md.

With no PROGRAM, it links its own specimens with each toolchain here. A PROGRAM has its symbols, or
a PDB beside it. The author's functions are main and those with "own_" in their names; with a PDB,
those that it credits to no library of Microsoft's.
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
SPECIMENS = ROOT / "bench/specimens/linked"
C_FLAGS = ["-O2", "-static", "-w", str(SPECIMENS / "wide.c"), "-lm", "-lpthread"]
CXX_FLAGS = ["-O2", "-static", "-w", str(SPECIMENS / "streams.cc")]
BUILDS = {
    "x86-64 glibc": ["gcc", *C_FLAGS],
    "x86 glibc": ["i686-linux-gnu-gcc", *C_FLAGS],
    "AArch64 glibc": ["aarch64-linux-gnu-gcc", *C_FLAGS],
    "ARM glibc": ["arm-linux-gnueabihf-gcc", *C_FLAGS],
    "MIPS glibc": ["mipsel-linux-gnu-gcc", *C_FLAGS],
    "x86-64 musl": ["musl-gcc", *C_FLAGS],
    "x86-64 MinGW": ["x86_64-w64-mingw32-gcc", *C_FLAGS],
    "x86 MinGW": ["i686-w64-mingw32-gcc", *C_FLAGS],
    "x86-64 libstdc++": ["g++", *CXX_FLAGS],
    "x86-64 MinGW libstdc++": ["x86_64-w64-mingw32-g++", *CXX_FLAGS],
    "x86-64 Rust": ["rustc", "-O", str(SPECIMENS / "own_tally.rs")],
}
Truth = dict[int, tuple[bool, set[str]]]  # Whether it is the author's, and its names.


def listing(command: list[str], path: Path, *more: str) -> dict[int, dict[str, Any]]:
    arguments = ["functions", str(path), "--limit", "0", "--json", *more]
    answer = json.loads(subprocess.check_output([*command, *arguments]))
    return {int(function["addr"], 16): function for function in answer["functions"]}


def plain(name: str) -> str:
    """Without what only the compiler's options decide."""
    return re.sub(r"(\.(isra|constprop|part|llvm)(\.\d+)?)+$|@\d+$", "", name).strip("_")


def truth_of_symbols(command: list[str], path: Path) -> Truth:
    """Aliases come from llvm-nm, and the way that a mangled name reads from vitrine."""
    names = defaultdict(set)
    for line in subprocess.check_output(["llvm-nm", path], text=True).splitlines():
        address, kind, name = line.rjust(20).rsplit(" ", 2)
        if kind in "TtWi" and address.strip() and name[0] not in ".$" and ".cold" not in name:
            names[int(address, 16)].add(name)
    return {
        at: (
            any(re.search(r"(?<![a-z])own_|^_?main$", name) for name in names[at]),
            {plain(name) for name in (*names[at], function["name"])},
        )
        for at, function in listing([*command, "--no-built-in-signatures"], path).items()
        if at in names and not function.get("import")
    }


def truth_of_pdb(command: list[str], path: Path) -> Truth:
    return {
        at: ("library" not in function, {plain(function["name"])})
        for at, function in listing([*command, "--no-built-in-signatures"], path).items()
        if not function.get("import")
        and not re.search(r"^sub_|(dtor|catch|fin|filt)\$|::virtual_", function["name"])
    }


def bare_template(name: str) -> str:
    while (shorter := re.sub(r"(::)?<[^<>]*>", "", name.replace("->", ""))) != name:
        name = shorter
    return name.strip("_")


def last_word(name: str) -> str:
    """Rust's two manglings spell a path in different ways, so only its end is compared."""
    return re.sub(r"::\{.*", "", bare_template(name)).split("::")[-1].strip("_")


def strip(path: Path, stripped: Path) -> None:
    """With whichever of binutils' builds knows the processor."""
    for tool in (Path("strip"), *sorted(Path("/usr/bin").glob("*-gnu*-strip"))):
        if not subprocess.run(
            [tool, path, "-o", stripped], capture_output=True, check=False
        ).returncode:
            return
    sys.exit(f"no strip here can read {path}")


def measure(label: str, path: Path, command: list[str], options: list[str], faults: bool) -> None:
    has_pdb = path.with_suffix(".pdb").exists()
    truth = (truth_of_pdb if has_pdb else truth_of_symbols)(command, path)
    stripped = Path(command[-1]).parent / "stripped"
    if has_pdb:
        shutil.copy(path, stripped)
    else:
        strip(path, stripped)
    found = listing(command, stripped, "--debug-file", "none", *options)
    is_rust = b"/rustc/" in path.read_bytes()
    count: Counter[str] = Counter()
    for at, (is_authors, names) in truth.items():
        function = found.get(at, {})
        name = function.get("name", "sub_")
        is_named = not name.startswith("sub_") and "::virtual_" not in name and name != "entry"
        if is_authors:
            outcome = ["accused"] if "library" in function else []
        else:
            outcome = ["all", "marked" if "library" in function else "unmarked"]
            loose = last_word if is_rust else bare_template if "<...>" in name else plain
            is_right = loose(name) in map(loose, names)
            outcome += ["named" if is_right else "misnamed" if is_named else "unnamed"]
            outcome += ["examined"] * function.get("examined", False)
        count.update(outcome)
        if faults and set(outcome) - {"all", "marked", "named"}:
            print(f"  {at:#x} {min(names)[:70]}: {' '.join(outcome[1:] or outcome)} {name[:70]}")
    shares = [
        f"{count[key] / count['all']:.1%}" for key in ("marked", "named", "misnamed", "examined")
    ]
    print(f"| {label} | {count['all']:,} | {' | '.join(shares)} | {count['accused']} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="*", type=Path, metavar="PROGRAM")
    parser.add_argument("--program", default=str(ROOT / "build/vitrine"))
    parser.add_argument("--sets", type=Path, help="sets/ in the cache of data/signatures/make.py")
    parser.add_argument("--without", help="with --sets: leave out those whose names match this")
    parser.add_argument("--faults", action="store_true", help="list each function that is missed")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder, chosen = Path(name), []
        command = [options.program, "--home", str(folder / "store")]
        if options.sets:
            kept = [
                p
                for p in sorted(options.sets.iterdir())
                if not re.search(options.without or "$^", p.name)
            ]
            (folder / "kept.sig").write_bytes(b"".join(path.read_bytes() for path in kept))
            chosen = ["--no-built-in-signatures", "--signatures", str(folder / "kept.sig")]
        print("| program | functions | marked | named | misnamed | examined | author's marked |")
        print("|---|---:|---:|---:|---:|---:|---:|")
        for path in options.programs:
            measure(path.name, path, command, chosen, options.faults)
        for label, build in BUILDS.items() if not options.programs else ():
            if not shutil.which(build[0]):
                print(f"| {label} | no {build[0]} here |")
                continue
            subprocess.run([*build, "-o", folder / "linked.exe"], check=True, capture_output=True)
            measure(label, folder / "linked.exe", command, chosen, options.faults)


if __name__ == "__main__":
    main()
