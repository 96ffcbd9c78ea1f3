#!/usr/bin/env python3
"""Makes the self-contained build, as a tarball, a Python wheel and an MCP bundle.

packaging/portable.py BUILD_FOLDER OUTPUT_FOLDER

bin/vitrine                   the launcher
lib/vitrine/loader            glibc's loader, with every library beside it
lib/vitrine/vitrine{,-worker} the launcher again, since programs look beside the loader
lib/vitrine/programs/         the programs themselves
"""

import base64
import hashlib
import json
import platform
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path

PROGRAMS = ["vitrine", "vitrine-worker"]
SUMMARY = "Parses, decompiles and triages a binary without running it"
# Their default, 9, takes several times as long and saves a hundredth.
COMPRESSION = 3


def output(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True)


def libraries_of(path: Path) -> dict[str, Path]:
    """By the name that it is looked for under."""
    listed = output("ldd", path)
    found = {name: Path(place) for name, place in re.findall(r"(\S+) => (/\S+)", listed)}
    loader = re.search(r"^\s*(/\S+) \(", listed, re.M)
    return found | ({"loader": Path(loader[1])} if loader else {})


def add_notices(libraries: list[Path], folder: Path) -> None:
    """With each package's version, which says what source the library was built from."""
    patterns = [f"*/{library.resolve().name}" for library in libraries]
    owners = {
        line.split(": ")[0] for line in output("dpkg-query", "--search", *patterns).splitlines()
    }
    native = output("dpkg", "--print-architecture").strip()
    packages = sorted(owner for owner in owners if owner.endswith(f":{native}"))
    for package in (each.split(":")[0] for each in packages):
        shutil.copy(f"/usr/share/doc/{package}/copyright", folder / package)
    sources = output(
        "dpkg-query", "--show", "--showformat=${source:Package} ${source:Version}\n", *packages
    )
    (folder / "debian-sources").write_text("".join(sorted(set(sources.splitlines(True)))))
    shutil.copytree("/usr/share/common-licenses", folder / "common-licenses")


def lay_out(build: Path, root: Path) -> None:
    output("cmake", "--install", build, "--prefix", root, "--strip")
    home = root / "lib/vitrine"
    (home / "programs").mkdir(parents=True)
    # It is loaded when first needed, so no program lists it.
    curl = Path(output("cc", "-print-file-name=libcurl.so.4").strip())
    libraries = {curl.name: curl} | libraries_of(curl)
    for name in PROGRAMS:
        libraries |= libraries_of((root / "bin" / name).rename(home / "programs" / name))
        shutil.copy(build / "launcher", home / name)
    # And this one when a thread is cancelled.
    libraries["libgcc_s.so.1"] = Path(output("cc", "-print-file-name=libgcc_s.so.1").strip())
    shutil.copy(build / "launcher", root / "bin/vitrine")
    for name, path in libraries.items():
        shutil.copy(path, home / name)
    add_notices(list(libraries.values()), root / "share/doc/vitrine/notices")


def files_in(root: Path) -> dict[str, Path]:
    return {str(path.relative_to(root)): path for path in sorted(root.rglob("*")) if path.is_file()}


def write_zip(path: Path, files: dict[str, Path], texts: dict[str, str]) -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=COMPRESSION) as archive:
        for name, source in files.items():
            archive.write(source, name)
        for name, text in texts.items():
            archive.writestr(name, text)


def write_wheel(root: Path, version: str, folder: Path) -> None:
    name, machine = f"vitrine-{version}", platform.machine()
    platforms = [f"manylinux_2_17_{machine}", f"musllinux_1_1_{machine}"]
    files = {
        f"{name}.data/{re.sub('^data/bin/', 'scripts/', f'data/{place}')}": path
        for place, path in files_in(root).items()
    }
    about = f"Name: vitrine\nVersion: {version}\nSummary: {SUMMARY}\nLicense: MIT\n"
    tags = "".join(f"Tag: py3-none-{each}\n" for each in platforms)
    texts = {
        f"{name}.dist-info/METADATA": f"Metadata-Version: 2.1\n{about}",
        f"{name}.dist-info/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: false\n{tags}",
    }
    contents = {place: path.read_bytes() for place, path in files.items()}
    contents |= {place: text.encode() for place, text in texts.items()}
    record = ""
    for place, data in contents.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
        record += f"{place},sha256={digest},{len(data)}\n"
    texts[f"{name}.dist-info/RECORD"] = f"{record}{name}.dist-info/RECORD,,\n"
    write_zip(folder / f"{name}-py3-none-{'.'.join(platforms)}.whl", files, texts)


def write_bundle(root: Path, version: str, path: Path) -> None:
    manifest = {
        "manifest_version": "0.3",
        "name": "vitrine",
        "version": version,
        "description": SUMMARY,
        "author": {"name": "The vitrine project"},
        "license": "MIT",
        "server": {
            "type": "binary",
            "entry_point": "bin/vitrine",
            "mcp_config": {
                "command": "${__dirname}/bin/vitrine",
                "args": ["mcp", "--restrict-path", "${user_config.samples}"],
            },
        },
        "user_config": {
            "samples": {
                "type": "directory",
                "title": "Folder of samples",
                "description": "The assistant can open only the files under it.",
                "required": True,
            }
        },
        "tools_generated": True,
        "compatibility": {"platforms": ["linux"]},
    }
    write_zip(path, files_in(root), {"manifest.json": json.dumps(manifest, indent=2)})


def without_owner(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid = member.gid = 0
    member.uname = member.gname = ""
    return member


def main(build: Path, folder: Path) -> None:
    version = output(build / "vitrine", "--version").split()[1]
    name = f"vitrine-{version}-linux-{platform.machine()}"
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch) / name
        lay_out(build, root)
        with tarfile.open(folder / f"{name}.tar.gz", "w:gz", compresslevel=COMPRESSION) as archive:
            archive.add(root, name, filter=without_owner)
        write_wheel(root, version, folder)
        write_bundle(root, version, folder / f"{name}.mcpb")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]))
