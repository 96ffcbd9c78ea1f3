"""decompile, and the parts of disassemble and search that stand on the decompiler."""

import subprocess

import pytest

HOSTILE = r"""
__attribute__((noinline)) int odd(void) __asm__("\"*/ evil(); \033[2J\"");
int puts(const char *);
int odd(void) { return puts("\"); evil(); /* \x1b[2J ??/\n#error"); }
int min(int a, int b) { return (a < b ? a : b) + odd(); }
int main(int count) { return min(count, 4); }
"""


def test_one_answer_has_the_code_and_what_surrounds_it(vitrine, tour):
    answer = vitrine.ask("decompile", tour, "read_setting", "middle")
    setting, middle = answer["functions"]
    assert answer["engine"] == "native"
    assert setting["signature"].endswith("read_setting(void)")
    assert 'getenv("TOUR_SETTING")' in setting["code"]
    assert [link["name"] for link in setting["callers"]] == ["middle"]
    assert [link["name"] for link in setting["callees"]] == ["getenv"]
    assert [string["text"] for string in setting["strings"]] == ["TOUR_SETTING"]
    assert "counter" in middle["code"]
    assert "// Called by: middle\n// Calls: getenv\n" in vitrine.text(
        "decompile", tour, "read_setting"
    )


def test_pages_of_lines_add_up_to_the_whole(vitrine, tour):
    whole = vitrine.ask("decompile", tour, "checksum", "main")
    pages = [
        vitrine.ask("decompile", tour, "checksum", "main", "--limit", 5, "--offset", offset)
        for offset in range(0, whole["total"], 5)
    ]
    assert pages[0]["next_offset"] == 5 and pages[1]["functions"][0]["first_line"] == 5
    joined = "".join(f["code"] for page in pages for f in page["functions"])
    assert joined == "".join(f["code"] for f in whole["functions"])


def test_all_pages_by_function(vitrine, tour):
    every = vitrine.ask("decompile", tour, "--all", "--limit", 0)["functions"]
    assert {"main", "checksum"} <= {f["name"] for f in every}
    assert (
        vitrine.ask("decompile", tour, "--all", "--offset", 2, "--limit", 3)["functions"]
        == every[2:5]
    )


def test_tokens_say_what_each_name_is(vitrine, tour):
    (function,) = vitrine.ask("decompile", tour, "checksum", "--tokens")["functions"]
    code, tokens = function["code"], function["tokens"]
    assert all(code.startswith(token["text"], token["offset"]) for token in tokens)
    assert len(function["lines"]) == code.count("\n")
    kinds = {token["text"]: token["kind"] for token in tokens}
    assert (kinds["checksum"], kinds["a1"], kinds["counter"]) == ("function", "parameter", "global")
    counter = next(token["addr"] for token in tokens if token["text"] == "counter")
    assert counter == vitrine.ask("read", tour, "counter")["addr"]
    ids = {(token["text"], token["id"]) for token in tokens if "id" in token}
    assert len(ids) == len({name for name, _ in ids}) == len({key for _, key in ids}) > 1
    assert vitrine.ask("decompile", tour, "checksum", "--tokens", "--fresh")["functions"] == [
        function
    ]


def test_the_samples_text_stays_text(vitrine, toolchain, tmp_path):
    program = toolchain.build(HOSTILE, "elf-x86_64", "-w", "-O1", "-fno-inline")
    assert "\x1b" not in vitrine.text("decompile", program, "--all")
    (tmp_path / "unit.c").write_text(vitrine.text("decompile", program, "min", "--compilable"))
    subprocess.run(["gcc", "-w", "-trigraphs", "-c", "unit.c"], cwd=tmp_path, check=True)
    symbols = subprocess.check_output(["nm", "-g", tmp_path / "unit.o"], text=True).split()
    assert "min" in symbols and "puts" in symbols and "evil" not in symbols


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ([], 2, "either a target"),
        (["main", "--all"], 2, "either a target"),
        (["main", "middle", "--compilable"], 2, "one target"),
        (["getenv"], 1, "is imported"),
        (["counter"], 1, "no function holds"),
    ],
)
def test_a_wrong_request_says_why(vitrine, tour, arguments, status, words):
    assert words in vitrine.refusal("decompile", tour, *arguments, status=status)


def test_slices_follow_one_value(vitrine, tour):
    def lines(*options):
        answer = vitrine.ask("disassemble", tour, "checksum", *options)
        return "\n".join(line["text"] for line in answer["instructions"])

    whole, forward = lines("--view", "ssa"), lines("--slice-of", "a1", "--direction", "forward")
    assert "load counter" in whole and "phi" in whole
    assert "0x1badcafe" in forward and "return" in forward and "counter" not in forward
    test = next(line for line in whole.splitlines() if "branch" in line).split()[1].rstrip(",")
    backward = lines("--slice-of", test)
    assert "load counter" in backward and "0x1badcafe" not in backward
    assert "no such value" in vitrine.refusal("disassemble", tour, "checksum", "--slice-of", "v999")


def test_search_finds_lines_of_code(vitrine, tour):
    (match,) = vitrine.ask("search", tour, "--kind", "code", 'getenv("tour')["results"][0][
        "matches"
    ]
    assert match["function"] == "read_setting" and 'getenv("TOUR_SETTING")' in match["text"]
    assert vitrine.ask("disassemble", tour, match["addr"])["name"] == "read_setting"
