"""Run by bench/decompile.py, under a Python that has angr. Prints one JSON object.

angr_answers.py functions FILE ADDRESS...   the code of each function, and the time it took
angr_answers.py cases FILE NAME...          a C file for each case"""

import json
import re
import signal
import sys
import time
from typing import Any

import angr  # type: ignore[import-not-found]

MOST_SECONDS = 30  # For one function.
# What angr's code takes for granted.
PRELUDE = """#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>
typedef __int128 int128_t;
typedef unsigned __int128 uint128_t;
#define BITS(x) (8 * sizeof(x))
#define MASK(x) (~0ull >> (64 - BITS(x)))
#define __ROL__(x, n) (MASK(x) & ((MASK(x) & (x)) << (n) % BITS(x) | \\
                                  (MASK(x) & (x)) >> -(n) % BITS(x)))
#define __ROR__(x, n) __ROL__(x, -(n))
#define _INSERT(x, at, part) ((x) & ~(MASK(part) << 8 * (at)) | (MASK(part) & (part)) << 8 * (at))
"""


class OutOfTime(BaseException):
    """angr catches an Exception and tries again."""


def give_up(*_: object) -> None:
    raise OutOfTime


class Analysis:
    def __init__(self, path: str) -> None:
        self.project = angr.Project(path, auto_load_libs=False)
        self.image = self.project.loader.main_object
        self.graph = self.project.analyses.CFGFast(normalize=True, data_references=True)
        self.codes: dict[int, str] = {}

    def code(self, address: int) -> str:
        """Empty if angr fails."""
        if address not in self.codes:
            signal.alarm(MOST_SECONDS)
            try:
                function = self.graph.functions[address]
                result = self.project.analyses.Decompiler(function, cfg=self.graph.model)
                self.codes[address] = result.codegen.text
            except (Exception, OutOfTime):
                self.codes[address] = ""
            signal.alarm(0)
        return self.codes[address]

    def reached(self, address: int, seen: set[int]) -> list[str]:
        """The code of a function, after that of the functions that it names."""
        seen.add(address)
        code, before = self.code(address), []
        for digits in re.findall(r"\bsub_([0-9a-f]+)", code):
            if int(digits, 16) not in seen:
                before += self.reached(int(digits, 16), seen)
        return [*before, code]

    def data(self) -> str:
        """C that puts the file's data at the addresses where angr's code looks for it."""
        start, size = self.image.mapped_base, self.image.max_addr + 1 - self.image.mapped_base
        copies = ""
        for section in self.image.sections:
            if section.occupies_memory and section.filesize and not section.is_executable:
                content = self.project.loader.memory.load(section.vaddr, section.memsize)
                text = "".join(f"\\x{byte:02x}" for byte in content)
                copies += f'__builtin_memcpy((void *){section.vaddr}, "{text}", {len(content)});\n'
        return f"""
            __attribute__((constructor)) static void map_data(void) {{
                mmap((void *){start}, {size}, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
                {copies}
            }}\n"""

    def compilable(self, name: str) -> str:
        """angr does not aim at C that compiles alone, so this adds headers, callees and data."""
        code = "\n".join(self.reached(self.project.loader.find_symbol(name).rebased_addr, set()))
        code = re.sub(
            r"(?m)^extern (.*)\bg_([0-9a-f]+)(.*);",
            r"typedef \1t_\2\3;\n#define g_\2 (*(t_\2 *)0x\2)",
            code,
        )
        return PRELUDE + self.data() + code


def main() -> None:
    mode, path, *targets = sys.argv[1:]
    signal.signal(signal.SIGALRM, give_up)
    start = time.perf_counter()
    analysis = Analysis(path)
    answer: dict[str, Any] = {"version": angr.__version__, "open": time.perf_counter() - start}
    if mode == "cases":
        analysis.project.analyses.CompleteCallingConventions(recover_variables=True)
        answer["codes"] = [analysis.compilable(name) for name in targets]
    else:
        shift = analysis.image.mapped_base - analysis.image.linked_base
        answer |= {"codes": [], "seconds": []}
        for target in targets:
            start = time.perf_counter()
            answer["codes"].append(analysis.code(int(target, 16) + shift))
            answer["seconds"].append(time.perf_counter() - start)
    print(json.dumps(answer))


if __name__ == "__main__":
    main()
