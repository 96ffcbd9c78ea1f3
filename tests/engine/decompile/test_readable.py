"""Decompiled code reads as its source did. test_roundtrip.py shows that it also means the same."""

import re
from pathlib import Path

import pytest
from support.product import Vitrine

IDIOMS = Path(__file__).with_name("specimens") / "idioms.c"
HARDENED = ["-O2", "-fstack-protector-all", "-fstack-clash-protection"]
BUILDS = {
    "x86-64": ("elf-x86_64", *HARDENED),
    "x86": ("elf-x86", "-O2", "-fstack-protector-all"),
    "aarch64": ("elf-aarch64", *HARDENED),
    "thumb": ("elf-thumb", *HARDENED),
    "arm": ("elf-a32", "-O2", "-fno-pie", "-no-pie"),
    "mipsel": ("elf-mipsel", *HARDENED),
    "windows": ("pe-x86_64", "-O2", "-D__USE_MINGW_ANSI_STDIO=0"),
    "windows-x86": ("pe-x86", "-O2", "-D__USE_MINGW_ANSI_STDIO=0"),
}
PATTERNS = {
    "divides": [r"return a1 / 7;"],
    "leaves_a_remainder": [r"return a1 % 10;"],
    "is_a_multiple": [r"a1 % 10 == 0"],
    "leaves_a_third": [r"return a1 % 3;"],
    "has_a_magic": [r'0x46464952 /\* "RIFF" \*/'],
    "counts_attempts": [r"return (local_\w+);[^$]*\1 = 77;"],
    "rotates": [r"return rol32\(a1, 5\);"],
    "takes_the_smaller": [r"return min\(a\d, a\d\);"],
    "adds_wide": [r"^u?int64_t adds_wide\("],
    "scales": [r"^double scales\(double a1, float a2\)", r"2\.5"],
    "counts": [r"for \(int i = 0; i (<|!=) a1; i\+\+\)", r'printf\("%d of %d\\n", i, a1\)'],
    "walks_a_list": [r"struct s_\w+ \*field_0;", r"double field_", r"a1 = a1->field_0"],
    "tests_both": [r"&&|\|\|", r"char \*text"],
    "chooses": [r"switch \(", r"case 10:\s+(return )?puts\(\"ten\"\)", r"default:"],
    "has_a_large_frame": [r"char \w+\[200\d\d\]", r"strcpy\(\w+, source\)"],
    "adds_any": [r"adds_any\(int a1, \.\.\.\)"],
    "calls_with_any": [r"adds_any\(3, a1, 20, 30\) \+ 1"],
    "logs_one": [r'logs_any\(1, 2, 3, 4, 5, 6, "%d", a1\) \+ 1'],
    "calls_the_system": [r"socket\(AF_INET, SOCK_STREAM|MEM_RESERVE, PAGE_EXECUTE_READWRITE"],
    "leaves_early": [r"return 0;"],
    "finds_a_slash": [r"strchr\(text, '/'\)"],
    "reads_a_struct": [r"struct stat status;|SYSTEMTIME ", r"\.(st_uid|wHour)"],
}


# Where a build reads otherwise, what it must read as. These compare a magic number byte by byte,
# and on ARM a counted loop is left as a `do`.
BYTE_BY_BYTE = [r"'R'[^$]*'I'[^$]*'F'[^$]*a1\[3\]"]
AS_DO = [r"do \{[^$]*\} while \(", r'printf\("%d of %d\\n", \w+, a1\)']
INSTEAD = {
    "thumb": {"has_a_magic": BYTE_BY_BYTE, "counts": AS_DO},
    "arm": {"has_a_magic": BYTE_BY_BYTE, "counts": AS_DO},
    "mipsel": {"has_a_magic": BYTE_BY_BYTE},
}


