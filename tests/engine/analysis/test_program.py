"""Analysis of stripped builds, against the symbols of the same builds."""

import random
import subprocess
from pathlib import Path

import pytest
from support import BUILD
from support.engine import analyse, load_image, output, patched, strip, symbols_of

SPECIMENS = Path(__file__).parent / "specimens"
SHAPES = SPECIMENS / "shapes.c"
NO_RETURN, MAIN, INCOMPLETE = 2, 16, 64
NO_TABLES = ("-fno-asynchronous-unwind-tables", "-fno-unwind-tables")
UNBOUND = "-Wl,-undefined,dynamic_lookup"
OWN = """guarded negative masked unguarded hoisted threaded quit give_up only_jumped_to jumps
    only_pointed_to never_used main""".split()  # noqa: SIM905

HOSTED = ["elf-x86_64", "elf-x86", "elf-aarch64", "pe-x86_64", "pe-x86"]
HOSTED += [f"{target}-clang" for target in HOSTED[:3]]
BUILDS = [(target, ("-O0",)) for target in HOSTED]
BUILDS += [(target, ("-O2", *NO_TABLES)) for target in HOSTED]
BUILDS += [(target, ("-O3", "-shared", "-fPIC")) for target in HOSTED[:3]]
BUILDS += [(target, ("-Os", "-fno-pie", "-no-pie", *NO_TABLES)) for target in HOSTED[:3]]
EMBEDDED = ["elf-thumb", "elf-a32", "elf-mipsel", "elf-mips-clang", "elf-armel-clang"]
BUILDS += [(target, ("-O2",)) for target in EMBEDDED]
BUILDS += [(target, ("-O0", "-fno-pie", "-no-pie")) for target in EMBEDDED[:3]]
BUILDS += [(target, ("-O2", UNBOUND)) for target in ("macho-x86_64", "macho-aarch64")]


class Build:
    def __init__(self, toolchain, target, flags):
        self.path = toolchain.build(SHAPES, target, *flags)
        self.flags, self.symbols = flags, symbols_of(self.path)
        self.stripped = toolchain.strip(self.path)
        self.program = analyse(self.stripped)

    def function(self, name):
        return self.program.functions[self.symbols[name]]

    def blocks(self, name):
        return [block for block in self.program.blocks if block.function == self.symbols[name]]

    def references(self, name):
        return [r for r in self.program.references if r.function == self.symbols[name]]


@pytest.fixture(scope="module", params=BUILDS, ids=lambda build: build[0] + build[1][0])
def build(request, toolchain):
    return Build(toolchain, *request.param)


def test_every_function_is_found_and_none_invented(build):
    found = {at for at, function in build.program.functions.items() if not function.flags & 1}
    own = {build.symbols[name] for name in OWN}
    assert own <= set(build.program.functions)
    inside = {at for at in found if build.symbols["guarded"] <= at <= build.symbols["never_used"]}
    assert inside <= set(build.symbols.values())
    assert not any(build.function(name).flags & INCOMPLETE for name in OWN)


def test_each_table_has_exactly_its_cases(build):
    for name in ("guarded", "negative", "masked", "unguarded", "hoisted", "threaded"):
        blocks = build.blocks(name)
        assert "tail" not in {block.end for block in blocks}, name
        sizes = {len(set(block.to)) for block in blocks if block.end == "switch"}
        # A compiler may choose comparisons instead, and may move one case into or out of the table.
        assert sizes <= {"threaded": {3}, "hoisted": {8, 9}, "masked": {7, 8}}.get(name, {8}), name
        assert {to for block in blocks for to in block.to} <= {block.address for block in blocks}
    assert "switch" in {block.end for block in build.blocks("threaded")}


def test_no_return_spreads_from_imports_to_callers(build):
    assert {name for name in OWN if build.function(name).flags & NO_RETURN} == {"quit", "give_up"}


def test_calls_and_strings_are_references(build):
    assert build.symbols["only_jumped_to"] in {r.to for r in build.references("jumps")}
    assert build.symbols["quit"] in {r.to for r in build.references("give_up")}
    assert {"puts", "exit"} <= {r.name for r in build.references("quit") if r.kind == "call"}
    offset = build.stripped.read_bytes().index(b"in the loop")
    section = next(
        s for s in load_image(build.stripped).sections if 0 <= offset - s.offset < s.size
    )
    assert section.address + offset - section.offset in {r.to for r in build.references("hoisted")}
    pointers = {(r.source, r.to) for r in build.program.references if r.kind == "pointer"}
    assert (build.symbols["operation"], build.symbols["only_pointed_to"]) in pointers


def test_main_is_named(build):
    assert build.function("main").name == "main"
    assert "-shared" in build.flags or build.function("main").flags & MAIN


