import gzip
import json

import pytest
from support import ROOT, bundles
from support.bundles import universal_of, written, zip_of
from support.model import Model, submit

HIDDEN_URL = "https://updates.example.invalid/check-in"
PLAIN = "int main(void) { return 0; }"


@pytest.fixture
def hider(toolchain):
    return toolchain.build(ROOT / "examples/hidden_url.c", "elf-x86_64", "-O1")


@pytest.fixture
def carrier(toolchain, tmp_path):
    def append(payload):
        return written(tmp_path / "carrier", toolchain.build(PLAIN).read_bytes() + payload)

    return append


def test_a_suspicious_grandchild_makes_its_carrier_suspicious(vitrine, triage, carrier, hider):
    path = carrier(zip_of({"<b>.gz": gzip.compress(hider.read_bytes())}))
    report = triage(path, "--transcript", transcript := path.with_name("steps"))
    archive, program = report["children"]
    assert (program["member"], program["parent"]) == ("<b>.gz > contents", archive["sha256"])
    assert report["verdict"] == program["verdict"] == "suspicious"
    assert program["behaviors"][0]["attack"] == ["T1140"]
    [[evidence]] = [b["evidence"] for b in report["behaviors"] if b["attack"] == ["T1027.009"]]
    assert evidence["file_offset"] == archive["file_offset"]
    [indicator], [own] = report["indicators"], triage(hider)["indicators"]
    assert indicator["value"] == HIDDEN_URL and "addr" not in indicator
    assert (indicator["child"]["sha256"], indicator["child"]["addr"]) == (
        program["sha256"],
        own["addr"],
    )
    steps = [json.loads(line) for line in transcript.read_text().splitlines()]
    assert [step["step"] for step in steps] == list(range(1, report["tool_calls"] + 1))
    assert {step.get("child") for step in steps} > {None, "carrier:<b>.gz:contents"}
    for form in "text", "markdown", "html", "csv":
        document = vitrine.text("report", path, "--format", form)
        assert f"{own['addr']} in {program['sha256'][:12]}" in document
    assert "&#60;b&#62;.gz" in vitrine.text("report", path, "--format", "html")
    assert HIDDEN_URL in vitrine.text("report", path, "--format", "stix")


@pytest.mark.parametrize("depth", [0, 1])
def test_a_guess_at_a_carriers_bytes_yields_to_the_childs_reading(
    triage, carrier, hider, tmp_path, depth
):
    piece = bytes(byte ^ 0x5A for byte in HIDDEN_URL[:-5].encode() + b"LA\0")
    path = carrier(bytes(64) + piece + bytes(64) + zip_of({"a": hider.read_bytes()}))
    if depth:
        path = written(tmp_path / "outer", gzip.compress(path.read_bytes()))
    assert [indicator["value"] for indicator in triage(path)["indicators"]] == [HIDDEN_URL]
    [alone] = triage(carrier(bytes(64) + piece + bytes(64)))["indicators"]
    assert alone["value"].endswith("LA")


def test_a_carrier_is_benign_only_if_all_that_it_carries_was_read(triage, carrier, toolchain):
    plain = toolchain.build(PLAIN, "elf-aarch64").read_bytes()
    assert triage(carrier(zip_of({"a.gz": gzip.compress(plain)})))["verdict"] == "benign"
    assert triage(carrier(zip_of({"a.sh": b"echo hello"})))["verdict"] == "unknown"
    cut_short = triage(carrier(zip_of({"a.gz": gzip.compress(plain)[:-99]})))
    assert cut_short["verdict"] == "unknown" and "damaged" in cut_short["children"][1]["error"]


def test_a_universal_file_is_judged_by_all_of_its_slices(triage, toolchain, carrier, tmp_path):
    def build(source, target):
        return toolchain.build(source, target, "-O1", "-Wl,-undefined,dynamic_lookup").read_bytes()

    def judge(data):
        return triage(written(tmp_path / "universal", data))

    arm, intel = build(PLAIN, "macho-aarch64"), build(PLAIN, "macho-x86_64")
    source = (ROOT / "examples/hidden_url.c").read_text()
    stdio = "int puts(const char *); typedef unsigned long size_t; enum { EOF = -1 };"
    hiding = build(source.replace("#include <stdio.h>", stdio), "macho-x86_64")
    report = judge(universal_of(intel, arm))
    assert report["verdict"] == "benign"
    assert [(c["kind"], c["member"]) for c in report["children"]] == [("slice", "x86_64")]
    assert judge(universal_of(hiding, arm))["verdict"] == "suspicious"
    assert judge(universal_of(intel, arm + hiding))["verdict"] == "suspicious"
    assert judge(universal_of(arm, intel)[:-99])["verdict"] == "unknown"
    three = zip_of({"tool": universal_of(intel, arm, hiding)})
    assert triage(carrier(three))["verdict"] == "suspicious"


def test_pyinstallers_script_gives_its_indicators(triage, toolchain):
    report = triage(bundles.pyinstaller_program(toolchain))
    assert [child["member"] for child in report["children"]][:2] == ["main.pyc", "helper.pyc"]
    assert report["indicators"][0]["value"] == bundles.URL
    assert report["verdict"] == "unknown" and report["packaging"][0]["name"] == "PyInstaller"
    assert any("taken for libraries" in sentence for sentence in report["limitations"])


def test_depth_and_count_are_limited_and_the_report_says_so(triage, tmp_path):
    content = b"#!/bin/sh\n"
    for _ in range(5):
        content = gzip.compress(content)
    many = zip_of({f"{n}.sh": b"echo same" for n in range(20)})
    for data, followed, left in (content, 3, 1), (many, 1, 4):
        report = triage(written(tmp_path / "sample", data))
        assert len(report["children"]) == followed and report["verdict"] == "unknown"
        assert any(f"not followed: {left}." in sentence for sentence in report["limitations"])


def test_a_model_cites_a_child_as_a_child_and_cannot_clear_it(triage, carrier, hider):
    path = carrier(zip_of({"tool": hider.read_bytes()}))
    [child] = triage(path)["children"]
    routine = child["behaviors"][0]["evidence"][-1]["addr"]
    claim = {"description": "Decodes", "attack": [], "evidence": [routine]}
    indicators = [{"type": "url", "value": HIDDEN_URL}]
    with Model(submit(verdict="benign", behaviors=[claim], indicators=indicators)) as model:
        report = triage(path, *model.options)
    assert f"tool ({child['sha256'][:12]}" in json.dumps(model.requests[0])
    assert (report["verdict"], report["disagreement"]["verdict"]) == ("suspicious", "benign")
    [evidence] = report["behaviors"][-1]["evidence"]
    assert "addr" not in evidence
    assert (evidence["child"]["sha256"], evidence["child"]["addr"]) == (child["sha256"], routine)
    assert [indicator["grounded"] for indicator in report["indicators"]] == [True]
