"""The lifters for ARM and MIPS against Unicorn. A trial is an instruction with all that depends on
it: an IT with its block, a row of conditional instructions, or a jump with its delay slot.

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
    Arm,
    Comparison,
    Mips,
    are_equal_but_for_nans,
)
from support.toolchain import COMPILERS

TRIALS = int(os.environ.get("VITRINE_LIFTER_TRIALS", "2"))
TARGETS = {
    "arm": "elf-armel-clang",
    "thumb": "elf-thumb",
    "mips": "elf-mips-clang",
    "mipsel": "elf-mipsel",
}
OBJDUMP = {
    "arm": ["-marm"],
    "thumb": ["-marm", "-Mforce-thumb"],
    "mips": ["-mmips:isa32r2", "-EB"],
    "mipsel": ["-mmips:isa32r2", "-EL"],
}
CONDITION = r"(eq|ne|cs|cc|mi|pl|vs|vc|hi|ls|ge|lt|gt|le)"
MIPS_JUMP = re.compile(r"j|b(?!reak)")
# An exclusive store fails there and succeeds here, and the thread pointer is out of reach. A MIPS
# conversion that is out of range, or a division by zero, has no result that programs may rely on.
UNCHECKED = re.compile(r"\b(strex|stlex|sc |rdhwr)")
UNDEFINED_FOR_SOME = re.compile(r"\b((trunc|round|ceil|floor|cvt)\.[wl]|divu? )")
# Among random encodings: what the manuals call unpredictable, and what only a kernel may do.
UNRELIABLE = re.compile(
    r"(?i)undefined|unpredictable|illegal|<|\^|\.word|^0x|\bpc\b|\bsp\b|^(it|c\.s|c\.ng|c\.l)"
    r"|^(ldr|str)\w*t(\.w)?(" + CONDITION + r")? |^(ld|st)(a|l|rex)|^(wf|sev|yield|f(ld|st)m)"
    r"|\.(l|ps)\b|^(l|s)uxc1|^(pl[di]|dmb|dsb|isb|cache|cl[oz] )"
)


def form_of(text):
    """An instruction without its numbers and its choice of registers."""
    text = re.sub(r"\s*(<.*>|[@;] .*)", "", " ".join(text.split()))
    text = re.sub(r"\{.*?(pc)?\}", r"{\1}", text)
    text = re.sub(r"(?<=[ ,\[(-])(r\d+|sl|fp|ip|lr|[vatsk]\d|at|gp)\b", "r", text)
    text = re.sub(r"(?<=[ ,])(\$f|\$fcc|d)\d+\b", r"\1", text)
    return re.sub(r"(?<=[ ,#])-?(0x)?[0-9a-f]+\b(?<!\bd)", "N", text)


def encoded(arch, hex_words):
    order = 1 if arch == "mips" else -1
    return b"".join(bytes.fromhex(word)[::order] for word in hex_words.split())


def trial_length(arch, forms, index):
    """How many instructions from this one belong together."""
    mnemonic = forms[index].split(" ")[0]
    if arch.startswith("mips"):
        return 2 if MIPS_JUMP.match(mnemonic) else 1
    if arch == "thumb":
        return len(mnemonic) if re.fullmatch("it[te]*", mnemonic) else 1
    count = 0
    for form in forms[index : index + 4]:
        if not re.match(rf"(?!b|teq|svc|\w*ls\b)\w+{CONDITION} ", form):
            break
        count += 1
    return max(count, 1)


def real_forms(arch):
    """Each form's encodings, with how often they occur. An archive says which words are data."""
    forms, cached_form_of = defaultdict(Counter), functools.cache(form_of)
    for library in ("libc.a", "libm.a", "libgcc.a")[arch == "mips" :]:
        ask = [*COMPILERS[TARGETS[arch]], f"-print-file-name={library}"]
        command = ["objdump", "-dz", subprocess.check_output(ask).strip()]
        listing = subprocess.check_output(command, text=True)
        lines = re.findall(r":\t([0-9a-f ]+)\t([^.\n][^<@\n]*)", listing)
        # A library for one of ARM's instruction sets has a little of the other.
        lines = [line for line in lines if (line[0][4] == " ") == (arch == "thumb")]
        texts, index = [cached_form_of(text) for _, text in lines], 0
        while index < len(lines):
            end = index + trial_length(arch, texts, index)
            # Of what follows the first, only the mnemonic counts, or forms would be too many.
            names = [re.sub(CONDITION, "", text.split(" ")[0]) for text in texts[index + 1 : end]]
            form = "; ".join([texts[index], *(f"{name} " for name in names)])
            forms[form][encoded(arch, " ".join(words for words, _ in lines[index:end]))] += 1
            index = end
    return forms


