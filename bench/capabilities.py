#!/usr/bin/env python3
"""Matches capa's rules with vitrine and with capa, and compares the matches and the time."""

import json
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from typing import Any

from measure import argument_parser, fresh_vitrine, print_heading, print_row, programs_in

# From a rule and the function that it matches in (0 for the whole file), to the addresses cited.
Matches = dict[tuple[str, int], set[int]]


def ask_capa(command: list[str], path: Path, kept: Path | None) -> tuple[Any, float]:
    record = kept / f"{path.name}.json" if kept else None
    if record and record.exists():
        answer = json.loads(record.read_text())
        return answer["report"], answer["seconds"]
    start = time.perf_counter()
    done = subprocess.run([*command, path], capture_output=True)
    report, seconds = json.loads(done.stdout or "null"), time.perf_counter() - start
    if record:
        record.write_text(json.dumps({"report": report, "seconds": seconds}))
    return report, seconds


def cited_by(result: Any) -> set[int]:
    if not result["success"]:
        return set()
    own = {place["value"] for place in result["locations"] if place["type"] == "absolute"}
    return own.union(*map(cited_by, result["children"]))


def unshared(one: Matches, other: Matches) -> set[tuple[str, int]]:
    """The tools may give the same instructions to different functions, as after a tail call."""
    cited = {(name, address) for (name, _), addresses in other.items() for address in addresses}
    return {
        match
        for match, addresses in one.items()
        if match not in other and not any((match[0], address) in cited for address in addresses)
    }


def matches_of_ours(listed: Any, addresses: dict[str, int], shift: int) -> Matches:
    matches: Matches = {}
    for rule in (rule for rule in listed if "source" in rule):
        for function in rule.get("functions", [None]):
            start = int(function, 16) if function else None
            matches[rule["name"], 0 if start is None else start + shift] = {
                int(evidence["addr"], 16) + shift
                for evidence in rule["evidence"]
                if function and addresses.get(evidence.get("function")) == start
            }
    return matches


def matches_of_capa(report: Any) -> tuple[Matches, set[int]]:
    """Also the functions that capa looked at."""
    analysis = report["meta"]["analysis"]
    owners = {
        block["address"]["value"]: function["address"]["value"]
        for function in analysis["layout"]["functions"]
        for block in function["matched_basic_blocks"]
    }
    functions = {f["address"]["value"] for f in analysis["feature_counts"]["functions"]}
    matches: Matches = {}
    for name, rule in report["rules"].items():
        if rule["meta"]["lib"] or rule["meta"]["is_subscope_rule"]:
            continue
        for place, result in rule["matches"]:
            address = place.get("value") or 0
            if address and address not in functions:
                address = owners.get(address) or max(f for f in functions if f <= address)
            matches.setdefault((name, address), set()).update(cited_by(result))
    return matches, functions


def main() -> None:
    parser = argument_parser(__doc__, "x86 and x86-64 programs, or folders of them")
    parser.add_argument("--capa", required=True, help="capa, from `pip install flare-capa`")
    parser.add_argument("--rules", required=True, help="a copy of mandiant/capa-rules")
    parser.add_argument("--signatures", required=True, help="capa's folder of FLIRT signatures")
    parser.add_argument("--keep", type=Path, help="a folder that keeps capa's answers and times")
    parser.add_argument("--differences", action="store_true", help="list each, for reading")
    options = parser.parse_args()
    command = [options.capa, "-q", "-j", "-r", options.rules, "-s", options.signatures]
    total: Counter[str] = Counter()
    print_heading("file", "capa's", "found", "ours", "confirmed", "unseen", "capa s", "vitrine s")
    for path in programs_in(options.paths):
        report, their_seconds = ask_capa(command, path, options.keep)
        if not report:
            print(f"capa gives no answer for {path.name}", file=sys.stderr)
            continue
        theirs, seen = matches_of_capa(report)
        question = ["capabilities", str(path), "--rules", options.rules, "--all", "--limit", "0"]
        with fresh_vitrine(options.program) as vitrine:
            our_seconds = vitrine.time(*question).seconds
            listed = vitrine.ask(*question)["capabilities"]
            # capa knows fewer runtimes, and reports what the others do.
            with_runtime = vitrine.ask(*question, "--runtime")["capabilities"]
            # capa loads a program that can load anywhere at a base of its own.
            base = report["meta"]["analysis"]["base_address"]["value"]
            shift = base if int(vitrine.ask("info", path).get("entry", "0"), 16) < base else 0
            functions = vitrine.ask("functions", path, "--limit", "0")["functions"]
        starts = {f["name"]: int(f["addr"], 16) for f in functions}
        ours = matches_of_ours(listed, starts, shift)
        missed = unshared(theirs, matches_of_ours(with_runtime, starts, shift))
        extra = unshared(ours, theirs)
        unseen = {match for match in extra if match[1] and match[1] not in seen}
        counts = [len(theirs), len(theirs) - len(missed), len(ours), len(ours) - len(extra)]
        counts.append(len(unseen))
        labels = ("theirs", "found", "ours", "confirmed", "unseen")
        total.update(dict(zip(labels, counts, strict=True)))
        total.update(their_ms=round(1000 * their_seconds), our_ms=round(1000 * our_seconds))
        print_row(path.name, *map(str, counts), f"{their_seconds:.1f}", f"{our_seconds:.2f}")
        for label, some in (("capa", missed), ("ours", extra - unseen), ("unseen", unseen)):
            for name, function in sorted(some) if options.differences else ():
                print(f"  only {label}: {name} at {max(function - shift, 0):#x}")
    print(
        f"\nFound {total['found'] / total['theirs']:.1%} of capa's matches. capa confirms "
        f"{total['confirmed'] / total['ours']:.1%} of ours, and "
        f"{total['confirmed'] / (total['ours'] - total['unseen']):.1%} of those in functions "
        f"that it looked at. {total['their_ms'] / total['our_ms']:.0f} times faster."
    )


if __name__ == "__main__":
    main()
