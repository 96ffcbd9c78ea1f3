"""Seeded damage to the tables of real bundles: never a crash, and the file still opens."""

import importlib.util
import io
import lzma
import marshal
import random
import tarfile

import pytest
from support import bundles
from support.bundles import NOISE, NOTE, members_of, written, zip_of

ROUNDS = 8


def tar_of(content):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w") as archive:
        for name in "a", "b" * 120:
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return buffer.getvalue()


def bun_payload_after_a_small_program(toolchain):
    """As Bun wrote it before 1.3, so that the sanitizers see its reader too."""
    data = bundles.bun_program(toolchain).read_bytes()
    end = data.rindex(b"\n---- Bun! ----\n") + 16
    return toolchain.build("int main(void) {}").read_bytes() + data[end - 1024 : end] + bytes(8)


def specimen(toolchain, kind):
    """Its bytes, and the ranges that hold its tables."""
    if kind == "pyinstaller":
        data = bundles.pyinstaller_program(toolchain).read_bytes()
        cookie, pyz = data.rindex(b"MEI\14\13"), data.rindex(b"PYZ\0", 0, -9000)
        table = pyz + int.from_bytes(data[pyz + 8 : pyz + 12], "big")
        return data, [(cookie - 600, cookie + 24), (table, table + 300)]
    if kind == "node":
        data = bundles.small_node_program(toolchain).read_bytes()
        blob, asset = data.rindex(b"NODE_SEA_BLOB"), data.rindex(b"note.txt")
        return data, [(blob - 12, blob + 48), (asset - 16, asset + 16)]
    if kind == "nsis":
        tool = toolchain.build("int main(void) { return 0; }", "pe-x86")
        data = bundles.nsis_installer(toolchain, "off", tool).read_bytes()
        start = data.index(b"NullsoftInst") + 12
        return data, [(start, start + 48), (start + 2500, start + 2700)]
    if kind == "bun":
        data = bun_payload_after_a_small_program(toolchain)
        return data, [(len(data) - 180, len(data) - 24)]
    data = {
        "asar": lambda: bundles.asar_archive(toolchain).read_bytes(),
        "zip": lambda: zip_of({"a": NOTE, "b": NOTE * 9}),
        "tar": lambda: tar_of(NOTE)[:3072],
        "xz": lambda: lzma.compress(NOISE[:99] * 9),
    }[kind]()
    return data, [(4, len(data))]


@pytest.mark.parametrize("kind", ["pyinstaller", "node", "nsis", "bun", "asar", "zip", "tar", "xz"])
def test_damage_never_ends_the_worker(vitrine, toolchain, tmp_path, kind):
    whole, ranges = specimen(toolchain, kind)
    chance = random.Random(kind)

    def outcome(data):
        path = written(tmp_path / "bundle", data)
        result = vitrine.ask("extract", path, "--all", "--limit", 4)
        assert "crashed" not in str(result)
        return result

    sound, changed = outcome(whole), 0
    assert sound["stored"]
    for _ in range(ROUNDS):
        data = bytearray(whole)
        for _ in range(chance.choice([2, 8, 24])):
            data[chance.randrange(*chance.choice(ranges))] = chance.choice([0, 1, 0x7F, 0x80, 0xFF])
        changed += outcome(data) != sound
    assert changed


def test_without_its_pyz_a_pyinstaller_file_still_gives_its_script(vitrine, toolchain, tmp_path):
    data = bundles.pyinstaller_program(toolchain).read_bytes().replace(b"PYZ\0", b"????")
    path = written(tmp_path / "app", data)
    members = members_of(vitrine, path)
    assert "main.pyc" in members and "helper.pyc" not in members
    report = vitrine.ask("triage", path)
    assert any("PYZ is damaged" in sentence for sentence in report["limitations"])
    assert report["behaviors"] and report["children"][0]["member"] == "main.pyc"


def test_damaged_python_bytecode_still_gives_its_strings(vitrine, tmp_path):
    code = marshal.dumps(compile(f"def f(): return lambda: {bundles.URL!r}", "a.py", "exec"))
    chance, noted = random.Random(8), 0
    for _ in range(ROUNDS):
        data = bytearray(importlib.util.MAGIC_NUMBER + bytes(12) + code)
        for _ in range(12):
            data[chance.randrange(17, data.index(b"https"))] = chance.randrange(256)
        path = written(tmp_path / "a.pyc", data)
        assert bundles.URL in vitrine.text("strings", path)
        noted += "limitations" in vitrine.ask("info", path)
    assert noted
