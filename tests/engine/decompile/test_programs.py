"""What a whole program has beyond its functions: threads' variables, constructors, entry points,
and the relocations that bind its data."""

import re
import subprocess

import pytest
from support.engine import load_image, patched

WHOLE = r"""
#include <locale.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
static __thread int depth = 40;
static int ready;
static jmp_buf escape;
static const char *const words[] = {"none", "one", "two"};
__attribute__((constructor)) static void before(void) { ready = getpid() > 0; }
__attribute__((destructor)) static void after(void) { fputs("after\n", stdout); }
__attribute__((noinline)) static void dive(int n) { if (++depth > 44) longjmp(escape, n); }
int main(int argc, char **argv) {
    volatile int rounds = 0;
    for (int option; (option = getopt(argc, argv, "n:")) != -1;) fputs(optarg, stdout);
    if (!setjmp(escape)) for (;; rounds++) dive(argc);
    fprintf(stdout, " %d %d %d %s %d\n", ready, rounds, depth, words[argc % 3], optind);
    return 3;
}
"""


@pytest.mark.parametrize("flags", [("-O0",), ("-O2",), ("-O2", "-no-pie", "-fno-pie")])
def test_a_program_works_when_rebuilt_from_its_main(toolchain, vitrine, flags):
    original = toolchain.build(WHOLE, "elf-x86_64", "-s", *flags)
    code = vitrine.ask("decompile", original, "main", "--compilable")["functions"][0]["code"]
    rebuilt = toolchain.build(code, "elf-x86_64", "-w", "-lm")
    runs = [subprocess.run([p, "-n", "x", "y"], capture_output=True) for p in (original, rebuilt)]
    assert [(run.returncode, run.stdout) for run in runs] == [(3, b"x 1 4 45 one 3\nafter\n")] * 2


def code_of(vitrine, program, target):
    return vitrine.ask("decompile", program, target)["functions"][0]["code"]


COUNTER = """
__thread int other = 5, counter = 7;
int bump(int by) { return counter += by; }
int main(int argc, char **argv) { return bump(argc) + other; }
"""


@pytest.mark.parametrize(
    ("target", "flags"),
    [
        ("elf-x86_64", ()),
        ("elf-x86_64", ("-shared", "-fPIC")),
        ("elf-x86_64", ("-shared", "-fPIC", "-mtls-dialect=gnu2")),
        ("elf-x86_64", ("-shared", "-fPIC", "-ftls-model=initial-exec")),
        ("elf-x86", ()),
        ("elf-x86", ("-shared", "-fPIC")),
        ("elf-aarch64", ()),
        ("elf-aarch64", ("-shared", "-fPIC")),
        ("elf-thumb", ()),
        ("elf-thumb", ("-shared", "-fPIC")),
        ("elf-mipsel", ()),
        ("elf-mipsel", ("-shared", "-fPIC")),
        ("macho-x86_64", ("-Wl,-undefined,dynamic_lookup",)),
        ("macho-aarch64", ("-Wl,-undefined,dynamic_lookup",)),
    ],
)
def test_a_threads_variable_is_a_variable(toolchain, vitrine, target, flags):
    code = code_of(vitrine, toolchain.build(COUNTER, target, "-O2", *flags), "bump")
    assert re.search(r"\bcounter \+?= ", code) and not re.search(r"tls|tlv|\*", code), code


# What Microsoft's C library would bring is spelled out.
WINDOWS_COUNTER = r"""
__declspec(thread) int other = 5, counter = 7;
unsigned _tls_index;
__asm__(".globl __tls_array\n__tls_array = 0x2c");
#pragma section(".tls", read, write)
#pragma section(".tls$ZZZ", read, write)
__declspec(allocate(".tls")) char _tls_start;
__declspec(allocate(".tls$ZZZ")) char _tls_end;
const struct { void *start, *end, *index, *callbacks; int zeros, flags; } _tls_used = {
    &_tls_start, &_tls_end, &_tls_index};
__declspec(dllexport) __declspec(noinline) int bump(int by) { return counter += by; }
int main(void) { return bump(2) + other; }
"""


@pytest.mark.parametrize("target", ["pe-x86_64-msvc", "pe-x86-msvc", "pe-aarch64-msvc"])
def test_a_threads_variable_is_a_variable_on_windows(toolchain, vitrine, target):
    program = toolchain.build(WINDOWS_COUNTER, target, "-O2", "-Wl,/entry:main")
    code = code_of(vitrine, program, "bump")
    assert re.search(r"\bthread_8 \+?= ", code) and "*" not in code, code


