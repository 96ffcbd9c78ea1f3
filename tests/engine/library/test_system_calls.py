"""The numbers are those of each processor's own headers."""

import re
import subprocess

import pytest
from support import ROOT
from support.toolchain import COMPILERS

PROGRAM = r"""
#include <asm/unistd.h>
static inline __attribute__((always_inline)) long enter(long n, long a, long b, long c) {
#if defined __x86_64__
    __asm__ volatile("syscall" : "+a"(n) : "D"(a), "S"(b), "d"(c) : "rcx", "r11", "memory");
    return n;
#elif defined __i386__
    __asm__ volatile(GATE : "+a"(n) : "b"(a), "c"(b), "d"(c) : "memory");
    return n;
#else
    register long rn __asm__(NUMBER) = n, ra __asm__(A) = a, rb __asm__(B) = b, rc __asm__(C) = c;
    __asm__ volatile(GATE : "+r"(ra), "+r"(rn) : "r"(rb), "r"(rc) : "memory");
    return RESULT;
#endif
}
#define APART __attribute__((noinline, noipa))
APART long by_number(long n, long a, long b, long c) {
    return enter(n, a, b, c);
}
APART long direct(void) {
    return enter(__NR_socket, 2, 1, 0) + 1;
}
APART long wrapped(long fd, long peer) {
    return by_number(__NR_connect, fd, peer, 16) + 1;
}
APART long ends(long process) {
    return by_number(__NR_kill, process, 9, 0) + 1;
}
#ifdef __i386__
APART long multiplexed(long fd) {
    long words[] = {fd, 5};
    return enter(__NR_socketcall, 4, (long)words, 0) + 1;
}
#endif
void _start(void) {
    for (;;) ends(wrapped(direct(), 0));
}
"""


def registers(gate, number, *arguments, result="ra"):
    names = zip(("GATE", "NUMBER", "A", "B", "C"), (gate, number, *arguments), strict=False)
    return [*(f'-D{name}="{value}"' for name, value in names), f"-DRESULT={result}"]


TARGETS = {
    "x86-64": ("elf-x86_64", []),
    "x86": ("elf-x86", ['-DGATE="int $0x80"']),
    "x86 by vDSO": ("elf-x86", ['-DGATE="call *%%gs:16"']),
    "AArch64": ("elf-aarch64", registers("svc 0", "x8", "x0", "x1", "x2")),
    "Thumb": ("elf-thumb", registers("svc 0", "r7", "r0", "r1", "r2")),
    "ARM": ("elf-a32", registers("svc 0", "r7", "r0", "r1", "r2")),
    "MIPS": (
        "elf-mipsel",
        [*registers("syscall", "$2", "$4", "$5", "$6", result="rn"), "-mno-abicalls"],
    ),
}


@pytest.mark.parametrize("label", TARGETS)
def test_system_calls_are_named_calls_and_count_as_apis(vitrine, toolchain, label):
    target, flags = TARGETS[label]
    built = toolchain.build(
        PROGRAM, target, "-O1", "-static", "-nostdlib", "-fno-pic", "-w", *flags
    )
    code = vitrine.text("decompile", built, "--all")
    assert re.search(r"socket\(AF_INET, SOCK_(STREAM|DGRAM), ", code)
    assert re.search(r"\bconnect\(\w+, [^,]+, 16\)", code) and re.search(
        r"\bkill\(\w+, SIGKILL\)", code
    )
    if target == "elf-x86":
        assert re.search(r"\blisten\(\w+, 5\)", code)
    callers = vitrine.ask("functions", built, "--calls", "connect")["functions"]
    assert [function["name"] for function in callers] == ["wrapped"]
    found = vitrine.ask("capabilities", built)["capabilities"]
    assert any("connect" in capability["name"] for capability in found)


def test_the_c_librarys_wrapper_is_seen_through(vitrine, toolchain):
    source = "#include <sys/syscall.h>\nlong syscall(long, ...);\n"
    source += 'int main(void) { return syscall(SYS_memfd_create, "notes", 1) < 0; }'
    assert 'memfd_create("notes", MFD_CLOEXEC)' in vitrine.text(
        "decompile", toolchain.build(source), "main"
    )


@pytest.mark.parametrize(
    ("column", "target"),
    list(enumerate(["elf-x86_64", "elf-x86", "elf-aarch64", "elf-thumb", "elf-mipsel"], 1)),
)
def test_the_table_has_the_numbers_of_the_headers(column, target):
    lines = (ROOT / "data/system-calls.tsv").read_text().splitlines()
    rows = [line.split("\t") for line in lines if "\t" in line]
    claims = [
        f'_Static_assert(__NR_{row[0]} == {row[column]}, "");' for row in rows if row[column] != "-"
    ]
    assert len(claims) > 290
    command = [*COMPILERS[target], "-fsyntax-only", "-include", "asm/unistd.h", "-xc", "-"]
    subprocess.run(command, input="\n".join(claims), text=True, check=True)
