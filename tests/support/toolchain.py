"""Compiles the project's own specimens for each processor and system."""

import hashlib
import subprocess
from pathlib import Path

BARE = ["-nostdlib", "-fuse-ld=lld", "-Wno-unused-command-line-argument"]

COMPILERS = {
    "elf-x86_64": ["gcc"],
    "elf-x86_64-clang": ["clang"],
    "elf-x86": ["i686-linux-gnu-gcc"],
    "elf-x86-clang": ["clang", "--target=i686-linux-gnu", "-fuse-ld=lld"],
    "elf-aarch64": ["aarch64-linux-gnu-gcc"],
    "elf-aarch64-clang": ["clang", "--target=aarch64-linux-gnu", "-fuse-ld=lld"],
    "pe-x86_64": ["x86_64-w64-mingw32-gcc"],
    "pe-x86": ["i686-w64-mingw32-gcc"],
    # These have no headers and no C library, since their systems' SDKs are not at hand.
    "pe-x86_64-msvc": ["clang", "--target=x86_64-pc-windows-msvc", *BARE],
    "pe-x86-msvc": ["clang", "--target=i686-pc-windows-msvc", *BARE],
    "pe-aarch64-msvc": ["clang", "--target=aarch64-pc-windows-msvc", *BARE],
    "macho-x86_64": ["clang", "--target=x86_64-apple-macos11", *BARE],
    "macho-aarch64": ["clang", "--target=arm64-apple-macos11", *BARE],
    "elf-arm": ["clang", "--target=armv7-linux-gnueabihf", *BARE],
    "elf-mips": ["clang", "--target=mips-linux-gnu", *BARE],
}


class Toolchain:
    def __init__(self, folder):
        self.folder = folder

    def build(self, source, target="elf-x86_64", *flags):
        """The path of the program. `source` is a Path, or C as text. Equal builds are made once."""
        key = hashlib.sha256(repr((source, target, flags)).encode()).hexdigest()[:10]
        stem = source.stem if isinstance(source, Path) else "specimen"
        output = self.folder / f"{stem}-{key}{'.exe' if target.startswith('pe') else ''}"
        if not output.exists():
            if not isinstance(source, Path):
                text, source = source, self.folder / f"{key}.c"
                source.write_text(text)
            subprocess.run([*COMPILERS[target], source, *flags, "-o", output], check=True)
        return output
