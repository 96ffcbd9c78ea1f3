"""Interpreting IL gives what Mono prints."""

import hashlib
import json
import re
import struct
import subprocess
import zlib
from pathlib import Path

import pytest
from proof.decoder_styles import STYLES, URL, source_of

SPECIMENS = Path(__file__).parent / "specimens"
HELLO = """class P { static void Main() {
    System.Console.WriteLine("http://inner.example.invalid/gate"); } }"""


def compile_text(folder, name, source, *options):
    (folder / f"{name}.cs").write_text(source)
    command = ["mcs", "-unsafe", "-warn:0", f"-out:{name}.exe", f"{name}.cs", *options]
    subprocess.run(command, cwd=folder, check=True)
    return folder / f"{name}.exe"


def printed(program, *arguments):
    return subprocess.check_output(["mono", program, *arguments], text=True).splitlines()


@pytest.fixture(scope="module")
def decoders(tmp_path_factory):
    folder = tmp_path_factory.mktemp("decoders")
    inner, source = compile_text(folder, "inner", HELLO), (SPECIMENS / "Decoders.cs").read_text()
    wrapper = compile_text(
        folder, "wrapper", source.replace("@table@", ""), SPECIMENS / "Wrapper.cs", "-main:Wrapper"
    )
    made = dict(line.split() for line in printed(wrapper, folder / "Stages.resources", inner))
    source = re.sub(r"@(\w+)@", lambda style: made[style[1]], source)
    return compile_text(folder, "decoders", source, "-resource:Stages.resources")


def test_every_decoded_string_is_an_indicator_and_the_loaded_assembly_a_child(vitrine, decoders):
    report = vitrine.ask("triage", decoders)
    wanted = set(printed(decoders))
    assert len(wanted) == 13 and report["verdict"] == "suspicious"
    assert {each["value"] for each in report["indicators"] if each["type"] == "url"} == wanted
    assert hashlib.sha256(decoders.with_name("inner.exe").read_bytes()).hexdigest() in json.dumps(
        report
    )
    assert "Nothing material went unread" in vitrine.text("triage", decoders)
    assert "Stages.resources/stage" in vitrine.text("extract", decoders)
    assert 'hidden (des): "http://triple.example.invalid/gate"' in vitrine.text(
        "decompile", decoders, "main"
    )


def test_decode_calls_a_method(vitrine, decoders):
    assert "ABCD" in vitrine.text(
        "decode", decoders, "Decoders::Wide", "--args", "text:abcd", "--args", "32"
    )
    assert "takes 2 arguments" in vitrine.refusal(
        "decode", decoders, "Decoders::Wide", "--args", "1", status=2
    )
    assert "throws" in vitrine.text("decode", decoders, "Vault::.ctor", "--args", "text:")


@pytest.mark.parametrize(
    ("body", "gap"),
    [
        ('File.WriteAllText("note", words[0]); for (;;) System.Threading.Thread.Sleep(1);', None),
        ("System.Reflection.Assembly.Load(File.ReadAllBytes(words[0]));", "not worked out"),
        (
            "var aes = System.Security.Cryptography.Aes.Create();"
            "aes.Key = File.ReadAllBytes(words[0]);"
            "aes.CreateDecryptor().TransformFinalBlock(new byte[32], 0, 32);",
            "could not be followed",
        ),
    ],
)
def test_what_was_not_followed_is_a_gap(vitrine, tmp_path, body, gap):
    source = f"using System.IO; class P {{ static void Main(string[] words) {{ {body} }} }}"
    report = vitrine.ask("triage", compile_text(tmp_path, "plain", source))
    assert report["verdict"] == ("unknown" if gap else "benign")
    assert not gap or gap in " ".join(report["limitations"])


def test_rules_for_windows_fit_the_class_library(vitrine, tmp_path):
    body = 'new System.Threading.Mutex(true, "one");'
    body += "return 0;"
    found = vitrine.text(
        "capabilities",
        compile_text(tmp_path, "shy", f"class P {{ static int Main() {{ {body} }} }}"),
    )
    assert "create a mutex by name" in found and "calls System.Threading.Mutex::.ctor" in found


def test_a_single_file_bundle_gives_its_files(vitrine, toolchain, tmp_path):
    mark = bytes.fromhex("8b1202b96a612038727b930214d7a03213f5b9e6efae3318ee3b2dce24b36aae")
    source = f"char mark[] = {{{', '.join(map(str, bytes(8) + mark))}}};"
    source += "int main(void) { return *mark; }"
    data = toolchain.build(source, "elf-x86_64", "-w").read_bytes()
    inner, table = compile_text(tmp_path, "app", HELLO).read_bytes(), b""
    for name, kind, plain in (
        ("System.Other.dll", 1, b"MZ"),
        ("app.dll", 1, inner),
        ("app.runtimeconfig.json", 4, b"{}"),
    ):
        packed = zlib.compress(plain)[2:-4]
        table += (
            struct.pack("<3Q2B", len(data), len(plain), len(packed), kind, len(name))
            + name.encode()
        )
        data += packed
    data = data.replace(bytes(8) + mark, struct.pack("<Q", len(data)) + mark)
    (path := tmp_path / "app").write_bytes(
        data + struct.pack("<3I", 6, 0, 3) + b"\2id" + bytes(40) + table
    )
    roles = {each["name"]: each["role"] for each in vitrine.ask("extract", path)["members"]}
    assert roles["app.dll"] == "entry" and roles["System.Other.dll"] == "library"
    assert "http://inner.example.invalid/gate" in json.dumps(vitrine.ask("triage", path))


UNFOLLOWED = {"stack", "queue", "regex", "class_name", "computed_key"}


@pytest.mark.parametrize("style", STYLES)
def test_each_style_of_decoder_is_followed_or_is_a_gap(vitrine, tmp_path, style):
    program = compile_text(tmp_path, style, source_of(style))
    report = vitrine.ask("triage", program)
    urls = [each["value"] for each in report["indicators"] if each["type"] == "url"]
    assert printed(program) == [URL]
    assert urls == ([] if style in UNFOLLOWED else [URL])
    assert ("could not be followed" in " ".join(report["limitations"])) == (style in UNFOLLOWED)
    assert "left over" + URL not in vitrine.text("decode", program)


def test_a_constant_that_is_decrypted_block_by_block_is_a_gap(vitrine, tmp_path):
    source = """class P { static void Main() {
        var aes = System.Security.Cryptography.Aes.Create(); var plain = new byte[32];
        aes.CreateDecryptor(new byte[16], new byte[16])
            .TransformBlock(new byte[32], 0, 32, plain, 0); } }"""
    report = vitrine.ask("triage", compile_text(tmp_path, "blocks", source))
    assert "could not be followed" in " ".join(report["limitations"])


def test_a_decoder_that_makes_characters_by_calls_as_visual_basic_does_is_a_gap(vitrine, tmp_path):
    source = """using System; class P { static string D(string s) { var o = "";
        foreach (var n in s.Split(',')) o += Convert.ToChar(Convert.ToInt32(double.Parse(n)) ^ 7);
        return o; } static void Main() { Console.WriteLine(D("98,100,111,104")); } }"""
    report = vitrine.ask("triage", compile_text(tmp_path, "basic", source))
    assert "could not be followed" in " ".join(report["limitations"])
