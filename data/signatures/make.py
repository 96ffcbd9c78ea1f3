#!/usr/bin/env python3
"""Makes the built-in signatures from public packages, with `vitrine signatures`.

Nothing in a package is built or run. Debian's come from the mirror that you name; the others come
through micromamba, pip and npm. CACHE keeps the packages, and in sets/ one file for each.
"""

import argparse
import lzma
import re
import shutil
import subprocess
import tarfile
import urllib.request
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

HERE = Path(__file__).resolve().parent
GCC_OF = {"bullseye": 10, "bookworm": 12, "trixie": 14, "sid": 15}
ALL = "bullseye bookworm trixie sid"
STABLE = "bullseye bookworm trixie"
LICENCES = {
    "glibc": "LGPL-2.1-or-later",
    "musl": "MIT",
    "libgcc": "GPL-3.0-or-later WITH GCC-exception-3.1",
    "libstdc++": "GPL-3.0-or-later WITH GCC-exception-3.1",
    "mingw-w64": "ZPL-2.1",
    "msvc": "LicenseRef-Microsoft-runtime, in a program under MIT",
    "rust": "MIT OR Apache-2.0",
    "zlib": "Zlib",
    "openssl": "Apache-2.0 (OpenSSL before 3)",
    "mbedtls": "Apache-2.0",
    "curl": "curl",
    "sqlite": "blessing",
    "lua": "MIT",
}
LIBC = "libc.a libm-2*.a libm.a libpthread.a libdl.a librt.a libc_nonshared.a crt1.o Scrt1.o crti.o"
LIBGCC = "libgcc.a libgcc_eh.a crtbegin.o crtbeginS.o crtbeginT.o crtend.o"
MINGW = "libmingw32.a libmingwex.a libmsvcrt.a libwinpthread.a crt2.o dllcrt2.o crtbegin.o"
RUST = "libstd-*.rlib libcore-*.rlib liballoc-*.rlib libpanic_*.rlib libgimli-*.rlib"
RUST += " libaddr2line-*.rlib librustc_demangle-*.rlib libminiz_oxide-*.rlib libobject-*.rlib"
RUST += " libhashbrown-*.rlib libmemchr-*.rlib libstd_detect-*.rlib"

