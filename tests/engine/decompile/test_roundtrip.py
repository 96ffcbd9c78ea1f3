"""Decompiled code does what its source does. bench/roundtrip.py tries every case in every build."""

import random

import pytest
from proof.builds import BUILDS, COMPILERS, Build, Cache, own_sources
from proof.trials import Trial, judge, try_case, vitrine_decompiler
from support.product import PROGRAM

# Trials that once failed, named as bench/roundtrip.py prints them: "quick_sort-clang-O2".
REGRESSIONS = {
    "add_rotate_xor-clang-O1",
    "alloca_in_a_loop-clang-hardened",
    "bisection-clang-Os",
    "bisection-gcc-O0",
    "bisection-mipsel-O2",
    "calculate-thumb-O2",
    "divide_by_variables-armel-clang-O2",
    "queens-thumb-O2",
    "sparse_switch-arm-O2",
    "standard_deviation-armel-clang-O2",
    "wide_shifts-mipsel-clang-O2",
    "changed_fields-gcc32-O3",
    "conventions-gcc-O2",
    "count_bits-mingw32-Os",
    "crc_by_table-gcc32-O2",
    "feistel_blocks-gcc-hardened",
    "float_dot_product-mingw32-O3",
    "float_structs-mingw32-Os",
    "large_structs-gcc-Os",
    "long_addition-gcc-O2",
    "multiply_matrices-clang-avx2",
    "polynomial-aarch64-O3",
    "stack_machine-clang-O1",
    "stack_machine-gcc32-Os",
    "standard_deviation-mingw32-O0",
    "tagged_values-gcc-O1",
    "threaded_code-clang-O2",
    "threaded_code-gcc-O1",
    "threaded_code-arm-O2",
    "threaded_code-mipsel-O2",
    "threaded_code-thumb-O2",
    "two_entries-mingw32-O0",
    "variadic_integers-gcc-O3",
    "variadic_integers-mingw64-O3",
    "variadic_mixture-gcc32-O1",
    "virtual_methods-aarch64-O1",
    "virtual_methods-clang-O1",
    "virtual_methods-gcc32-O1",
    "xor_bytes-gcc-O1",
    "xor_bytes-mingw32-Os",
    "xor_bytes-mingw32-avx2",
}


def quick_trials():
    """Each case in one build, and half of them in a second. The compilers take turns."""
    trials, compilers = [], [name for name in COMPILERS if not Build(name, "O2").is_big_endian]
    for index, source in enumerate(own_sources()):
        draw = random.Random(source.name)
        turns = [compilers[(2 * index + turn) % len(compilers)] for turn in range(2)]
        builds = [draw.choice([b for b in BUILDS if b.compiler == name]) for name in turns]
        wanted = {builds[0]: source.cases, builds[1]: source.cases[::2]}
        every = (Trial(source, case, build) for build in BUILDS for case in source.cases)
        trials += [t for t in every if t.case in wanted.get(t.build, ()) or str(t) in REGRESSIONS]
    assert {str(trial) for trial in trials} >= REGRESSIONS
    return trials


@pytest.mark.parametrize("trial", quick_trials(), ids=str)
def test_decompiled_code_behaves_as_its_source(toolchain, vitrine, trial):
    cache = Cache(toolchain.folder / "roundtrip")
    outcome = try_case(cache, vitrine_decompiler(PROGRAM, vitrine.env), trial)
    assert not outcome.failure, f"{outcome.failure}\n{outcome.code}"


@pytest.mark.parametrize("case", ["calculate", "many_arguments", "stack_machine", "callbacks"])
def test_big_endian_code_behaves_as_its_source_where_the_order_does_not_show(
    toolchain, vitrine, case
):
    cache = Cache(toolchain.folder / "roundtrip")
    source = next(source for source in own_sources() if case in source.cases)
    library = cache.library(source, Build("mips-clang", "O0"))
    code = vitrine_decompiler(PROGRAM, vitrine.env)(library, case)
    assert not judge(cache, source, case, code), code
