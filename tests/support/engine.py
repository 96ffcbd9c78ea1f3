"""Drives the engine's probe programs, and the tools that their answers are compared with."""

import json
import re
import subprocess
from collections import defaultdict
from types import SimpleNamespace

from support import BUILD


def output(*command):
    return subprocess.run(
        [str(part) for part in command], check=True, stdout=subprocess.PIPE, text=True, timeout=60
    ).stdout


def probe(name, *arguments):
    """A probe's records, as a list for each kind."""
    records = defaultdict(list)
    for line in output(BUILD / "tests" / name, *arguments).splitlines():
        record = json.loads(line)
        records[record.pop("is")].append(SimpleNamespace(**record))
    return records


def load_image(path, *options):
    records = probe("probe_image", path, *options)
    image = records["image"][0]
    for kind in ("segment", "section", "symbol", "import", "export", "pointer", "resource", "hint"):
        setattr(image, kind + "s", records[kind])
    image.facts = {fact.key: fact.value for fact in records["fact"]}
    image.libraries, image.slices, image.traits, image.anomalies = (
        [record.text for record in records[kind]]
        for kind in ("library", "slice", "trait", "anomaly")
    )
    return image


def analyse(path, *options):
    records = probe("probe_program", path, *options)
    return SimpleNamespace(
        functions={function.address: function for function in records["function"]},
        blocks=records["block"],
        references=records["reference"],
        limitations=[limitation.text for limitation in records["limitation"]],
    )


def tool_for(path, name):
    return f"llvm-{name}" if load_image(path).format == "macho" else name


def symbols_of(path):
    """Addresses by name, as nm has them, without the underscore that some systems add."""
    if load_image(path).format == "macho":
        nm, has_prefix = ["llvm-nm"], True
    else:  # Told the format, nm does not load LLVM's plug-in, which takes ten times as long.
        form = re.search(r"file format (\S+)", output("objdump", "-f", path))[1]
        nm, has_prefix = ["nm", f"--target={form}"], form == "pei-i386"
    rows = (line.split() for line in output(*nm, "--defined-only", path).splitlines())
    return {
        row[2].removeprefix("_") if has_prefix else row[2]: int(row[0], 16)
        for row in rows
        if len(row) == 3
    }


def strip(path, folder):
    stripped = folder / f"{path.name}.stripped"
    output(tool_for(path, "strip"), path, "-o", stripped)
    return stripped


def patched(path, folder, *edits):
    """A copy of a file with bytes replaced. Each edit is an offset and the new bytes."""
    data = bytearray(path.read_bytes())
    for offset, replacement in edits:
        data[offset : offset + len(replacement)] = replacement
    copy = folder / f"{path.name}.patched"
    copy.write_bytes(data)
    return copy