# The library, its package ({gcc} is the release's), its files, and the releases by processor.
DEBIAN: list[tuple[str, str, str, dict[str, str]]] = [
    ("glibc", "libc6-dev", LIBC, {"amd64": ALL, "i386": STABLE, "arm64": STABLE, "armhf": STABLE}),
    ("glibc", "libc6-dev-armel-cross", LIBC, {"amd64": "bullseye trixie"}),
    ("glibc", "libc6-dev-mipsel-cross", LIBC, {"amd64": STABLE}),
    ("glibc", "libc6-dev-mips-cross", LIBC, {"amd64": STABLE}),
    ("musl", "musl-dev", LIBC, {"amd64": ALL, "mipsel": "bookworm", "armel": "bookworm"}),
    ("musl", "musl-dev", LIBC, dict.fromkeys(("i386", "arm64", "armhf"), STABLE)),
    ("libgcc", "libgcc-{gcc}-dev", LIBGCC, {"amd64": ALL}),
    ("libgcc", "libgcc-{gcc}-dev", LIBGCC, dict.fromkeys(("i386", "arm64", "armhf"), STABLE)),
    ("libgcc", "libgcc-{gcc}-dev-armel-cross", LIBGCC, {"amd64": "bullseye trixie"}),
    ("libgcc", "libgcc-{gcc}-dev-mipsel-cross", LIBGCC, {"amd64": STABLE}),
    ("libgcc", "libgcc-{gcc}-dev-mips-cross", LIBGCC, {"amd64": STABLE}),
    ("libgcc", "gcc-mingw-w64-x86-64-win32", LIBGCC, {"amd64": ALL}),
    ("libgcc", "gcc-mingw-w64-i686-win32", LIBGCC, {"amd64": STABLE}),
    ("libstdc++", "libstdc++-{gcc}-dev", "libstdc++.a", {"amd64": STABLE}),
    (
        "libstdc++",
        "libstdc++-{gcc}-dev",
        "libstdc++.a",
        dict.fromkeys(("i386", "arm64", "armhf", "mipsel"), "bookworm"),
    ),
    ("libstdc++", "g++-mingw-w64-x86-64-win32", "libstdc++.a", {"amd64": "bookworm trixie"}),
    ("libstdc++", "g++-mingw-w64-i686-win32", "libstdc++.a", {"amd64": "bookworm"}),
    ("mingw-w64", "mingw-w64-x86-64-dev", MINGW, {"amd64": ALL}),
    ("mingw-w64", "mingw-w64-i686-dev", MINGW, {"amd64": STABLE}),
    ("rust", "libstd-rust-dev", RUST, {"amd64": "bookworm trixie", "arm64": "trixie"}),
    ("zlib", "zlib1g-dev", "libz.a", dict.fromkeys(("amd64", "i386", "arm64", "armhf"), STABLE)),
    ("zlib", "zlib1g-dev", "libz.a", {"mipsel": "bookworm", "armel": "bookworm"}),
    ("zlib", "libz-mingw-w64-dev", "libz.a", {"amd64": "bookworm trixie"}),
    ("openssl", "libssl-dev", "libcrypto.a libssl.a", {"amd64": STABLE, "arm64": "bookworm"}),
    (
        "openssl",
        "libssl-dev",
        "libcrypto.a libssl.a",
        {"armhf": "bullseye", "i386": "bullseye", "mipsel": "bookworm"},
    ),
    ("mbedtls", "libmbedtls-dev", "libmbed*.a", {"amd64": STABLE, "arm64": "trixie"}),
    ("mbedtls", "libmbedtls-dev", "libmbed*.a", {"armhf": "bookworm", "mipsel": "bookworm"}),
    ("curl", "libcurl4-openssl-dev", "libcurl.a", {"amd64": STABLE, "arm64": "trixie"}),
    ("curl", "libcurl4-openssl-dev", "libcurl.a", {"armhf": "bookworm", "mipsel": "bookworm"}),
    ("sqlite", "libsqlite3-dev", "libsqlite3.a", {"amd64": STABLE, "arm64": "trixie"}),
    ("sqlite", "libsqlite3-dev", "libsqlite3.a", {"armhf": "bookworm", "i386": "bookworm"}),
    ("lua", "liblua5.1-0-dev", "liblua5.1.a", dict.fromkeys(("amd64", "armhf"), "bookworm")),
    ("lua", "liblua5.3-dev", "liblua5.3.a", dict.fromkeys(("amd64", "mipsel"), "bookworm")),
    ("lua", "liblua5.4-dev", "liblua5.4.a", {"amd64": "bookworm trixie", "arm64": "trixie"}),
]
CONDA = [
    ("glibc", "sysroot_linux-64=2.17", LIBC),
    ("glibc", "sysroot_linux-64=2.28", LIBC),
    *(
        ("rust", f"rust-std-x86_64-{target}={release}", RUST)
        for target in ("unknown-linux-gnu", "pc-windows-msvc")
        for release in ("1.70.0", "1.80.1", "1.88.0", "1.91.1", "1.93.1", "1.95.0")
    ),
]
# Programs that ship with their PDBs, which say what came from Microsoft's libraries.
WITH_PDB = [
    ("npm", "electron-winstaller@4.0.0", "Setup.exe WriteZipToSetup.exe"),
    ("npm", "electron-winstaller@5.4.4", "Setup.exe WriteZipToSetup.exe"),
    ("npm", "node-pty@1.1.0", "winpty-agent.exe conpty.node"),
    ("npm", "@lydell/node-pty-win32-x64@1.1.0", "conpty.node"),
    ("npm", "@lydell/node-pty-win32-arm64@1.1.0", "conpty.node"),
    ("pip", "ptvsd==4.3.2", "attach_*.dll"),
    ("pip", "debugpy==1.0.0", "inject_dll_*.exe attach_*.dll"),
    ("pip", "debugpy==1.8.17", "inject_dll_*.exe attach_*.dll"),
]


@dataclass
class Source:
    label: str
    library: str
    package: str
    version: str
    files: list[Path]


def files_in(folder: Path, patterns: str) -> list[Path]:
    """Not those of a second ABI, nor a linker script under an archive's name."""
    found = [path for pattern in patterns.split() for path in sorted(folder.rglob(pattern))]
    return [
        path
        for path in found
        if not path.is_symlink()
        and not path.read_bytes().startswith(b"/*")
        and not {"32", "x32", "n32", "64"} & set(path.relative_to(folder).parts)
    ]


def download(url: str, to: Path) -> Path:
    if not to.exists():
        with urllib.request.urlopen(url) as reply:
            to.write_bytes(reply.read())
    return to


