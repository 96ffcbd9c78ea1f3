"""The lifters against Unicorn, over the instruction forms of real libraries.

VITRINE_LIFTER_TRIALS sets the random states for each form; `pytest -s` shows the share covered.
"""

import functools
import os
import re
import subprocess
from collections import Counter, defaultdict
from contextlib import closing

import pytest
from support.emulation import (
    ADDRESS,
    X86,
    AArch64,
    Comparison,
    are_equal_but_for_nans,
)
from support.toolchain import COMPILERS

TRIALS = int(os.environ.get("VITRINE_LIFTER_TRIALS", "3"))
LIBRARIES = ("libc.so.6", "libm.so.6", "libstdc++.so.6", "libgcc_s.so.1", "libgomp.so.1")
COMBINED = {"below_equal", "less", "less_equal"}
FLAGS = {"cf", "pf", "zf", "sf", "of"} | COMBINED

# What the manuals leave undefined, or what the IR does not model, after each instruction.
UNDEFINED = [
    (r"i?mul|i?div|bs[fr]|[lt]zcnt|bextr", FLAGS - {"cf", "of", "zf"}),
    (r"i?mul", {"zf"}),
    (r"i?div|bs[fr]|[lt]zcnt|bt[crs]?", {"of"}),
    (r"i?div|bs[fr]", {"cf"}),
    (r"i?div", {"zf"}),
    (r"bt[crs]?", FLAGS - {"cf"}),
    (r"s[ah][lr]d?|r[oc][lr]", {"of", "less", "less_equal"}),
    (r"fu?comip?", {"sf", "of", "less", "less_equal"}),  # Unicorn fails to clear them.
    (r"andn|bls\w+|bzhi", {"pf"}),
    (r"f(?!u?com|icom|tst|xam)\w+", {"c0", "c2", "c3"}),
    (r"f(?!xam)\w+", {"c1"}),
]
# Where Unicorn 2.1 is no oracle: it runs AVX as SSE, has no segment bases here, signs pointers,
# and has bugs in these few. The round trips of the decompiler cover AVX on the real processor.
UNCHECKED = {
    "x86": r"^v|[fg]s:|^(bzhi|blsi|adcx|adox|fnstcw|fldcw|fi?stt?p?\b.*TBYTE)",
    "aarch64": r"^(pac|aut|xpac|ret[a-z]|bl?ra|stl?x|(ld|st)sm(ax|in))",
}
# Among random encodings: no instruction, a stray prefix, a result that differs between makers, and
# two more that Unicorn gets wrong (a large `ret N`, a horizontal sum of a register with itself).
UNRELIABLE = re.compile(
    r"undefined|^(data16|addr32|rep|lock|[c-gs]s|\.|j|retw? N|p?h(add|sub))"
    r"|^(bswap|sh[lr]d) (r16|sp|WORD)"
)
# An AArch64 register's number, a decimal immediate, or a branch's target.
CHOICE = re.compile(r"(?<=\b[xw])\d+\b|(?<=#)\d+\b(?!\.)|(?<=\s)[0-9a-f]{4,}(?= $)")


def machine_for(arch, names):
    return AArch64(names) if arch == "aarch64" else X86(names, 64 if arch == "x86_64" else 32)


def form_of(text):
    """An instruction without its numbers and its choice of registers."""
    text = re.sub(r"\s*(<.*>|# .*|// .*)", "", text)
    text = re.sub(
        r"\b(r[a-z]{2}|r\d+)\b(?<!rep)(?<!ret)(?<!ro[lr])(?<!rc[lr])(?<!rev)", "r64", text
    )
    text = re.sub(r"\b(e[a-d]x|e[sd]i|e[sb]p|r\d+d)\b", "r32", text)
    text = re.sub(r"\b([a-d]x|[sd]i|bp|r\d+w)\b", "r16", text)
    text = re.sub(r"(?<=[ ,])([a-d]l|[sd]il|bpl|r\d+b)\b", "r8", text)
    text = re.sub(r"(?<=[ ,{\[-])([xwbhsdqvzpk]|[xyz]?mm)\d+\b", r"\1", text)
    text = re.sub(r"\[[^]]*r(32|64|iz)[^]]*\]", "[m]", text)
    return re.sub(r"(?<=[ ,#\[:(])-?(0x)?[0-9a-f]+(\.\d+e[+-]\d+)?\b(?<!\b[bd])", "N", text)


def real_forms(arch):
    """Each form's encodings, with how often they occur."""
    forms, cached_form_of = defaultdict(Counter), functools.cache(form_of)
    for library in LIBRARIES:
        ask = [*COMPILERS[f"elf-{arch}"], f"-print-file-name={library}"]
        command = ["objdump", "-d", "--insn-width=16", subprocess.check_output(ask).strip()]
        listing = subprocess.check_output(command + ["-Mintel"] * (arch != "aarch64"), text=True)
        # With the commonest numbers made equal, few distinct texts are left for `form_of`.
        listing = re.sub(r"0x[0-9a-f]+", "0x1", re.sub(r" <.*", " <", listing))
        lines = Counter(re.findall(r":\t([0-9a-f ]+)\t([^<#\n]*(?:#\S[^<\n]*)?)", listing))
        for (encoding, text), count in lines.items():
            code = bytes.fromhex(encoding)[:: -1 if arch == "aarch64" else 1]
            forms[cached_form_of(" ".join(CHOICE.sub("0", text).split()))][code] += count
    return forms


