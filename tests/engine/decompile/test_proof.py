"""The round trip's own parts: it must notice wrong code, and its cases must have one meaning."""

import subprocess

import pytest
from proof.builds import SOURCE_FLAGS, SPECIMENS, Cache, Source, own_sources
from proof.trials import expected_calls, judge

SOURCE = Source("tiny", '#include "case.h"\nCASE(tiny) { p[n] = a; return a < b; }')


@pytest.fixture(scope="module")
def cache(toolchain):
    return Cache(toolchain.folder / "roundtrip")


@pytest.mark.parametrize(
    ("body", "verdict"),
    [
        ("p[n] = a; return b > a;", ""),
        ("p[n] = a; return a <= b;", "returns 0x1, not 0x0"),
        ("p[n] = a; return (int)a < (int)b;", "returns"),
        ("p[n] = a; p[256] = 1; return a < b;", "p[256] is 0x1, not 0x0"),
        ("return c;", "not compiled: 'c' undeclared"),
        ("return *(volatile char *)0;", "crashed"),
        ("exit(0);", "crashed"),
        ("for (;;);", "endless"),
    ],
)
def test_code_is_judged_by_what_it_does(cache, body, verdict):
    code = f"int tiny(char *p, unsigned n, unsigned a, unsigned b) {{ {body} }}"
    found = judge(cache, SOURCE, "tiny", code)
    assert verdict in found and bool(found) == bool(verdict)


@pytest.mark.parametrize("source", own_sources(), ids=lambda source: source.name)
def test_cases_have_no_undefined_behaviour_and_ignore_the_sign_of_char(cache, toolchain, source):
    chooser = "".join(
        f'if (!strcmp(name, "{case}")) return {case}(p, n, a, b);' for case in source.cases
    )
    text = f"""{source.text}
        #include <stdlib.h>
        #include <string.h>
        CASE(tried_case) {{ const char *name = getenv("CASE"); {chooser} abort(); }}"""
    checks = ["-fsanitize=undefined,float-cast-overflow", "-fsanitize-undefined-trap-on-error"]
    program = toolchain.build(
        text, "elf-x86_64", SPECIMENS / "driver.c", *SOURCE_FLAGS, *checks, "-funsigned-char", "-lm"
    )
    for case in source.cases:
        calls = subprocess.check_output([program, str(source.rounds)], env={"CASE": case})
        assert calls == expected_calls(cache, source, case), case
