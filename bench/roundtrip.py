#!/usr/bin/env python3
"""Compiles the cases in tests/engine/decompile/specimens in many ways, decompiles each, compiles
the result, and compares what it does with what its source does. Prints a line for each failure and
a table, and exits with 1 if any failed. A filter takes names or patterns, with commas between."""

import argparse
import os
import random
import re
import shutil
import sys
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path

from measure import BUILD, fresh_vitrine, print_heading, print_row
from proof.builds import (
    BUILDS,
    COMPILERS,
    CPP_COMPILERS,
    CSMITH_HEADERS,
    LEVELS,
    Build,
    Cache,
    Source,
    cpp_sources,
    own_sources,
)
from proof.obfuscator import STYLES, has_dispatcher, obfuscate
from proof.trials import Outcome, Trial, expected_calls, try_case, vitrine_decompiler


def read_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--program", type=Path, default=BUILD / "vitrine", help="the vitrine to measure")
    add("--compiler", default="*", help=", ".join(COMPILERS))
    add("--level", default="*", help=", ".join(LEVELS))
    add("--case", default="*", help="a case, or a file of cases such as floats")
    add("--csmith", type=int, default=0, metavar="N", help="N of Csmith's programs, not our cases")
    add("--cpp", action="store_true", help="the cases of C++, not those of C")
    add("--obfuscate", metavar="STYLE", help="of the cases first: " + ", ".join(STYLES))
    add("--sample", type=int, metavar="N", help="only N of the trials, chosen at random")
    add("--seed", type=int, default=1, help="of the sample, and of Csmith's first program")
    add("--keep", type=Path, metavar="DIR", help="gets the binary, C and cause of each failure")
    add("--cache", type=Path, default=BUILD / "roundtrip", metavar="DIR", help="safe to delete")
    add("--jobs", type=int, default=os.cpu_count(), metavar="N")
    return parser.parse_args()


def chosen(patterns: str, names: Sequence[str]) -> set[str]:
    found: set[str] = set()
    for pattern in patterns.split(","):
        matches = {name for name in names if fnmatchcase(name, pattern)}
        if not matches:
            sys.exit(f"{pattern!r} matches none of: {', '.join(names)}")
        found |= matches
    return found


def csmith_sources(cache: Cache, seed: int, count: int) -> list[Source]:
    """Those that have only one function, or do not end, are passed over."""
    if not shutil.which("csmith") or not CSMITH_HEADERS.is_dir():
        sys.exit("Csmith is not installed; its Debian packages are csmith and libcsmith-dev")
    sources: list[Source] = []
    while len(sources) < count:
        source = cache.csmith_source(seed)
        functions = set(re.findall(r"\bfunc_\d+", source.text))
        if len(functions) > 1 and expected_calls(cache, source, source.name):
            sources.append(source)
        seed += 1
    return sources


def choose_trials(cache: Cache, arguments: argparse.Namespace) -> list[Trial]:
    compilers = chosen(
        arguments.compiler, [*CPP_COMPILERS, "microsoft"] if arguments.cpp else list(COMPILERS)
    )
    if "mips-clang" in compilers and not shutil.which("qemu-mips"):
        print("Big-endian MIPS is left out: it needs qemu-mips, from Debian's qemu-user.")
        compilers.remove("mips-clang")
    levels = chosen(arguments.level, list(LEVELS))
    count = arguments.csmith
    sources = csmith_sources(cache, arguments.seed, count) if count else own_sources()
    if arguments.cpp:
        sources = cpp_sources()
    if arguments.obfuscate:
        styles = sorted(chosen(arguments.obfuscate, list(STYLES)))
        sources = [obfuscate(cache, source, style) for source in sources for style in styles]
    names = chosen(arguments.case, [name for s in sources for name in {s.name, *s.cases}])
    trials = [
        Trial(source, case, build)
        for build in [
            *BUILDS,
            *(Build("microsoft", level) for level in LEVELS if level != "hardened"),
        ]
        if build.compiler in compilers and build.level in levels
        for source in sources
        for case in source.cases
        if names & {source.name, case}
        if build.compiler != "microsoft" or "#include <" not in source.text
    ]
    if not trials:
        sys.exit("none of these compilers has any of these levels")
    if arguments.sample and 0 < arguments.sample < len(trials):
        places = random.Random(arguments.seed).sample(range(len(trials)), arguments.sample)
        return [trials[place] for place in sorted(places)]
    return trials


def score(outcomes: Sequence[Outcome]) -> str:
    return f"{sum(not each.failure for each in outcomes)}/{len(outcomes)}" if outcomes else ""


def print_table(outcomes: Sequence[Outcome]) -> None:
    levels = [level for level in LEVELS if any(o.trial.build.level == level for o in outcomes)]
    print_heading("behave the same", *levels, "all")
    for compiler in [*COMPILERS, "microsoft"]:
        if row := [each for each in outcomes if each.trial.build.compiler == compiler]:
            cells = ([each for each in row if each.trial.build.level == level] for level in levels)
            print_row(compiler, *map(score, cells), score(row))
    failed = [each for each in outcomes if each.failure]
    print(f"\n{score(outcomes)} behave the same: {1 - len(failed) / len(outcomes):.1%}.")
    for title, counts in (
        ("Failures", Counter(each.failure.split(":")[0] for each in failed)),
        ("Most often", Counter(each.trial.case for each in failed)),
    ):
        if counts:
            print(f"{title}:", ", ".join(f"{name} {n}" for name, n in counts.most_common(8)))


def main() -> None:
    arguments = read_arguments()
    cache = Cache(arguments.cache)
    trials, outcomes = choose_trials(cache, arguments), []
    with fresh_vitrine(arguments.program) as vitrine, ThreadPoolExecutor(arguments.jobs) as pool:
        decompile = vitrine_decompiler(vitrine.program, vitrine.environment)
        for outcome in pool.map(partial(try_case, cache, decompile), trials):
            outcomes.append(outcome)
            if outcome.failure:
                print(outcome, flush=True)
                if arguments.keep:
                    outcome.keep(arguments.keep)
    print()
    print_table(outcomes)
    if arguments.obfuscate:
        kept = [o.trial for o in outcomes if has_dispatcher(o.trial.source, o.trial.case, o.code)]
        print(f"{len(outcomes) - len(kept)}/{len(outcomes)} lose their dispatcher. These keep it:")
        print(*(f"{trial}-{trial.source.name.rsplit('_')[-1]}" for trial in kept))
    sys.exit(any(outcome.failure for outcome in outcomes))


if __name__ == "__main__":
    main()
