"""The habits of compilers are undone, and what may be a result is never dropped without a word."""

import re
from pathlib import Path

import pytest

HABITS = Path(__file__).with_name("specimens") / "habits.c"
PATTERNS = {
    "checks_first": r"if \(!a1 \|\| a1->field_0 != 77\) return -2;[^{]*$",
    "picks_a_call": r"= a1 .= 0 \? \w+\(\d\) : \w+\(\d\);",
    "picks_a_number": r"return a1 .= 9 \? (0 : -5|-5 : 0);",
    "falls_back": r"\A(?![^$]*else)",
    "has_cases": r"case 0:[^$]*case 1:[^$]*case 3:[^$]*case 4:[^$]*default:",
    "resets": r"field_0 = 3;\s+a1->field_4 = 5;",
    "calls_back": r"a1\(a2\) \+ 1",
    "finds_a_line": r"memchr\(data, '\\n', size\)",
    "prints_a_slash": r"a2->field_4, \w+, '/'\)",
    "shares_a_tail": r'puts\("(first|second)"\)',
    "uses_slots": r"puts_number\(a1, 40\)",
    "next_serial": r"return \w+;|Leaves a value in (rax|x0),",
    "multiplies": r"Leaves a value in (rdx|x1),",
}


@pytest.mark.parametrize("target", ["elf-x86_64", "elf-aarch64"])
def test_habits_are_undone(toolchain, vitrine, target):
    library = toolchain.build(HABITS, target, "-O2", "-shared", "-fPIC")
    answer = vitrine.ask("decompile", library, *PATTERNS, "--limit", 0)
    functions = answer["functions"]
    assert "int field_4;" in answer["types"] and "void field_" not in answer["types"]
    wrong = [f["code"] for f in functions if not re.search(PATTERNS[f["name"]], f["code"])]
    assert len(functions) == len(PATTERNS) and not wrong, "\n".join(wrong)


def test_an_import_keeps_an_argument_that_is_read_again(toolchain, vitrine):
    source = r"""#include <windows.h>
        HANDLE console;
        int plain(COORD *size) { return SetConsoleScreenBufferSize(console, *size) + 1; }
        __asm__(".globl reads_again\nreads_again: sub $40, %rsp; mov (%rcx), %edx\n"
                "mov %edx, 4(%rcx); mov console(%rip), %rcx\n"
                "call *__imp_SetConsoleScreenBufferSize(%rip); add $40, %rsp; ret");
        int reads_again(COORD *);
        int main(void) { COORD size[2] = {0}; return plain(size) + reads_again(size); }"""
    code = vitrine.text("decompile", toolchain.build(source, "pe-x86_64", "-O1"), "reads_again")
    assert re.search(r"SetConsoleScreenBufferSize\(console, \w+\)", code), code
