"""Ghidra does not aim at C that compiles alone. This gives its code what it takes for granted: its
types and operators, the functions that a case calls, and the file's data."""

import re
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

# Where the data goes, since the file's own addresses start at 0.
BASE = 0x10000000

PRELUDE = """#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
typedef unsigned char byte, uchar, undefined, undefined1;
typedef signed char sbyte;
typedef unsigned short ushort, undefined2;
typedef unsigned uint, undefined3, undefined4, uint3;
typedef unsigned long ulong, ulonglong, undefined5, undefined6, undefined7, undefined8;
typedef unsigned long uint5, uint6, uint7;
typedef long longlong, int5, int6, int7;
typedef int int3;
typedef long code();
typedef unsigned __int128 wide;
#define LOW(x, size) ((wide)(x) & ~(wide)0 >> (128 - 8 * (size)))
#define SIGNED(x, size) ((__int128)((wide)(x) << (128 - 8 * (size))) >> (128 - 8 * (size)))
#define ABS(x) fabs(x)
#define SQRT(x) sqrt(x)
#define ROUND(x) rint(x)
#undef NAN
#define NAN(x) isnan(x)
#define POPCOUNT(x) __builtin_popcountll(LOW(x, sizeof(x)))
#define LZCOUNT(x) ((x) ? __builtin_clzll(LOW(x, sizeof(x))) - 64 + 8 * sizeof(x) : 8 * sizeof(x))
"""


def holder(size: int) -> str:
    kinds = [(1, "uchar"), (2, "ushort"), (4, "uint"), (8, "ulong")]
    return next((name for most, name in kinds if size <= most), "wide")


def operator(name: str, digits: str) -> str:
    """The macro for such a name as CONCAT44, whose digits are sizes in bytes."""
    if name in ("CARRY", "SCARRY", "SBORROW"):
        read, sign = "LOW" if name == "CARRY" else "SIGNED", "-" if name == "SBORROW" else "+"
        exact = f"({read}(a, {digits}) {sign} {read}(b, {digits}))"
        return f"#define {name}{digits}(a, b) ({exact} != {read}({exact}, {digits}))\n"
    cut = 2 if len(digits) > 2 and digits[0] == "1" and name in ("SUB", "CONCAT") else 1
    first, second = int(digits[:cut]), int(digits[cut:])
    bodies = {
        "CONCAT": f"(a, b) (({holder(first + second)})(LOW(a, {first}) << 8 * {second}"
        f" | LOW(b, {second})))",
        "SUB": f"(a, at) (({holder(second)})LOW((wide)(a) >> 8 * (at), {second}))",
        "ZEXT": f"(a) (({holder(second)})LOW(a, {first}))",
        "SEXT": f"(a) (({holder(second)})SIGNED(a, {first}))",
    }
    return f"#define {name}{digits}{bodies[name]}\n"


def data(library: Path) -> str:
    """C that maps the file's segments, and applies the relocations that only add the base."""
    listing = subprocess.check_output(["readelf", "-lrW", library], text=True)
    content, steps = library.read_bytes(), ""
    for row in re.findall(r"LOAD +0x(\w+) 0x(\w+) \w+ 0x(\w+)", listing):
        offset, address, size = (int(number, 16) for number in row)
        text = "".join(f"\\x{byte:02x}" for byte in content[offset : offset + size])
        steps += f'memcpy((void *){BASE + address}, "{text}", {size});\n'
    for place, target in re.findall(r"(?m)^(\w+) +\w+ \w+_RELATIVE +(\w+)", listing):
        steps += f"*(long *){BASE + int(place, 16)} = {BASE + int(target, 16)};\n"
    return f"""__attribute__((constructor)) static void map_data(void) {{
        mmap((void *){BASE}, 1 << 24, PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
        {steps}}}\n"""


def reached(codes: Mapping[str, str], name: str, seen: set[str]) -> list[str]:
    """The code of a function, after that of the functions that it names."""
    seen.add(name)
    before: list[str] = []
    for other in re.findall(r"\bFUN_\w+", codes[name]):
        if other in codes and other not in seen:
            before += reached(codes, other, seen)
    return [*before, codes[name]]


def compilable(library: Path, functions: Sequence[Mapping[str, str]], case: str) -> str:
    """The text does not say what type a global has, so any but a pointer is taken for bytes."""
    codes = {each["name"]: each.get("code", "") for each in functions}
    code = "\n".join(reached(codes, case, set()))
    macros = "".join(
        operator(name, digits)
        for name, digits in sorted(
            set(re.findall(r"\b(CONCAT|SUB|ZEXT|SEXT|CARRY|SCARRY|SBORROW)(\d+)\(", code))
        )
    )
    for name, kind, digits in sorted(
        set(re.findall(r"\b((PTR|DAT|UNK)_\w*?([0-9a-f]{8}))\b", code))
    ):
        kept = "undefined *" if kind == "PTR" else "undefined"
        macros += f"#define {name} (*({kept} *){BASE + int(digits, 16)})\n"

    def part(match: re.Match[str]) -> str:
        return f"(*({holder(int(match[3]))} *)((char *)&{match[1]} + {match[2]}))"

    code = re.sub(r"(\w+)\._(\d+)_(1|2|4|8)_", part, code)
    # The canary is read through a register that C cannot name.
    code = re.sub(r"\*\(long \*\)\(in_FS_OFFSET \+ 0x28\)", "0", code)
    return PRELUDE + macros + data(library) + code