POINTERS = """
int puts(const char *);
static const char *words[] = {"north", "south", "east", "west"};
int (*const say[])(const char *) = {puts, puts};
const char **all(void) { return words; }
int greet(void) { return puts("hello") + 1; }
"""


@pytest.mark.parametrize("target", ["elf-aarch64-clang", "elf-x86-clang"])
@pytest.mark.parametrize("packing", ["android", "android+relr,--use-android-relr-tags"])
def test_androids_packed_relocations_are_read(toolchain, vitrine, target, packing):
    flags = "-shared", "-fPIC", "-nostdlib", f"-Wl,--pack-dyn-relocs={packing}"
    library = toolchain.build(POINTERS, target, *flags)
    assert len(vitrine.ask("xrefs", library, "puts")["references"]) >= 3
    assert '"west"' in vitrine.text("read", library, "words", "--type", "pointer", "--count", 4)


@pytest.mark.parametrize("target", ["pe-x86_64", "pe-x86", "pe-x86_64-msvc", "pe-aarch64-msvc"])
def test_a_coff_object_is_linked(toolchain, vitrine, target):
    code = code_of(vitrine, toolchain.build(POINTERS, target, "-c", "-O2"), "greet")
    assert 'return puts("hello") + 1;' in code, code


def test_functions_have_the_names_in_gnu_debugdata(toolchain, vitrine):
    program = toolchain.with_mini_debug_info(toolchain.build(WHOLE, "elf-x86_64", "-O2"))
    assert "longjmp" in code_of(vitrine, program, "dive")


def test_what_is_not_read_is_a_limitation(toolchain, vitrine, tmp_path):
    flags = "--target=mips64-linux-gnuabin32", "-c"
    assert "n32" in vitrine.text("info", toolchain.build(POINTERS, "elf-mips", *flags))
    library = toolchain.build(POINTERS, "elf-x86_64", "-shared", "-fPIC")
    table = next(s for s in load_image(library).sections if s.name == ".rela.dyn")
    odd = patched(library, tmp_path, (table.offset + 8, b"\xf0"))
    assert "were skipped (1" in vitrine.text("info", odd)


LITERALS = """
#include <fcntl.h>
#include <wchar.h>
int check(const wchar_t *word) {
    return wcscmp(word, L"-s") && wcscmp(word, L"--silently") ? open("/dev/null", 0) : 0;
}
"""


@pytest.mark.parametrize("target", ["elf-x86_64", "elf-mips-clang", "pe-x86_64"])
def test_literals_are_whole(toolchain, vitrine, target):
    library = toolchain.build(LITERALS, target, "-O2", "-shared", "-fPIC")
    code = code_of(vitrine, library, "check")
    assert all(text in code for text in ('L"-s"', 'L"--silently"', '"/dev/null"')), code
    assert "--silently" in vitrine.text("strings", library)


DRIVER = (
    "-s",
    "-nostartfiles",
    "-eDriverEntry",
    "-Wl,--subsystem,native,--wdmdriver,--exclude-all-symbols",
)


@pytest.mark.parametrize(
    ("name", "parameters", "flags"),
    [
        ("wWinMain", "HINSTANCE a, HINSTANCE b, LPWSTR c, int d", ("-nostartfiles", "-ewWinMain")),
        ("wmain", "int d, wchar_t **c", ("-municode",)),
        ("WinMain", "HINSTANCE a, HINSTANCE b, LPSTR c, int d", ("-s", "-mwindows")),
        ("wmain", "int d, wchar_t **c", ("-s", "-municode")),
        ("DllMain", "HINSTANCE a, DWORD d, LPVOID c", ("-shared",)),
        ("DllMain", "HINSTANCE a, DWORD d, LPVOID c", ("-s", "-shared")),
        ("DriverEntry", "void *c, long d", DRIVER),
    ],
)
def test_main_finds_windows_entry_points(toolchain, vitrine, name, parameters, flags):
    source = f"#include <windows.h>\nint {name}({parameters}) {{ Sleep(d + 77); return !c; }}"
    code = code_of(vitrine, toolchain.build(source, "pe-x86_64", "-O2", *flags), "main")
    assert f" {name}(" in code and "+ 77" in code, code