def differences(form, ours, theirs):
    mnemonic = re.sub(r"^(lock|rep\w*|notrack|bnd|[c-e]s|data16) ", "", form).split(" ")[0]
    ignored = set().union(
        *(names for pattern, names in UNDEFINED if re.fullmatch(pattern, mnemonic))
    )
    if mnemonic == "fnstsw":  # Only its condition bits are modelled.
        ignored |= {"page"}
    wrong = [name for name in theirs if ours[name] != theirs[name] and name not in ignored]
    if re.search(r"^f|[sp][sd]$", mnemonic):
        wrong = [name for name in wrong if not are_equal_but_for_nans(ours[name], theirs[name])]
    return {n: "differs" if n == "page" else f"{ours[n]:#x} != {theirs[n]:#x}" for n in wrong}


class SingleComparison(Comparison):
    def __init__(self, arch):
        super().__init__(arch)
        self.machine = machine_for(arch, self.lifter.names)
        self.unchecked = re.compile(UNCHECKED[arch.removesuffix("_64")])

    def random_state(self, form):
        state = self.machine.random_state(self.rng) | {"pc": ADDRESS, "page": self.page}
        general = self.machine.general
        if self.rng.random() < 0.6 and "[" in form:  # Some accesses must be aligned.
            state |= {name: state[name] & ~15 for name in general}
        if form.startswith("rep"):
            state |= {
                general[1]: self.rng.randrange(1, 40),
                "df": state["df"] * (" cmps" not in form and " scas" not in form),
            }
        if re.match(r"i?div", form):  # Or the quotient seldom fits.
            state[general[2]] %= 2
        if re.search(r"cmpxchg .*r32", form):  # On success Unicorn, unlike a processor, cuts rax.
            state[general[0]] %= 2**32
        return state

    def run(self, form, code):
        state = self.random_state(form)
        step, ours = self.lifter.run(code, state)
        if step in ("opaque", "invalid"):
            return step
        if step != "ran" or self.unchecked.search(form):
            return "unchecked"
        theirs = self.machine.run(code, state, form.startswith("rep") and "ret" not in form)
        if theirs is None:
            return "unchecked"
        if wrong := differences(form, ours, theirs):
            self.failures[form] = f"{code.hex()}: {wrong}"
        return "agrees"


@pytest.mark.parametrize("arch", ["x86", "x86_64", "aarch64"])
def test_instructions_of_real_libraries_do_what_unicorn_does(toolchain, arch):
    SingleComparison(arch).check_real_forms(toolchain, real_forms, TRIALS)


def random_encodings(arch, rng):
    """Compilers use far more of the vector instructions than those libraries do."""
    if arch == "aarch64":
        for _ in range(1500 * TRIALS):
            word = rng.getrandbits(32)
            if rng.random() < 0.7:
                word = word & 0x7FFFFFFF | 0x0E000000
            if rng.random() < 0.3:  # One source: most of the opcode is where rm would be.
                word = word & ~0x011E0C00 | rng.choice((0x00200800, 0x00200000))
            yield word.to_bytes(4, "little")
        return
    for _ in range(1000 * TRIALS):
        prefix = rng.choice((b"", b"\x66", b"\x66", b"\xf2", b"\xf3"))
        escape = rng.choice((b"\x0f", b"\x0f", b"\x0f\x38", b"\x0f\x3a"))
        opcode = rng.randrange(256 if len(escape) == 1 else 0x44)
        head = rng.choice((prefix + escape + bytes([opcode]),) * 3 + (rng.randbytes(1),))
        yield head + bytes([rng.randrange(256) | rng.choice((0, 0xC0))]) + rng.randbytes(8)


@pytest.mark.parametrize("arch", ["x86_64", "aarch64"])
def test_random_encodings_do_what_unicorn_does(arch, tmp_path):
    comparison, agreed = SingleComparison(arch), 0
    encodings = list(random_encodings(arch, comparison.rng))
    stride, padding = (4, b"") if arch == "aarch64" else (32, b"\x90")
    (path := tmp_path / "code").write_bytes(
        b"".join(e + padding * (stride - len(e)) for e in encodings)
    )
    machine = ["-maarch64"] if arch == "aarch64" else ["-mi386:x86-64", "-Mintel"]
    command = ["objdump", "-D", "-bbinary", "--insn-width=16", *machine, path]
    listing = subprocess.check_output(command, text=True)
    with closing(comparison.lifter):
        for at, encoding, text in re.findall(r"^ *([0-9a-f]+):\t([0-9a-f ]+)\t(.*)", listing, re.M):
            if int(at, 16) % stride:
                continue
            code, form = encodings[int(at, 16) // stride], form_of(" ".join(text.split()))
            if UNRELIABLE.search(form) or re.search(r"bad|^rex|^ldn?p\S*\s+(\w+), \1,", text):
                comparison.lifter.run(code, comparison.random_state(form))
            else:
                agreed += comparison.run(form, code[: len(bytes.fromhex(encoding))]) == "agrees"
    comparison.assert_agreement()
    assert agreed > len(encodings) / 10