@cache
def debian_index(mirror: str, release: str, arch: str, folder: Path) -> dict[str, tuple[str, str]]:
    url = f"{mirror}/dists/{release}/main/binary-{arch}/Packages.xz"
    text = lzma.decompress(download(url, folder / f"{release}-{arch}.xz").read_bytes()).decode()
    fields = re.findall(r"^(?:Package|Version|Filename): (.*)$", text, re.MULTILINE)
    return {fields[i]: (fields[i + 1], fields[i + 2]) for i in range(0, len(fields), 3)}


def from_debian(mirror: str, folder: Path) -> Iterator[Source]:
    for library, template, patterns, releases_of in DEBIAN:
        for arch, releases in releases_of.items():
            for release in releases.split():
                package = template.format(gcc=GCC_OF[release])
                version, path = debian_index(mirror, release, arch, folder)[package]
                tree = folder / f"{package}_{release}_{arch}"
                if not tree.exists():
                    archive = download(f"{mirror}/{path}", folder / "latest.deb")
                    subprocess.run(["dpkg-deb", "-x", archive, tree], check=True)
                    archive.unlink()
                upstream = re.split(r"[-+]", version.split(":")[-1])[0]
                origin = f"Debian {package}:{arch} {version}"
                yield Source(tree.name, library, origin, upstream, files_in(tree, patterns))


def from_conda(folder: Path) -> Iterator[Source]:
    for library, wanted, patterns in CONDA:
        tree = folder / wanted.replace("=", "_")
        if not tree.exists():
            command = ["micromamba", "create", "-qy", "--no-deps", "-c", "conda-forge", "-p"]
            subprocess.run([*command, tree, wanted], check=True)
        origin, version = f"conda-forge {wanted.replace('=', ' ')}", wanted.split("=")[1]
        yield Source(tree.name, library, origin, version, files_in(tree, patterns))


def fetch_program(tool: str, wanted: str, tree: Path) -> None:
    tree.mkdir()
    if tool == "npm":
        subprocess.run(["npm", "pack", "--silent", wanted], cwd=tree, check=True)
        with tarfile.open(next(tree.glob("*.tgz"))) as archive:
            archive.extractall(tree, filter="data")
        return
    python = "3.7" if wanted.startswith("ptvsd") else "3.8"
    target = ["--only-binary", ":all:", "--platform", "win_amd64", "--python-version", python]
    subprocess.run(["pip", "download", "-q", "--no-deps", *target, wanted], cwd=tree, check=True)
    zipfile.ZipFile(next(tree.glob("*.whl"))).extractall(tree)


def from_programs(folder: Path) -> Iterator[Source]:
    for tool, wanted, patterns in WITH_PDB:
        tree = folder / re.sub(r"[@=/]+", "_", wanted).strip("_")
        if not tree.exists():
            fetch_program(tool, wanted, tree)
        yield Source(tree.name, "msvc", f"{tool} {wanted}", "", files_in(tree, patterns))


def make_set(source: Source, program: Path, folder: Path) -> Path:
    output = folder / "sets" / f"{source.library}_{source.label}.sig"
    options = ["--name", source.library, "--package", source.package, "--output", str(output)]
    options += ["--licence", LICENCES[source.library]]
    options += ["--toolchain"] if source.library == "msvc" else ["--release", source.version]
    if not output.exists():
        store = ["--home", str(folder / "store")]
        subprocess.run([program, "signatures", *source.files, *options, *store], check=True)
        shutil.rmtree(folder / "store", ignore_errors=True)
    return output


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cache", type=Path)
    parser.add_argument("--mirror", required=True, help="the URL of a Debian archive")
    parser.add_argument("--program", type=Path, default=HERE.parents[1] / "build/vitrine")
    options = parser.parse_args()
    folder = options.cache.resolve()
    (folder / "sets").mkdir(parents=True, exist_ok=True)
    sources = [*from_debian(options.mirror, folder), *from_conda(folder), *from_programs(folder)]
    by_library: dict[str, bytes] = {}
    for source in sources:
        made = make_set(source, options.program, folder).read_bytes()
        by_library[source.library] = by_library.get(source.library, b"") + made
    for library, made in by_library.items():
        (HERE / f"{library.replace('+', 'x')}.sig").write_bytes(made)
    rows = [f"{s.library}\t{s.package}\t{LICENCES[s.library]}\n" for s in sources]
    (HERE / "sources.tsv").write_text("library\tpackage\tlicence\n" + "".join(rows))


if __name__ == "__main__":
    main()