class SteppedComparison(Comparison):
    def __init__(self, arch):
        super().__init__(arch)
        names = self.lifter.names
        is_mips = arch.startswith("mips")
        order = ">" if arch == "mips" else "<"
        self.machine = Mips(names, order) if is_mips else Arm(names, arch == "thumb")

    def random_state(self, form):
        state = self.machine.random_state(self.rng) | {"pc": ADDRESS, "page": self.page}
        if self.rng.random() < 0.7 and re.search(r"[\[({]|\b(j|bl?x|[ls][wdh])", form):
            # Some accesses and all jumps must be aligned, and MIPS maps only the lower half.
            state |= {name: state[name] & 0x3FFFFFF8 | 0x10000 for name in self.machine.general}
        return state

    def run(self, form, code):
        state = self.random_state(form)
        step, ours = self.lifter.run(code, state, len(code))
        if step in ("opaque", "invalid"):
            return step
        ours["pc"] &= ~isinstance(self.machine, Arm)
        stays = ADDRESS <= ours["pc"] < ADDRESS + len(code)
        if step != "ran" or stays or ours["pc"] % (2 if self.arch == "thumb" else 4):
            return "unchecked"
        theirs = None if UNCHECKED.search(form) else self.machine.run(code, state)
        if theirs is None:
            return "unchecked"
        wrong = {n: (ours[n], theirs[n]) for n in theirs if ours[n] != theirs[n]}
        for name in set(wrong) & set(self.machine.doubles):
            if are_equal_but_for_nans(*wrong[name]):
                del wrong[name]
        if wrong and UNDEFINED_FOR_SOME.search(form) and self.is_out_of_range(code, state, theirs):
            return "unchecked"
        if wrong:
            shown = {n: "" if n == "page" else "{:#x} != {:#x}".format(*wrong[n]) for n in wrong}
            self.failures[form] = f"{code.hex()}: {shown}"
        return "agrees"

    def is_out_of_range(self, code, state, theirs):
        halves = {half for name in self.machine.doubles for half in divmod(theirs[name], 2**32)}
        divisor = int.from_bytes(code[-4:], "big" if self.arch == "mips" else "little") >> 16 & 31
        return 0x7FFFFFFF in halves or not state.get(self.lifter.names[divisor])


@pytest.mark.parametrize("arch", TARGETS)
def test_instructions_of_real_libraries_do_what_unicorn_does(toolchain, arch):
    SteppedComparison(arch).check_real_forms(toolchain, real_forms, TRIALS)


def random_encoding(arch, rng):
    """In 8 bytes, padded with what does nothing. Half are floats, or have unused fields clear."""
    word = rng.getrandbits(32)
    if arch.startswith("mips"):
        word &= rng.choice((~0, 0x03FFF83F, 0x7C1FFFFF))
        word = rng.choice((word, word, word & 0x0021F7BF & ~0x10800 | 0x46000000))
        return word.to_bytes(4, "big" if arch == "mips" else "little") + bytes(4)
    word = rng.choice((word, word, word | 0xF000, word & 0x03FFF1FF | 0xEC000A00))
    if arch == "arm":
        return word.to_bytes(4, "little") + bytes.fromhex("00f020e3")
    halves = divmod(word | 0xE8000000, 2**16) if rng.random() < 0.8 else (word % 0xE800, 0xBF00)
    return b"".join(half.to_bytes(2, "little") for half in (*halves, 0xBF00, 0xBF00))


def repeats_a_register(text):
    """That is unpredictable among the registers that one instruction writes."""
    registers = re.findall(r"\b(?:r\d+|sl|fp|ip|lr)\b|\$f\d+", text)
    writes_several = re.search(r"!|\], |^(ldrd|[su]m(ull|lal|aal)|swp|vmov)", text)
    return writes_several and len(set(registers)) < len(registers)


@pytest.mark.parametrize("arch", TARGETS)
def test_random_encodings_do_what_unicorn_does(arch, tmp_path):
    comparison, agreed = SteppedComparison(arch), 0
    encodings = [random_encoding(arch, comparison.rng) for _ in range(1000 * TRIALS)]
    # An IT would pass its conditions on to the next encoding in the listing.
    encodings = [code for code in encodings if arch != "thumb" or code[1] != 0xBF]
    (path := tmp_path / "code").write_bytes(b"".join(encodings))
    command = ["objdump", "-Dz", "-bbinary", *OBJDUMP[arch], path]
    listing = subprocess.check_output(command, text=True)
    with closing(comparison.lifter):
        for at, words, text in re.findall(
            r"^ *([0-9a-f]*[08]):\t([0-9a-f ]+)\t(.*)", listing, re.M
        ):
            code, text = encodings[int(at, 16) // 8], " ".join(text.split())
            if not (arch.startswith("mips") and MIPS_JUMP.match(text)):
                code = code[: len(encoded(arch, words))]
            is_odd_double = re.search(r"(\.d|dx?c1)\b.*\$f\d*[13579]\b", text)
            if UNRELIABLE.search(text) or repeats_a_register(text) or is_odd_double:
                comparison.lifter.run(code, comparison.random_state(text), len(code))
            else:
                agreed += comparison.run(text, code) == "agrees"
    comparison.assert_agreement()
    assert agreed > len(encodings) / 10
