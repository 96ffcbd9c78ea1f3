"""`benign` is only for what was read. The specimens are inert, and none is run."""

import base64
import gzip
import json
import random
import struct
import uuid
import zlib

import pytest
from support import ROOT, carried
from support.bundles import written, zip_of
from support.carried import noise
from support.model import Model, submit


@pytest.fixture
def hider(toolchain):
    program = toolchain.build(ROOT / "examples/hidden_url.c", "elf-x86_64", "-O1")
    return toolchain.strip(program).read_bytes()


@pytest.fixture
def holding(toolchain, tmp_path):
    """A greeter with those bytes in a section, or after its end."""
    room = b"room" * 150_000

    def make(payload, place=".data"):
        if place == "overlay":
            host = toolchain.build("int main(void) { return 0; }").read_bytes()
            return written(tmp_path / "holder", host + payload)
        source = f'__asm__(".section {place}\\n.rept 150000\\n.ascii \\"room\\"\\n.endr\\n.text");'
        host = toolchain.build(source + "int main(void) { return 0; }").read_bytes()
        assert len(payload) <= len(room) and room in host
        return written(tmp_path / "holder", host.replace(room, payload.ljust(len(room), b"\0")))

    return make


def material(report):
    return [gap["what"] for gap in report["coverage"]["gaps"] if gap.get("material")]


def diluted(data, run, zeros):
    return b"".join(data[at : at + run] + bytes(zeros) for at in range(0, len(data), run))


DENSE = {
    "plain": noise(40_000),
    "padded": noise(40_000) + bytes(400_000),
    "interleaved": diluted(noise(40_000), 1, 1),
    "scattered": diluted(noise(40_000), 512, 4096),
    "base64": base64.encodebytes(noise(40_000)),
    "hex": noise(40_000).hex().encode(),
    "compressed again": gzip.compress(noise(40_000)),
    "after a picture": carried.picture("PNG", 16) + noise(40_000),
    "behind a picture's header": carried.picture("JPEG", 16)[:-40] + noise(40_000),
}


@pytest.mark.parametrize("form", DENSE)
@pytest.mark.parametrize("place", [".data", "overlay"])
def test_dense_data_is_never_benign_however_it_is_diluted(triage, holding, form, place):
    report = triage(holding(DENSE[form], place))
    assert report["verdict"] == "unknown" and material(report)


def test_zeros_do_not_dilute_packed_code(triage, holding):
    report = triage(holding(noise(100_000), ".text"))
    assert "packed" in report["traits"] and report["verdict"] == "unknown"
    assert report["behaviors"][0]["attack"] == ["T1027.002"]


def guids():
    rng = random.Random(1)
    return b"".join(uuid.UUID(int=rng.getrandbits(128), version=4).bytes_le for _ in range(4000))


KNOWN = {kind: carried.picture(kind) for kind in carried.PICTURES} | {
    "table": gzip.compress(json.dumps([hex(n * n * n) for n in range(20000)]).encode()),
    "guids": guids(),
    "certificates": b"".join(
        b"-----BEGIN CERTIFICATE-----\n" + base64.encodebytes(b"\x30\x82\x05" + noise(1400, seed))
        for seed in range(30)
    ),
}


@pytest.mark.parametrize("kind", KNOWN)
def test_recognised_dense_data_is_not_material(triage, holding, kind):
    assert len(KNOWN[kind]) > 20_000
    report = triage(holding(KNOWN[kind]))
    assert report["verdict"] == "benign" and "Nothing material" in report["coverage"]["summary"]


@pytest.mark.parametrize("wrapping", carried.OPENED)
@pytest.mark.parametrize("place", [".data", "overlay"])
def test_a_program_is_found_in_any_wrapping_anywhere(triage, holding, hider, wrapping, place):
    report = triage(holding(bytes(517) + carried.OPENED[wrapping](hider) + b"more", place))
    assert report["verdict"] == "suspicious"
    assert "https://updates.example.invalid/check-in" in [i["value"] for i in report["indicators"]]


def test_a_small_archive_that_cannot_be_opened_is_material(triage, holding):
    archive = carried.seven_zip(b"small" * 99)
    report = triage(holding(bytes(99) + archive[:-40] + bytes(40)))
    assert report["verdict"] == "unknown" and material(report)
    assert report["children"][0]["member"].startswith("7z")


def test_what_an_archive_hides_beside_its_programs_counts(triage, holding, toolchain, hider):
    plain = toolchain.build("int main(void) { return 1; }").read_bytes()
    for files, verdict in (
        ({"a": plain, "b.txt": b"words " * 9000}, "benign"),
        ({"a": plain, "b.dat": noise(40_000)}, "unknown"),
    ):
        assert triage(holding(zip_of(files)))["verdict"] == verdict
    assert triage(holding(zip_of({"b.dat": bytes(999) + hider})))["verdict"] != "benign"
    assert triage(holding(gzip.compress(plain) + noise(40_000), "overlay"))["verdict"] == "unknown"