@pytest.mark.parametrize("build", BUILDS)
def test_idioms_are_undone(toolchain, vitrine, build):
    answer = vitrine.ask("decompile", toolchain.build(IDIOMS, *BUILDS[build]), *PATTERNS)
    code = {function["name"]: function["code"] for function in answer["functions"]}
    code["walks_a_list"] = answer["types"] + code["walks_a_list"]
    missing = [
        f"{pattern}\n{code[name]}"
        for name, patterns in (PATTERNS | INSTEAD.get(build, {})).items()
        for pattern in patterns
        if not re.search(pattern, code[name], re.M)
    ]
    assert not missing, "\n".join(missing)
    for name in INSTEAD.get(build, ()):
        is_needless = all(re.search(pattern, code[name], re.M) for pattern in PATTERNS[name])
        assert not is_needless, f"{name} now reads as elsewhere; take it out of INSTEAD"
    for name, text in code.items():
        assert not re.search(r"goto|CANARY|stack_chk|chkstk|Warning|UNDEFINED", text), text
        assert name != "has_a_large_frame" or "while" not in text, text


def test_the_order_of_requests_changes_nothing(toolchain, vitrine, tmp_path):
    program = toolchain.strip(toolchain.build(IDIOMS, *BUILDS["windows-x86"]))
    every = vitrine.ask("decompile", program, "--all", "--limit", 0)["functions"]
    some = every[:: -max(len(every) // 20, 1)]
    again = Vitrine(tmp_path / "other").ask("decompile", program, *(f["addr"] for f in some))
    assert [f["code"] for f in again["functions"]] == [f["code"] for f in some]


def test_pushes_that_make_up_for_a_stdcall_are_no_arguments(toolchain, vitrine):
    program = toolchain.build(IDIOMS, "pe-x86", "-Os", "-maccumulate-outgoing-args")
    code = vitrine.ask("decompile", program, "calls_stdcall")["functions"][0]["code"]
    assert re.search(r"a1\(\w+, 7\);", code) and not re.search("int64_t|local_", code), code


def test_objective_c_shows_its_selectors_and_strings(toolchain, vitrine):
    flags = ["-O1", "-shared", "-Wl,-undefined,dynamic_lookup"]
    library = toolchain.build(IDIOMS.with_name("messages.m"), "macho-x86_64", *flags)
    code = vitrine.ask("decompile", library, "sends")["functions"][0]["code"]
    assert 'greet:@"first"]' in code and 'greet:@"second"]' in code, code


def test_a_socket_address_has_the_fields_of_its_family(toolchain, vitrine):
    program = toolchain.build(IDIOMS, *BUILDS["x86-64"])
    code = vitrine.ask("decompile", program, "binds")["functions"][0]["code"]
    assert "struct sockaddr_in " in code and ".sin_port = a2;" in code, code


def test_an_atomic_is_marked_and_a_local_ends_at_the_canary(toolchain, vitrine):
    program = toolchain.build(IDIOMS, *BUILDS["x86-64"])
    code = vitrine.text("decompile", program, "counts_at_once", "reads_one_byte")
    assert re.search(r"// atomic:\n.* \+= 5;", code) and re.search(
        r"(char|int8_t) local_\w+;", code
    )


def test_a_result_that_every_caller_ignores_is_a_leftover(toolchain, vitrine):
    source = """int depth; void (*hook)(void);
        __attribute__((noinline)) void leave(void) { if (--depth < 0) hook(); }
        int first(void) { leave(); return 1; }
        int second(void) { leave(); return 2; }
        void last(void) { depth += 4; leave(); }"""
    library = toolchain.build(source, "elf-x86_64", "-O2", "-shared", "-fPIC", "-Wl,-Bsymbolic")
    code = vitrine.text("decompile", library, "leave", "last")
    assert "void leave(" in code and "void last(" in code


def test_a_main_that_aligns_its_stack_keeps_plain_parameters(toolchain, vitrine):
    source = "int puts(const char *); int main(int n, char **words) { return puts(words[1]) + n; }"
    code = vitrine.text("decompile", toolchain.build(source, "elf-x86", "-O1"), "main")
    assert "puts(argv[1]) + argc" in code, code


def test_debug_information_types_globals_and_names_locals(toolchain, vitrine):
    source = """struct item { void *data; long id; } *items; void (*fill)(struct item *);
        int main(void) {
            struct item wanted;
            fill(&wanted);
            for (struct item *at = items; at->id != wanted.id; at++) fill(at);
        }"""
    code = vitrine.text("decompile", toolchain.build(source, "elf-x86_64", "-O1", "-g"), "main")
    assert "struct item wanted" in code and "->id" in code and "field_" not in code, code
