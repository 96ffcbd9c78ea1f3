"""The tools that read headers and data."""

import random

import pefile
from support import ROOT
from support.engine import symbols_of


def test_info_lists_what_pefile_does(vitrine, toolchain):
    path = toolchain.build(ROOT / "tests/front/tools/specimens/tour.c", "pe-x86_64", "-O1", "-s")
    theirs, info = pefile.PE(path), vitrine.ask("info", path)
    assert (
        int(info["entry"], 16) == int(info["base"], 16) + theirs.OPTIONAL_HEADER.AddressOfEntryPoint
    )
    assert [s["name"].encode() for s in info["sections"]] == [
        s.Name.rstrip(b"\0") for s in theirs.sections
    ]
    imports = vitrine.ask("info", path, "--detail", "imports", "--limit", 0)["imports"]
    assert {(i["name"].encode(), int(i["addr"], 16)) for i in imports} == {
        (i.name, i.address) for entry in theirs.DIRECTORY_ENTRY_IMPORT for i in entry.imports
    }
    assert info["counts"]["imports"] == len(imports)
    assert theirs.get_imphash() in vitrine.text("info", path)


def test_dense_sections_are_flagged(vitrine, toolchain):
    rng = random.Random(1)
    source = "int main(void) { return 0; }"
    for name, values in (("low", 64), ("dense", 160), ("noise", 256)):
        data = ",".join(str(rng.randrange(values)) for _ in range(8192))
        source += f'__attribute__((section("{name}"))) unsigned char {name}_data[] = {{{data}}};'
    sections = vitrine.ask("info", toolchain.build(source))["sections"]
    assert {s["name"]: s["warning"] for s in sections if "warning" in s} == {
        "dense": "likely packed",
        "noise": "encrypted or compressed",
    }


def test_a_string_in_memory_ends_with_its_segment(vitrine, toolchain):
    program = toolchain.build('char last[8] = "unending"; int main(void) {}')
    assert b"unendingGCC" in program.read_bytes()
    assert vitrine.ask("read", program, "last", "--type", "string")["text"] == "unending"


def test_read_gives_bytes_text_and_numbers(vitrine, tour):
    def values(target, kind, count):
        return vitrine.ask("read", tour, target, "--type", kind, "--count", count)["values"]

    answer = vitrine.ask("read", tour, "main", "--count", 20)
    assert bytes.fromhex(answer["hex"]) == tour.read_bytes()[int(answer["file_offset"], 16) :][:20]
    assert [v["value"] for v in values("numbers", "i16", 3)] == ["-2", "300", "7"]
    assert values("ratio", "f64", 1)[0]["value"] == "0.25"
    assert values("greetings", "pointer", 2)[1]["comment"] == '"good evening to you"'
    assert vitrine.ask("read", tour, "wide_text", "--type", "string")["text"] == "a wide greeting"
    assert "not in the file" in vitrine.text("read", tour, "counter")
    last = vitrine.ask("read", tour, f"file:{tour.stat().st_size - 2:#x}")
    assert last["at_end"] and len(last["hex"]) == 4


def test_one_search_takes_queries_of_every_kind(vitrine, tour):
    queries = ["Good Evening", "check", "fe ff 2? ?? 07 00", "no such thing"]
    text, name, pattern, nothing = vitrine.ask("search", tour, *queries)["results"]
    assert [m["text"] for m in text["matches"]] == ["good evening to you"]
    assert name["matches"][0] == {
        "kind": "function",
        "addr": hex(symbols_of(tour)["checksum"]),
        "text": "checksum",
    }
    assert [m["addr"] for m in pattern["matches"]] == [hex(symbols_of(tour)["numbers"])]
    assert nothing["total"] == 0
    assert "no byte pattern" in vitrine.refusal("search", tour, "??", "--kind", "bytes", status=2)


def test_byte_patterns_match_where_a_plain_search_does(vitrine, tmp_path):
    rng = random.Random(2)
    data = bytes(rng.choice(b"\x00\x01\x10\x11") for _ in range(600))
    (path := tmp_path / "data").write_bytes(data)
    queries = ["?? 01 1? 10", "11 11", "?0 ?? 00 01 ??", data[-3:].hex(" ")]
    results = vitrine.ask("search", path, *queries, "--limit", 0)["results"]
    for query, result in zip(queries, results, strict=True):
        digits = query.replace(" ", "")
        expected = [
            at
            for at in range(len(data) - len(digits) // 2 + 1)
            if all(a in ("?", b) for a, b in zip(digits, data[at:].hex(), strict=False))
        ]
        assert [int(m["file_offset"], 16) for m in result["matches"]] == expected != []