@pytest.mark.parametrize("seed", range(4))
def test_the_parts_lie_end_to_end_and_add_up(vitrine, holding, hider, seed):
    pieces = [
        *KNOWN.values(),
        hider,
        gzip.compress(hider),
        bytes(9000),
        noise(9000),
        b"text " * 999,
    ]
    random.Random(seed).shuffle(pieces)
    path = holding(b"".join(pieces), "overlay")
    record, end = vitrine.ask("evidence", path, "--parts"), 0
    sums = dict.fromkeys(record["coverage"]["bytes"], 0)
    for part in record["parts"]:
        assert int(part["file_offset"], 16) == end
        end += part["size"]
        sums[part["kind"]] += part["size"]
    assert end == path.stat().st_size and sums == record["coverage"]["bytes"]
    assert all(sums.values())


def test_api_hashes_are_found_far_into_a_file(triage, toolchain, tmp_path):
    def ror13(name):
        value = 0
        for byte in name:
            value = ((value >> 13 | value << 19) + byte) & 0xFFFFFFFF
        return value.to_bytes(4, "little")

    hashes = b"".join(map(ror13, (b"VirtualAlloc", b"LoadLibraryA", b"CreateThread")))
    host = toolchain.build("int main(void) { return 0; }", "pe-x86_64", "-s").read_bytes()
    report = triage(written(tmp_path / "far.exe", host + bytes(17 << 20) + hashes))
    assert report["verdict"] != "benign" and report["behaviors"][0]["attack"] == ["T1027.007"]


def test_a_model_cannot_clear_what_was_not_read(triage, holding):
    with Model(submit(verdict="benign")) as model:
        report = triage(holding(noise(40_000)), *model.options)
    assert report["verdict"] == "unknown" and "was not read" in report["disagreement"]["reason"]
    assert material(report)


ALARMING = b"vssadmin delete shadows /all\r\necho your files have been encrypted\r\n"


def in_png(kind, data):
    picture = carried.picture("PNG", 8)
    return picture[:-12] + len(data).to_bytes(4) + kind + data + bytes(4) + picture[-12:]


def in_gif(data):
    blocks = b"".join(b"\xfa" + data[at : at + 250] for at in range(0, len(data), 250))
    return carried.picture("GIF", 8)[:-1] + b"!\xfe" + blocks + b"\0;"


def in_font(mark, data):
    return mark + struct.pack(">IIHHI", 0x10000, len(data) + 20, 1, 0, 1 << 30) + data


def in_webp(data):
    return struct.pack("<4sI8sI", b"RIFF", len(data) + 12, b"WEBPVP8 ", len(data)) + data


DISGUISED = {
    "png comment": in_png(b"tEXt", noise(40_000)),
    "png frame": in_png(b"fdAT", noise(40_000)),
    "gif comment": in_gif(noise(40_000)),
    "woff": in_font(b"wOFF", noise(40_000)),
    "woff2": in_font(b"wOF2", noise(40_000)),
    "webp": in_webp(noise(40_000)),
    "compressed base64": gzip.compress(base64.b64encode(noise(40_000))),
    "small streams": b"".join(zlib.compress(noise(4000, seed)) for seed in range(10)),
    "zipped text": zip_of({"notes.txt": ALARMING * 3}),
}


@pytest.mark.parametrize("form", DISGUISED)
def test_a_known_format_does_not_excuse_what_is_put_in_it(triage, holding, form):
    report = triage(holding(DISGUISED[form]))
    assert report["verdict"] == "unknown" and material(report)


def test_what_is_flagged_stays_so_when_compressed_or_in_a_picture(triage, holding):
    wide = ALARMING.decode().encode("utf-16le")
    for payload in gzip.compress(ALARMING), gzip.compress(wide), in_png(b"tEXt", ALARMING):
        assert triage(holding(payload))["verdict"] == "suspicious"


def test_a_program_is_found_in_a_picture(triage, holding, hider):
    [child] = triage(holding(in_png(b"tEXt", hider)))["children"]
    assert child["verdict"] == "suspicious"


@pytest.mark.parametrize("size", [2, 7, 32])
def test_a_program_is_found_under_a_longer_key(triage, holding, hider, size):
    key = noise(size)
    report = triage(holding(bytes(517) + bytes(b ^ key[i % size] for i, b in enumerate(hider))))
    assert [child["verdict"] for child in report["children"]] == ["suspicious"]
    assert f"xor 0x{key.hex()} " in json.dumps(report["behaviors"])


@pytest.mark.parametrize("link", [b"\x0fGIF89a\1\1\1\1\0\0\0!\1", b"\7\0\0\0\4\x22\x4d\x18@@\0"])
def test_marks_that_lead_into_one_long_chain_are_given_up_aloud(triage, holding, link):
    assert "more marks" in material(triage(holding(link * 30_000 + b"\xff" * 99)))[0]


def test_a_table_of_equal_rows_is_no_key(triage, toolchain):
    for column in range(7):
        rows = f"{{[0 ... 99] = {{[{column}] = 1}}}}"
        source = f"float table[100][7] = {rows}; int main(void) {{ return table[1][1]; }}"
        report = triage(toolchain.build(source, "pe-x86_64"))
        assert report["verdict"] == "benign" and "children" not in report
