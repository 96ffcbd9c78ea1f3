#!/usr/bin/env python3
"""Goes far beyond the stated limits on input, at their defaults, under a cap on memory and time.
It exits with 1 unless vitrine says which limit was reached."""

import gzip
import os
import resource
import socket
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from subprocess import run
from zipfile import ZipFile

from call_latency import port_and_token, started
from measure import Vitrine, argument_parser, fresh_vitrine, print_heading, print_row

MIB, GIB = 1 << 20, 1 << 30
MEMORY_CAP, SECONDS_CAP = 2 * GIB, 10
Case = tuple[str, Callable[[Vitrine], bytes], str]  # What is tried, how, and what must be said.


def command(*arguments: str | Path, given: bytes = b"") -> Callable[[Vitrine], bytes]:
    def attempt(vitrine: Vitrine) -> bytes:
        line, environment = [vitrine.program, *arguments], vitrine.environment
        result = run(line, env=environment, input=given, capture_output=True, timeout=SECONDS_CAP)
        return result.stdout + result.stderr

    return attempt


def request(route: str, header: str, vitrine: Vitrine) -> bytes:
    with started(vitrine, "serve", "--port=0") as server:
        port, token = port_and_token(server)
        lines = [f"POST {route} HTTP/1.1", "Host: localhost", f"Authorization: Bearer {token}"]
        lines += ["Content-Type: application/json", header, "", ""]
        with socket.create_connection(("127.0.0.1", port), SECONDS_CAP) as connection:
            with suppress(ConnectionError):
                connection.sendall("\r\n".join(lines).encode())
            return connection.recv(4096)


def files_in(folder: Path) -> Iterator[Case]:
    (huge := folder / "huge").touch()
    os.truncate(huge, 100 * GIB)
    yield "a file of 100 GiB", command("info", huge), "--max-size"
    yield "an endless device", command("info", "/dev/zero"), "regular file"
    os.mkfifo(pipe := folder / "pipe")
    yield "a pipe that nobody writes", command("info", pipe), "regular file"


def archives_in(folder: Path) -> Iterator[Case]:
    content = Path("/usr/bin/true").read_bytes()
    with gzip.open(bomb := folder / "bomb.gz", "wb", compresslevel=1) as stream:
        stream.write(content)
        for _ in range(2048):
            stream.write(bytes(MIB))
    yield "a member of 2 GiB", command("extract", bomb, "1"), "limit of"
    yield "a triage of it", command("triage", bomb, "--offline"), "limit of"
    with ZipFile(crowd := folder / "crowd.zip", "w") as archive:
        for number in range(300_000):
            archive.writestr(str(number), b"")
    yield "300,000 members", command("extract", crowd), "100000"
    for _ in range(100):
        content = gzip.compress(content)
    (onion := folder / "onion.gz").write_bytes(content)
    yield "archives 100 deep", command("triage", onion, "--offline"), "depth of 3"


def messages() -> Iterator[Case]:
    yield "an MCP line of 256 MiB", command("mcp", given=b" " * 256 * MIB + b"{}\n"), "4 MiB"
    yield "JSON a million deep", command("mcp", given=b"[" * MIB + b"\n"), "64 deep"
    endless = f"Content-Length: {1 << 40}"
    yield "HTTP headers of 16 MiB", partial(request, "/mcp", "A: " + "a" * 16 * MIB), " 400 "
    yield "an HTTP body of 1 TiB", partial(request, "/mcp", endless), " 413 "
    yield "an upload of 1 TiB", partial(request, "/api/files?name=a", endless), " 413 "


def main() -> None:
    program = argument_parser(__doc__).parse_args().program
    holds = True
    with tempfile.TemporaryDirectory() as folder:
        cases = [*files_in(Path(folder)), *archives_in(Path(folder)), *messages()]
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
        print_heading("input", "seconds", "refused")
        for name, attempt, expected in cases:
            with fresh_vitrine(program) as vitrine:
                start = time.perf_counter()
                answer = attempt(vitrine).decode(errors="replace")
                seconds = time.perf_counter() - start
            is_refused = expected in answer
            print_row(name, f"{seconds:.2f}", "yes" if is_refused else f"no: {answer[-600:]!r}")
            holds &= is_refused
    sys.exit(not holds)


if __name__ == "__main__":
    main()
