"""Python bytecode, against the `dis` of each interpreter that is installed."""

import base64
import bz2
import glob
import gzip
import json
import lzma
import marshal
import os
import random
import re
import shutil
import subprocess
import sys
import zlib
from importlib.util import MAGIC_NUMBER
from pathlib import Path

import pytest

ERRAND = Path(__file__).parent / "specimens/errand.py.txt"
ORACLE = """
import dis, json, py_compile, sys
py_compile.compile(sys.argv[1], sys.argv[2], doraise=True)
def walk(code):
    rows = []
    for step in dis.get_instructions(code):
        kind = [k for k in ("const", "name", "local", "free", "jrel", "jabs")
                if step.opcode in getattr(dis, "has" + k)]
        value = step.argval if kind and step.opname != "KW_NAMES" else None
        if kind == ["const"] and step.opname != "KW_NAMES":
            is_plain = not hasattr(value, "co_code") and not isinstance(value, frozenset)
            value = repr(value) if is_plain else None
        rows.append([step.offset, step.opname, step.arg, value])
    yield rows
    for inner in code.co_consts:
        if hasattr(inner, "co_code"):
            yield from walk(inner)
print(json.dumps(list(walk(compile(open(sys.argv[1], "rb").read(), "x", "exec")))))
"""


def interpreter(minor):
    if minor == sys.version_info.minor:
        return sys.executable
    root = os.environ.get("PYENV_ROOT", Path.home() / ".pyenv")
    for found in [
        *glob.glob(f"{root}/versions/3.{minor}.*/bin/python"),
        shutil.which(f"python3.{minor}"),
    ]:
        if found and not subprocess.run([found, "-V"], capture_output=True, check=False).returncode:
            return found
    return pytest.skip(f"Python 3.{minor} is not installed")


def compiled(folder, source):
    path = folder / "module.pyc"
    path.write_bytes(MAGIC_NUMBER + bytes(12) + marshal.dumps(compile(source, "module.py", "exec")))
    return path


def shape(function, instructions):
    """Offsets, names, arguments and what they stand for."""
    start = int(function, 16)
    for instruction in instructions:
        name, number, target, value = re.fullmatch(
            r"(\w+)(?: (\d+))?(?: to (0x\w+)| \((.*)\))?", instruction["text"]
        ).groups()
        value = int(target, 16) - start if target else value
        yield int(instruction["addr"], 16) - start, name, number and int(number), value


def agrees(ours, theirs):
    return len(ours) == len(theirs) and all(
        list(mine[:3]) == row[:3]
        and (
            row[3] is None or mine[3] == (", ".join(row[3]) if isinstance(row[3], list) else row[3])
        )
        for mine, row in zip(ours, theirs, strict=True)
    )


@pytest.mark.parametrize("minor", range(7, 15))
def test_each_version_is_listed_as_dis_lists_it_and_its_calls_are_known(vitrine, tmp_path, minor):
    path = tmp_path / "errand.pyc"
    theirs = json.loads(subprocess.check_output([interpreter(minor), "-c", ORACLE, ERRAND, path]))
    functions = vitrine.ask("functions", path)["functions"]
    assert {"<module>", "Line.second", "fetch.inner"} <= {each["name"] for each in functions}
    assert len(functions) == len(theirs)
    for function in functions:
        listing = vitrine.ask("disassemble", path, function["addr"], "--limit", "1000")
        ours = list(shape(function["addr"], listing["instructions"]))
        assert any(agrees(ours, rows) for rows in theirs), function["name"]
    found = vitrine.text("capabilities", path)
    for call in [
        "Line.open: calls socket.socket().connect",
        "Line.open: calls subprocess.Popen",
        "fetch: calls urllib.request.urlopen",
        "fetch: calls builtins.open().write",
        "fetch: calls winreg.SetValueEx",
        "fetch: calls ctypes.windll.kernel32.IsDebuggerPresent",
        "fetch.inner: calls os.system",
    ]:
        assert call in found
    values = {each["value"] for each in vitrine.ask("triage", path)["indicators"]}
    assert {"https://x.example.invalid", "http://y.example.invalid"} <= values


