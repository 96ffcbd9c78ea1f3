"""The programs that are decompiled, and the ways in which they are compiled."""

import fcntl
import hashlib
import re
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

SPECIMENS = Path(__file__).resolve().parents[2] / "tests/engine/decompile/specimens"
CSMITH_HEADERS = Path("/usr/include/csmith")

# Without the definition, mingw links in a printf of its own.
MINGW = ["-D__USE_MINGW_ANSI_STDIO=0"]
COMPILERS = {
    "gcc": ["gcc"],
    "clang": ["clang"],
    "gcc32": ["i686-linux-gnu-gcc"],
    "mingw64": ["x86_64-w64-mingw32-gcc", *MINGW],
    "mingw32": ["i686-w64-mingw32-gcc", *MINGW],
    "aarch64": ["aarch64-linux-gnu-gcc"],
    "aarch64-clang": ["clang", "--target=aarch64-linux-gnu", "-fuse-ld=lld"],
    "thumb": ["arm-linux-gnueabihf-gcc"],
    "arm": ["arm-linux-gnueabihf-gcc", "-marm"],
    "thumb-clang": ["clang", "--target=thumbv7-linux-gnueabihf", "-mfpu=vfpv3-d16", "-fuse-ld=lld"],
    "armel-clang": ["clang", "--target=armv5te-linux-gnueabi", "-fuse-ld=lld"],
    "mipsel": ["mipsel-linux-gnu-gcc"],
    "mipsel-clang": ["clang", "--target=mipsel-linux-gnu"],
    "mips-clang": ["clang", "--target=mips-linux-gnu", "--ld-path=mipsel-linux-gnu-ld"],
}
LEVELS = {
    "O0": ["-O0"],
    "O1": ["-O1"],
    "O2": ["-O2"],
    "O3": ["-O3"],
    "Os": ["-Os"],
    "avx2": ["-O3", "-mavx2"],
    "hardened": ["-O2", "-fstack-protector-strong", "-fstack-clash-protection"],
}
SOURCE_FLAGS = ["-w", "-ffp-contract=off", f"-I{SPECIMENS}", f"-I{CSMITH_HEADERS}"]


@dataclass(frozen=True)
class Source:
    name: str
    text: str
    rounds: int = 300
    is_cpp: bool = False

    @property
    def cases(self) -> list[str]:
        return re.findall(r"^CASE\((\w+)\)", self.text, re.MULTILINE)


@dataclass(frozen=True)
class Build:
    compiler: str
    level: str

    def __str__(self) -> str:
        return f"{self.compiler}-{self.level}"

    @property
    def is_big_endian(self) -> bool:
        return self.compiler == "mips-clang"

    @property
    def exists(self) -> bool:
        if self.compiler.startswith(("aarch64", "arm", "thumb", "mips")):
            return self.level != "avx2"
        return not (self.compiler.startswith("mingw") and self.level == "hardened")


BUILDS = [build for c in COMPILERS for level in LEVELS if (build := Build(c, level)).exists]


# The unit calls this machine's libstdc++, so the sample must have been built for one like it.
CPP_COMPILERS = ("gcc", "clang", "mingw64")
# Without Microsoft's headers. MinGW's import library has the runtime, but for type_info's table.
MICROSOFT = [
    *["clang", "--target=x86_64-pc-windows-msvc", "-ffreestanding", "-nostdlib", "-fuse-ld=lld"],
    "-Wl,/noentry,/force:unresolved,/usr/x86_64-w64-mingw32/lib/libucrtbase.a",
]


def cpp_sources() -> list[Source]:
    paths = sorted(SPECIMENS.glob("*.cpp"))
    sources = (Source(path.stem, path.read_text(), is_cpp=True) for path in paths)
    return [source for source in sources if source.cases]


def own_sources() -> list[Source]:
    sources = (Source(path.stem, path.read_text()) for path in sorted(SPECIMENS.glob("*.c")))
    return [source for source in sources if source.cases]


@cache
def surroundings() -> list[str]:
    """What every cached file depends on, beside its own recipe."""
    paths = [*sorted(SPECIMENS.glob("*.h")), SPECIMENS / "driver.c"]
    return [path.read_text() for path in paths]


class Cache:
    """A folder of files named by their recipes. Threads and processes may share it."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder.absolute()

    def file(self, name: str, recipe: object, make: Callable[[Path], object]) -> Path:
        key = hashlib.sha256(repr((recipe, surroundings())).encode()).hexdigest()[:16]
        path = self.folder / f"{key}-{name}"
        if path.exists():
            return path
        with open(f"{path}.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not path.exists():
                with tempfile.TemporaryDirectory(dir=self.folder) as scratch:
                    make(Path(scratch, name))
                    Path(scratch, name).rename(path)
            Path(lock.name).unlink(missing_ok=True)
        return path

    def compiled(self, name: str, text: str, command: Sequence[str], is_cpp: bool = False) -> Path:
        def make(output: Path) -> None:
            language = ["-std=c++17", "-xc++"] if is_cpp else ["-xc"]
            libraries = ["-lstdc++", "-shared-libgcc", "-lm"] if is_cpp else ["-lm"]
            libraries = [] if "-nostdlib" in command else libraries
            whole = [*command, *SOURCE_FLAGS, *language, "-", *libraries, "-o", str(output)]
            subprocess.run(whole, input=text, text=True, check=True)

        return self.file(name, (text, command), make)

    def library(self, source: Source, build: Build) -> Path:
        """Stripped, so that only the cases have names."""
        if build.compiler == "microsoft":
            command = [*MICROSOFT, *LEVELS[build.level], "-shared"]
            return self.compiled(f"{source.name}-{build}.dll", source.text, command, True)
        suffix = "dll" if build.compiler.startswith("mingw") else "so"
        command = [*COMPILERS[build.compiler], *LEVELS[build.level], "-shared", "-fPIC", "-s"]
        return self.compiled(f"{source.name}-{build}.{suffix}", source.text, command, source.is_cpp)

    def csmith_source(self, seed: int) -> Source:
        """It takes no input and changes its globals, so it is called once."""
        # What is read through another member of a union depends on the target's layout.
        command = f"csmith --seed {seed} --concise --no-argc --no-unions --max-funcs 4".split()

        def make(output: Path) -> None:
            with output.open("w") as file:  # Csmith leaves a file where it runs.
                subprocess.run(command, stdout=file, cwd=output.parent, check=True)

        name = f"csmith_{seed}"
        text = self.file(f"{name}.c", command, make).read_text()
        text = re.sub(r"^int main ?\(void\)", f"CASE({name})", text, flags=re.MULTILINE)
        text = re.sub(r".*if \(print_hash_value\) printf.*\n", "", text)
        # A `long` has 32 bits on some targets and 64 on others, so no constant may be one.
        return Source(name, re.sub(r"\b((?:0x[0-9A-F]+|\d+)U?)L\b", r"\1", text), rounds=1)