@pytest.mark.parametrize("target", HOSTED[:3] + EMBEDDED[::2])
def test_a_static_program_is_found_whole_on_any_number_of_threads(toolchain, tmp_path, target):
    path = toolchain.build(SHAPES, target, "-O2", "-static")
    rows = [line.split() for line in output("readelf", "-sW", path).splitlines()]
    truth = {int(r[1], 16) for r in rows if len(r) > 7 and "FUNC" in r[3] and ".cold" not in r[7]}
    truth = {address & ~(target in EMBEDDED) for address in truth}
    stripped = strip(path, tmp_path)
    one, many = (analyse(stripped, "--threads", count) for count in (1, 7))
    found = {at for at, function in one.functions.items() if at in truth or not function.flags & 1}
    assert 2 * len(found & truth) / (len(found) + len(truth)) > 0.99
    assert one.functions[symbols_of(path)["main"]].name == "main"
    assert one == many


def test_error_stops_only_with_a_status(toolchain):
    source = """
        void error(int, int, const char *, ...);
        void fatal(void) { error(1, 0, "fatal"); }
        void warning(void) { error(0, 0, "warning"); }"""
    for target in HOSTED[:3]:
        program = analyse(toolchain.build(source, target, "-shared", "-fPIC"))
        stops = {f.name for f in program.functions.values() if f.flags & NO_RETURN}
        assert stops == {"fatal"}


def test_a_stub_for_a_function_of_the_same_file_leads_to_it(toolchain):
    path = toolchain.build(SHAPES, "elf-x86_64", "-O3", "-shared", "-fPIC")
    stub = next(f for f in analyse(path).functions.values() if f.name == "quit@plt")
    assert (stub.target, stub.is_import) == (symbols_of(path)["quit"], False)


@pytest.mark.parametrize(
    ("target", "flags"),
    [
        ("elf-x86_64", ("-shared", "-fPIC")),
        ("elf-x86-clang", ("-shared", "-fPIC", "-nostdlib")),
        ("elf-armel-clang", ("-shared", "-fPIC", "-nostdlib")),
        ("elf-mips-clang", ("-shared", "-fPIC", "-nostdlib")),
        ("macho-aarch64", ("-shared", UNBOUND)),
        *(
            (target, ("-fexceptions", "-shared", "-Wl,/noentry,/force:unresolved,/debug:symtab"))
            for target in ("pe-x86_64-msvc", "pe-aarch64-msvc")
        ),
    ],
)
def test_a_catch_block_belongs_to_its_function(toolchain, target, flags):
    path = toolchain.build(SPECIMENS / "classes.cpp", target, "-O2", *flags)
    program, offset = analyse(path), path.read_bytes().index(b"caught")
    section = next(s for s in load_image(path).sections if 0 <= offset - s.offset < s.size)
    text = section.address + offset - section.offset
    users = {program.functions[r.function].name for r in program.references if r.to == text}
    assert users == {"zoo::visit"}
    names = {function.name for function in program.functions.values()}
    assert {"zoo::Animal::legs", "zoo::Animal::~Animal", "zoo::twice<int>"} <= names


def test_a_part_that_saves_more_registers_belongs_to_its_function(toolchain):
    """Microsoft's compiler for ARM64 gives such a part an unwind entry of its own."""
    source = r"""__asm__(".globl whole\n whole: stp x29, x30, [sp, #-32]!\n cbz x0, 1f\n"
        "part: str x19, [sp, #16]\n mov x19, x0\n ldr x0, [x19]\n ldr x19, [sp, #16]\n"
        "1: ldp x29, x30, [sp], #32\n ret\n"
        ".section .xdata, \"dr\"\n .p2align 2\n"
        "whole_info: .long 0x08000002\n .byte 0x83, 0xe4, 0xe3, 0xe3\n"
        "part_info: .long 0x10000006\n .byte 0xd0, 0x02, 0xe5, 0x83, 0xe4, 0xe3, 0xe3, 0xe3\n"
        ".section .pdata, \"dr\"\n .p2align 2\n .rva whole, whole_info, part, part_info\n");"""
    path = toolchain.build(source, "pe-aarch64-msvc", "-shared", "-Wl,/noentry,/export:whole")
    assert [(f.name, f.size) for f in analyse(path).functions.values()] == [("whole", 32)]


def test_profiles_look_ever_further(toolchain, tmp_path):
    path = toolchain.build(SHAPES, "elf-x86_64", "-O2", *NO_TABLES)
    unused, stripped = symbols_of(path)["never_used"], strip(path, tmp_path)
    fast = analyse(stripped, "--profile", "fast")
    assert unused not in fast.functions and "fast profile" in fast.limitations[0]
    assert unused in analyse(stripped).functions
    dead = 'int main(void) { __asm__("jmp 1f; inc %eax; inc %eax; 1:"); }'
    sizes = [
        next(
            f.size
            for f in analyse(toolchain.build(dead), "--profile", profile).functions.values()
            if f.name == "main"
        )
        for profile in ("default", "deep")
    ]
    assert sizes[1] == sizes[0] + 4