WRAPPERS = [
    (base64.b64encode, "base64.b64decode(%s)"),
    (base64.b32encode, "base64.b32decode(%s)"),
    (base64.b85encode, "base64.b85decode(%s)"),
    (base64.a85encode, "base64.a85decode(%s)"),
    (base64.b16encode, "bytes.fromhex(%s.decode())"),
    (zlib.compress, "__import__('zlib').decompress(%s)"),
    (lambda data: zlib.compress(data)[2:-4], "zlib.decompress(%s, -15)"),
    (gzip.compress, "gzip.decompress(%s)"),
    (bz2.compress, "bz2.decompress(%s)"),
    (lzma.compress, "lzma.decompress(%s)"),
    (lambda data: base64.b64encode(data)[::-1], "(lambda x: base64.b64decode(x[::-1]))(%s)"),
    (
        lambda data: data.hex().replace("7", "#").encode(),
        "codecs.decode(%s.replace(b'#', b'7'), 'hex')",
    ),
]


@pytest.mark.parametrize("seed", range(6))
def test_a_chain_of_decoders_gives_its_code_as_a_child(vitrine, tmp_path, seed):
    inner = compiled(tmp_path, f"import os\nos.system('echo http://h{seed}.example.invalid/a')")
    data, call = inner.read_bytes()[16:], "%s"
    chain = [*WRAPPERS[2 * seed : 2 * seed + 2], random.Random(seed).choice(WRAPPERS)]
    for wrap, unwrap in chain:
        data, call = wrap(data), call % unwrap
    source = "import base64, bz2, codecs, gzip, lzma, marshal, zlib\n"
    source += f"first = {data[:9]}\nboth = b''.join([first, {data[9:]}])\n"
    report = vitrine.ask(
        "triage", compiled(tmp_path, f"{source}exec(marshal.loads({call % 'both'}))")
    )
    assert report["verdict"] == "suspicious" and f"http://h{seed}.example.invalid/a" in json.dumps(
        report
    )
    assert "not worked out" not in json.dumps(report)


@pytest.mark.parametrize(
    ("source", "gap"),
    [
        ("import json\nprint(json.dumps(3))", None),
        ("exec(input())", "not worked out"),
        ("code = input()\nif len(code): code = 'pass'\nexec(code)", "not worked out"),
        (
            "code = 'pass'\ndef f():\n global code\n code = input()\nf()\nexec(code)",
            "not worked out",
        ),
        ("__import__(input()).run()", "computed name"),
        ("import os\nos.system(bytes(x ^ 1 for x in b'dbin'))", "may compute text"),
        *(
            (f"import base64, os\nK, L = 'ZWNo', 'bw=='\nos.system({text})", "may compute text")
            for text in [
                "bytes(x - 1 for x in b'fdip')",
                "''.join(map(chr, [101, 99, 104, 111]))",
                "base64.b64decode(K[2:])",
                "base64.b64decode(f'{K}{L}')",
                "base64.b64decode(''.join(reversed(K)))",
                "base64.b64decode(K.strip('z'))",
            ]
        ),
        ("import base64, os\nos.listdir(base64.b64decode(input()[2:]))", None),
    ],
)
def test_what_was_not_followed_is_a_gap(vitrine, tmp_path, source, gap):
    report = vitrine.ask("triage", compiled(tmp_path, source))
    assert report["verdict"] == ("unknown" if gap else "benign")
    assert not gap or gap in " ".join(report["limitations"])


def test_a_cut_file_keeps_what_it_has_and_says_so(vitrine, tmp_path):
    path = compiled(tmp_path, ERRAND.read_text())
    path.write_bytes(path.read_bytes()[:1800])
    answer = vitrine.ask("functions", path)
    assert len(answer["functions"]) > 2 and "damaged" in " ".join(answer["limitations"])
    assert "disassemble lists" in vitrine.text("decompile", path, "main")


def test_a_constant_under_xor_is_found_though_bytecode_has_no_registers(vitrine, tmp_path):
    url = "http://styles.example.net/gate/7"
    hidden = bytes(255 - byte for byte in url.encode())
    source = f"print({hidden!r}.translate(bytes(range(255, -1, -1))))"
    report = vitrine.ask("triage", compiled(tmp_path, source))
    assert url in [each["value"] for each in report["indicators"]]
