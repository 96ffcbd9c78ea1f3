#!/usr/bin/env python3
"""Starts llama.cpp's server on loopback, lets its model triage each file, and prints what the model
did. Exits with 1 unless every loop ends in a report."""

import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from measure import BUILD, argument_parser, fresh_vitrine, programs_in


@contextmanager
def llama_server(program: Path, model: Path, context: int) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    options = ["--host", "127.0.0.1", "--port", str(port), "--ctx-size", str(context)]
    options += ["--threads", "1"]  # More only spin on a machine whose cores are shared.
    command: list[str | Path] = [program, "--model", model, "--jinja", "--parallel", "1", *options]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            # Once it listens, vitrine waits for the model to load.
            while server.poll() is None:
                with socket.socket() as attempt:
                    if attempt.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


def describe(report: Any, seconds: float) -> None:
    investigator, own = report["investigator"], report.get("disagreement", report)
    print(f"{report['name']}: {report['verdict']}, in {seconds:.0f} s; {investigator}")
    if "failure" in investigator:
        return
    print(f"  the model: {own['verdict']} ({own['confidence']}), {own['summary']!r}")
    print(f"  overruled: {own.get('reason', 'no')}")
    held = sum(bool(behavior.get("by_model")) for behavior in report["behaviors"])
    print(f"  its behaviours: {held} with evidence, {len(report.get('unsupported', []))} without")
    added = [
        indicator["grounded"] for indicator in report["indicators"] if indicator.get("by_model")
    ]
    print(f"  its new indicators: {sum(added)} grounded, {len(added) - sum(added)} not")


def main() -> None:
    parser = argument_parser(__doc__, "default: examples/hidden_url.c, compiled")
    parser.add_argument("--server", type=Path, default="llama-server")
    parser.add_argument("--gguf", type=Path, required=True)
    parser.add_argument(
        "--context", type=int, default=8192, help="the server's; vitrine is not told"
    )
    arguments = parser.parse_args()
    server = llama_server(arguments.server, arguments.gguf, arguments.context)
    with (
        tempfile.TemporaryDirectory() as folder,
        fresh_vitrine(arguments.program) as vitrine,
        server as url,
    ):
        example = Path(folder) / "hidden_url"
        subprocess.run(
            ["gcc", "-O1", "-s", BUILD.parent / "examples/hidden_url.c", "-o", example], check=True
        )
        failures = 0
        for path in programs_in(arguments.paths or [example]):
            start = time.perf_counter()
            report = vitrine.ask("triage", path, "--llm", url, "--model", arguments.gguf.stem)
            describe(report, time.perf_counter() - start)
            failures += "failure" in report["investigator"]
    sys.exit(failures > 0)


if __name__ == "__main__":
    main()
