"""Bundles that their makers' own tools build from harmless scripts. None is run."""

import io
import json
import os
import random
import shutil
import struct
import subprocess
import sys
import zipfile

import pytest

from support import BUILD, ROOT

TOOLS = ROOT / "node_modules/.bin"
URL = "https://bundled.example.invalid/feed"
SCRIPT = f'const feed="{URL}";console.log(feed);\n'
NOTE = b"a note that travels with the program\n"
NOISE = random.Random(8).randbytes(70_000)
FUSE = "NODE_SEA_FUSE_fce680ab2cc467b6e072b8b5df1996b2"

only_unsanitized = pytest.mark.skipif(
    "sanitize" in BUILD.name, reason="a runtime of 100 MB takes too long under the sanitizers"
)

# Leaving out the large libraries saves ten seconds, and changes nothing in the format.
PYINSTALLER_SPEC = """
a = Analysis(["main.py"], datas=[("note.txt", "assets")], excludes=%r)
small = [binary for binary in a.binaries if binary[0].startswith("libz")]
EXE(PYZ(a.pure), a.scripts, small, a.datas, name="app")
"""
HEAVY_MODULES = ["_strptime", "argparse", "dis", "inspect", "logging", "pdb", "pickle", "unittest"]


def made_in_folder(toolchain, name, files, make):
    """The folder, after `make` has run there on those files."""

    def fill(folder):
        for path, content in files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(content.encode() if isinstance(content, str) else content)
        environment = os.environ | {"PYINSTALLER_CONFIG_DIR": str(folder)}
        make(lambda *words: subprocess.run(words, check=True, cwd=folder, env=environment), folder)

    return toolchain.once(name, fill)


def pyinstaller_program(toolchain):
    files = {
        "main.py": f"import helper, shop.cart\ndef go():\n  return lambda: {URL!r}\nprint(2.5, go)",
        "helper.py": "ANSWER = 'from the helper'",
        "shop/__init__.py": "",
        "shop/cart.py": "ITEMS = ['tea', 'rice']",
        "note.txt": NOTE,
        "app.spec": PYINSTALLER_SPEC % HEAVY_MODULES,
    }
    command = sys.executable, "-m", "PyInstaller", "--log-level=ERROR", "app.spec"
    return made_in_folder(toolchain, "frozen", files, lambda run, _: run(*command)) / "dist/app"


ASAR_FILES = {
    "package.json": b'{"main": "./src/start"}',
    "lib/util.js": b"exports.one = 1;",
    "node_modules/pad/index.js": b"exports.two = 2;",
    "src/start.js": SCRIPT.encode(),
    "pictures/caf\u00e9.bin": NOISE[:300],
    "native.node": b"kept outside",
}


def asar_archive(toolchain):
    files = {f"app/{name}": content for name, content in ASAR_FILES.items()}
    command = TOOLS / "asar", "pack", "app", "app.asar", "--unpack", "*.node"
    return made_in_folder(toolchain, "electron", files, lambda run, _: run(*command)) / "app.asar"


def bun_program(toolchain):
    files = {"main.js": 'import n from "./note.txt" with {type: "file"};console.log(n);' + SCRIPT}
    bun = ROOT / "node_modules/@oven/bun-linux-x64-baseline/bin/bun"
    command = bun, "build", "--compile", "main.js", "--outfile", "app"
    files["note.txt"] = NOTE
    return made_in_folder(toolchain, "bun", files, lambda run, _: run(*command)) / "app"


def node_program(toolchain, host):
    """Node's blob, which postject has put into `host`."""
    version = subprocess.check_output(["node", "--version"], text=True)
    if tuple(map(int, version[1:].split(".")[:2])) < (20, 12):
        pytest.skip("single executables have assets from Node 20.12 on")
    settings = {"main": "main.js", "output": "blob", "useCodeCache": True}
    settings["assets"] = {"note.txt": "note.txt"}
    files = {"main.js": SCRIPT, "note.txt": NOTE, "sea.json": json.dumps(settings)}

    def make(run, folder):
        run("node", "--experimental-sea-config", "sea.json")
        shutil.copy(host, folder / "app")
        run(TOOLS / "postject", "app", "NODE_SEA_BLOB", "blob", "--sentinel-fuse", FUSE)

    return made_in_folder(toolchain, f"sea-{host.name}", files, make) / "app"


def small_node_program(toolchain, target="elf-x86_64"):
    """A few lines of C stand in for Node itself."""
    source = f"""const char *volatile fuse = "{FUSE}:0";
        void node_module_register(void) {{}}
        int main(void) {{ return *fuse; }}"""
    flags = ["-rdynamic"] if target.startswith("elf") else ["-Wl,-headerpad,0x1000"]
    if target.startswith("pe"):  # postject only adds to resources that are there.
        script = toolchain.once("one.rc", lambda path: path.write_text('1 RCDATA {"one"}'))
        flags = ["-s", toolchain.make("one.o", "x86_64-w64-mingw32-windres", script, "OUTPUT")]
    return node_program(toolchain, toolchain.build(source, target, *flags))


def nsis_installer(toolchain, compression, payload):
    choice = "SetCompress off" if compression == "off" else f"SetCompressor {compression}"
    script = f"""Unicode {"false" if compression == "zlib" else "true"}
        OutFile setup.exe
        {choice}
        Section
        SetOutPath $INSTDIR
        File note.txt
        File noise.bin
        File /oname=$TEMP\\tool.exe tool.exe
        SectionEnd"""
    files = {"setup.nsi": script, "note.txt": NOTE * 9, "noise.bin": NOISE}
    files["tool.exe"] = payload.read_bytes()
    name = f"nsis-{compression.replace('/SOLID ', 'solid-')}-{payload.name}"
    command = "makensis", "-V1", "setup.nsi"
    return made_in_folder(toolchain, name, files, lambda run, _: run(*command)) / "setup.exe"


def zip_of(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def written(path, content):
    path.write_bytes(content)
    return path


def members_of(vitrine, path, *options):
    listed = vitrine.ask("extract", path, "--limit", 0, *options)["members"]
    return {member.get("name", ""): member for member in listed}


def bytes_of(vitrine, member):
    return (vitrine.home / "samples" / member["sha256"]).read_bytes()


def contents_of(vitrine, path, *options):
    """What --all stores, by name."""
    members = members_of(vitrine, path, "--all", *options)
    return {name: bytes_of(vitrine, item) for name, item in members.items() if "sha256" in item}


SLICE_ROOM = 1 << 17


def universal_of(*programs):
    header = struct.pack(">II", 0xCAFEBABE, len(programs))
    for index, data in enumerate(programs):
        header += data[4:8][::-1] + struct.pack(">4I", 0, SLICE_ROOM * (index + 1), len(data), 14)
    return (
        b"".join(part.ljust(SLICE_ROOM, b"\0") for part in [header, *programs[:-1]]) + programs[-1]
    )
