"""Obfuscated code reads as its source does, and still does the same."""

import random
import re

import pytest
from proof.builds import Build, Cache, own_sources
from proof.obfuscator import STYLES, has_dispatcher, obfuscate
from proof.trials import Trial, expected_calls, try_case, vitrine_decompiler
from support.product import PROGRAM

BUILDS = [Build("gcc", "O0"), Build("clang", "O2"), Build("aarch64", "O2"), Build("mipsel", "O0")]


@pytest.fixture
def cache(toolchain):
    return Cache(toolchain.folder / "obfuscated")


def source_of(case):
    source = next(source for source in own_sources() if case in source.cases)
    others = rf"^CASE\((?!{case}\))\w+\) \{{$.*?^\}}"
    return type(source)(case, re.sub(others, "", source.text, flags=re.M | re.S))


@pytest.mark.parametrize(
    ("style", "build"), list(zip(STYLES, [*BUILDS, Build("gcc32", "O0")], strict=True)), ids=str
)
def test_a_flattened_case_loses_its_dispatcher_and_behaves_the_same(vitrine, cache, style, build):
    plain = source_of("shortest_paths")
    flat = obfuscate(cache, plain, style)
    assert expected_calls(cache, flat, plain.name) == expected_calls(cache, plain, plain.name)
    outcome = try_case(
        cache, vitrine_decompiler(PROGRAM, vitrine.env), Trial(flat, plain.name, build)
    )
    assert not outcome.failure and "dispatcher on a state variable was undone" in outcome.code
    assert not has_dispatcher(flat, plain.name, outcome.code) and "0xdead0001" not in outcome.code
    if style != "relative":  # Whose code has only the differences of states.
        assert has_dispatcher(
            flat, plain.name, vitrine.text("decompile", outcome.library, plain.name, "--raw")
        )


def test_triage_reports_obfuscation_and_not_a_state_machine(vitrine, toolchain, cache):
    flat = obfuscate(cache, source_of("shortest_paths"), "switch")
    report = vitrine.ask("triage", cache.library(flat, Build("gcc", "O0")))
    found = " ".join(behavior["description"] for behavior in report["behaviors"])
    assert "dispatcher" in found
    bogus = "if (a * (a + 1) & 1) puts(*words); a = (a | b) - (a & b); b = (a ^ b) + 2 * (a & b);"
    source = (
        f"int main(int n, char **words) {{ unsigned a = n, b = **words; {bogus * 4} return b; }}"
    )
    report = vitrine.ask("triage", toolchain.build(source, "elf-x86_64-clang", "-w"))
    found = " ".join(behavior["description"] for behavior in report["behaviors"])
    assert "always come out the same" in found and "disguise arithmetic" in found
    machine = """int main(int count, char **words) {
        for (int state = 0, sum = 0;;) switch (state) {
            case 0: sum += count; state = **words ? 1 : 2; break;
            case 1: sum *= *++*words; state = 3; break;
            case 2: sum -= 7; state = 3; break;
            case 3: state = sum > 99 ? 4 : 0; break;
            case 4: return sum;
        } }"""
    assert not vitrine.ask("triage", toolchain.build(machine)).get("behaviors")


@pytest.mark.parametrize("qualifier", ["", "volatile"])
@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("target", ["elf-x86_64", "elf-x86_64-clang", "elf-aarch64"])
def test_a_table_of_labels_keeps_all_of_its_cases(vitrine, toolchain, target, level, qualifier):
    source = f"""int run(int n) {{
        static void *const labels[] = {{&&test, &&times, &&less, &&last, &&end}};
        {qualifier} int state = 0; int product = 1;
        next: goto *labels[state];
        test: state = n > 1 ? 1 : 3; goto next;
        times: product *= n; state = 2; goto next;
        less: n--; state = 0; goto next;
        last: product += 71; state = 4; goto next;
        end: return product; }}"""
    built = toolchain.build(source, target, level, "-shared", "-fPIC")
    code = vitrine.text("decompile", built, "run")
    assert re.search(r" \*=? ", code) and re.search(r"\+=? 71", code)


def test_a_field_that_a_callee_may_change_is_no_state_of_the_callers(vitrine, toolchain):
    source = """struct job { int size, step; }; void work(struct job *);
        int run(void) { struct job job = {0, 0};
            for (;;) switch (job.step) {
                case 0: job.step = 1; work(&job); break;
                case 1: job.step = 2; work(&job); break;
                case 2: job.step = 3; work(&job); break;
                default: return job.size;
            } }"""
    code = vitrine.text(
        "decompile", toolchain.build(source, "elf-x86_64", "-shared", "-fPIC"), "run"
    )
    assert "dispatcher" not in code and "while (true)" in code


def test_only_tests_that_hold_for_all_inputs_are_decided(vitrine, toolchain):
    tests = {
        "x * (x + 1) % 2 == 0": True,
        "(x * x & 3) < 2": True,
        "7 * y * y - 1 != x * x": True,
        "(x * x & 7) != 4": False,
        "(x * x * x - x) % 3 == 0": False,  # Only until it wraps.
        "x * x + y * y != 25": False,
    }
    source = "int puts(const char *);" + "".join(
        f'void f{i}(unsigned x, unsigned y) {{ if (!({test})) puts("reached"); }}'
        for i, test in enumerate(tests)
    )
    built = toolchain.build(source, "elf-x86_64-clang", "-shared", "-fPIC")
    for i, is_opaque in enumerate(tests.values()):
        assert ('puts("reached")' not in vitrine.text("decompile", built, f"f{i}")) == is_opaque


def test_any_linear_mixture_of_a_sum_is_read_as_the_sum(vitrine, toolchain):
    """Random multiples of identities for zero are added, so no pattern can know the result."""
    rng, bodies = random.Random(1), []
    for _ in range(20):
        terms = ["x", "y"]
        for _ in range(3):
            a, b = rng.sample(["x", "y", "z", "~x", "(x ^ z)", "(y | z)"], 2)
            zero = rng.choice(
                [[(1, f"({a} | {b})"), (1, f"({a} & {b})"), (-1, a), (-1, b)],
                 [(1, f"({a} ^ {b})"), (2, f"({a} & {b})"), (-1, a), (-1, b)]]
            )  # fmt: skip
            factor = rng.randrange(2, 99)
            terms += [f"{times * factor} * {term}" for times, term in zero]
        bodies.append(" + ".join(rng.sample(terms, len(terms))))
    source = "".join(
        f"unsigned f{i}(unsigned x, unsigned y, unsigned z) {{ return {body}; }}"
        for i, body in enumerate(bodies)
    )
    built = toolchain.build(source, "elf-x86_64-clang", "-shared", "-fPIC")
    for i in range(len(bodies)):
        assert re.search(r"return a[12] \+ a[12];", vitrine.text("decompile", built, f"f{i}"))


def test_the_index_of_a_loop_in_a_long_function_is_no_state(vitrine, toolchain):
    calls = "".join(f"note({1000 + i});" for i in range(400))
    source = f"""void note(int); _Noreturn void fail(void);
        void counts(void) {{
            {calls}
            for (int i = 116; i < 132; i++) {{ if (i - 116ul >= 16) fail(); note(i); }}
        }}"""
    library = toolchain.build(source, "elf-x86_64", "-O0", "-shared", "-fPIC")
    [function] = vitrine.ask("decompile", library, "counts")["functions"]
    assert "i < 132" in function["code"] and "dispatcher" not in function["code"]