def test_another_processor_is_a_limitation(toolchain):
    program = analyse(toolchain.build(SHAPES, "elf-riscv", "-shared", "-fPIC"))
    assert not program.functions
    assert "riscv is not a supported processor" in program.limitations[0]


def test_a_function_beyond_the_budget_is_cut_and_says_so(tmp_path):
    (tmp_path / "long").write_bytes(b"\xff\xc0" * 300_000 + b"\xc3")
    program = analyse(tmp_path / "long", "--arch", "x86_64", "--show", "functions")
    assert program.functions[0].flags & INCOMPLETE
    assert "the deep profile has a larger one" in program.limitations[0]


def test_a_snapshot_gives_the_same_program_unless_it_is_damaged(toolchain, tmp_path):
    path, snapshot = toolchain.build(SHAPES, "pe-x86", "-O0"), tmp_path / "snapshot"
    assert analyse(path, "--save", snapshot) == analyse(path, "--load", snapshot)
    data, rng = snapshot.read_bytes(), random.Random(1)
    attempts = [(data[: len(data) // 2], "default"), (data, "deep"), (b"", "default")]
    for at in rng.sample(range(len(data) // 2), 8):
        attempts.append((data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :], "default"))
    analyse(path, "--save", snapshot, "--claim-instructions", str(1 << 28))
    attempts.append((snapshot.read_bytes(), "default"))
    for damaged, profile in attempts:
        snapshot.write_bytes(damaged)
        command = [BUILD / "tests/probe_program", path, "--load", snapshot, "--profile", profile]
        assert subprocess.run(command, capture_output=True).stderr == b"the snapshot was refused\n"


@pytest.mark.parametrize(
    ("target", "flags"),
    [
        ("elf-x86_64", ("-O0",)),
        ("elf-x86", ("-O2", "-c")),
        ("elf-aarch64", ("-O0",)),
        ("elf-thumb", ("-O2", "-s")),
        ("elf-mipsel", ("-O2", "-s")),
        ("pe-x86", ("-O2", "-s")),
        ("pe-x86_64", ("-O2", "-s")),
        ("macho-aarch64", ("-O2", UNBOUND)),
    ],
)
def test_a_damaged_file_still_loads_and_is_analysed(toolchain, tmp_path, target, flags):
    path, rng = toolchain.build(SHAPES, target, *flags), random.Random(target)
    places = [at for at, byte in enumerate(path.read_bytes()) if byte]
    for _ in range(25):
        choices = (b"\xff" * 4, bytes(4), rng.randbytes(4), rng.randbytes(1))
        edits = [(rng.choice(places), rng.choice(choices)) for _ in range(rng.choice((2, 16, 128)))]
        program = analyse(patched(path, tmp_path, *edits))
        assert {block.function for block in program.blocks} == set(program.functions)


def test_microsofts_two_level_table_among_the_code_is_read_and_skipped(toolchain):
    """No compiler here emits this shape, so it is written out."""
    source = r"""__asm__(".intel_syntax noprefix; .globl start; start:"
        "cmp ecx, 5; ja other; movsxd rax, ecx; lea rdx, [rip + __ImageBase];"
        "movzx eax, byte ptr [rdx + rax + indices@IMGREL];"
        "mov ecx, dword ptr [rdx + 4 * rax + cases@IMGREL]; add rcx, rdx; jmp rcx;"
        "one: mov eax, 1; ret; two: mov eax, 2; ret; other: xor eax, eax; ret;"
        "cases: .rva one, two, other; indices: .byte 0, 1, 1, 2, 0, 1; int3;"
        "unused: push rbx; pop rbx; ret");"""
    flags = "-Wl,/entry:start,/subsystem:console,/debug:symtab"
    path = toolchain.build(source, "pe-x86_64-msvc", flags)
    program, symbols = analyse(path), symbols_of(path)
    cases = [symbols[name] for name in ("one", "two", "other")]
    assert [block.to for block in program.blocks if block.end == "switch"] == [cases]
    assert set(program.functions) == {symbols["start"], symbols["unused"]}


def test_code_that_ends_in_part_of_an_instruction_is_not_read_past(tmp_path):
    (tmp_path / "cut").write_bytes(b"\xc0\x03\x5f\xd6" + b"\x02" * 10)
    assert list(analyse(tmp_path / "cut", "--arch", "aarch64").functions) == [0]


def test_the_sweep_goes_on_after_aarch64_code_that_calls_outside_the_file(vitrine, tmp_path):
    push, pop, ret, call_far = 0xA9BF7BFD, 0xA8C17BFD, 0xD65F03C0, 0x95000000
    words = [ret, push, call_far, pop, ret, push, pop, ret]
    (path := tmp_path / "code").write_bytes(b"".join(word.to_bytes(4, "little") for word in words))
    listed = vitrine.ask("functions", path, "--arch", "aarch64")["functions"]
    assert "0x14" in [function["addr"] for function in listed]
