#!/usr/bin/env python3
"""Packs programs with each of UPX's methods, wipes its marks, and times their interpretation."""

import subprocess
import tempfile
from pathlib import Path

from measure import argument_parser, fresh_vitrine, print_heading, print_row

METHODS = ("--nrv2b", "--nrv2d", "--nrv2e", "--lzma")


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="harmless programs")
    parser.add_argument("--upx", default="upx")
    options = parser.parse_args()
    print_heading("program", "MB", "method", "member", "seconds")
    for path, method in ((path, method) for path in options.files for method in METHODS):
        with tempfile.TemporaryDirectory() as folder, fresh_vitrine(options.program) as vitrine:
            packed = Path(folder) / "packed"
            command = [options.upx, "-qq", method, path, "-o", packed]
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
            packed.write_bytes(packed.read_bytes().replace(b"UPX!", b"none"))
            seconds = vitrine.time("extract", packed).seconds
            first = vitrine.ask("extract", packed)["members"][0]
        size = f"{path.stat().st_size / 1e6:.1f}"
        print_row(path.name, size, method, first["kind"], f"{seconds:.2f}")


if __name__ == "__main__":
    main()
