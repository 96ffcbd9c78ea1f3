"""Runs one instruction on Unicorn and on vitrine's lifter and interpreter, from the same state.

A state is a dict by vitrine's register names, with "pc" and "page": one page of memory that
repeats at every address.
"""

import math
import pickle
import random
import struct
import subprocess
from collections import Counter
from contextlib import closing

import unicorn as uc
from unicorn import arm64_const, arm_const, mips_const, x86_const

from support import BUILD

PAGE, DATA, CODE = 4096, 0x100000, 0x200000
ADDRESS = 0x40000100
TRIAL = struct.Struct(f"<32sQQ128Q{PAGE}s")
STEPS = {0: "ran", 1: "ran", 2: "ran", 3: "trap", 4: "opaque", 6: "long", 99: "invalid"}
MASK = 2**64 - 1


def double_bits(value):
    return struct.unpack("<Q", struct.pack("<d", value))[0]


def random_word(rng):
    """Edge cases, small numbers, ordinary floats and noise."""
    kind = rng.randrange(8)
    if kind == 0:
        return ((1 << rng.choice((0, 7, 8, 15, 16, 31, 32, 63, 64))) - rng.randrange(2)) & MASK
    if kind == 1:
        return rng.randrange(-70, 70) & MASK
    if kind == 2:
        return double_bits(rng.choice((rng.randrange(-9, 9) / 2, rng.uniform(-1e4, 1e4), math.nan)))
    if kind == 3:
        pair = struct.pack("<ff", rng.randrange(-9, 9) / 2, rng.uniform(-300, 300))
        return int.from_bytes(pair, "little")
    return rng.getrandbits(64)


class Lifter:
    def __init__(self, arch):
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(
            [BUILD / "tests/probe_lifter", arch], stdin=pipe, stdout=pipe
        )
        self.names = self.process.stdout.readline().decode().split()

    def run(self, code, state, size=0):
        """One step, or all that it leads to in the first `size` bytes."""
        registers = [state.get(name, 0) for name in self.names] + [0] * (128 - len(self.names))
        self.process.stdin.write(TRIAL.pack(code, state["pc"], size, *registers, state["page"]))
        self.process.stdin.flush()
        answer = self.process.stdout.read(TRIAL.size)
        assert answer, f"the lifter failed on {code.hex()}"
        _, pc, step, *registers, page = TRIAL.unpack(answer)
        return STEPS[step], dict(zip(self.names, registers, strict=False)) | {
            "pc": pc,
            "page": page,
        }

    def close(self):
        self.process.communicate()


class Emulator:
    """Subclasses say how a state is made, written and read."""

    def __init__(self, arch, mode, model):
        self.cpu = uc.Uc(arch, mode)
        self.cpu.ctl_set_cpu_model(model)
        self.cpu.ctl_set_tlb_mode(uc.UC_TLB_VIRTUAL)
        self.cpu.mem_map(DATA, PAGE)
        self.cpu.mem_map(CODE, PAGE)
        self.cpu.hook_add(uc.UC_HOOK_TLB_FILL, self.translate)
        self.clean = self.cpu.context_save()

    @staticmethod
    def translate(_cpu, address, access, entry, _data):
        is_code = access == uc.UC_MEM_FETCH
        entry.paddr = (CODE if is_code else DATA) + address % PAGE  # Arm's pages are smaller.
        entry.perms = uc.UC_PROT_EXEC if is_code else uc.UC_PROT_READ | uc.UC_PROT_WRITE
        return True

    def run(self, code, state, repeats=False):
        """The state afterwards, or None if the processor faults or lacks the instruction."""
        self.cpu.context_restore(self.clean)
        self.cpu.mem_write(CODE + ADDRESS % PAGE, code)
        self.cpu.mem_write(DATA, state["page"])
        self.cpu.ctl_remove_cache(ADDRESS, ADDRESS + 32)
        self.write(state)
        try:
            self.start(code, repeats)
        except uc.UcError:
            return None
        return self.read() | {"page": bytes(self.cpu.mem_read(DATA, PAGE))}

    def start(self, code, repeats):
        self.cpu.emu_start(ADDRESS, ADDRESS + len(code), count=1000 if repeats else 1)

    def write_vector(self, register, low, high):
        self.cpu.reg_write(register, high << 64 | low)

    def read_vector(self, register, name):
        high, low = divmod(self.cpu.reg_read(register), 2**64)
        return {name: low, f"{name}_1": high}


def to_extended(bits):
    value = struct.unpack("<d", struct.pack("<Q", bits))[0]
    fraction, exponent = math.frexp(abs(value))
    return int(math.ldexp(fraction, 64)), (bits >> 63 << 15) | (exponent + 16382 if value else 0)


def from_extended(significand, exponent):
    if exponent & 0x7FFF == 0x7FFF:
        value = math.nan if significand << 1 & MASK else math.inf
    elif significand and exponent & 0x7FFF > 16383 + 1023:
        value = math.inf
    else:
        value = math.ldexp(significand, (exponent & 0x7FFF) - 16383 - 63)
    return double_bits(-value if exponent >> 15 else value)


def is_nan(bits, size):
    return bits % 2 ** (8 * size - 1) > (0x7F800000 if size == 4 else 0x7FF0000000000000)


def are_equal_but_for_nans(ours, theirs):
    """Which NaN an operation gives is not modelled."""
    if isinstance(ours, bytes):
        return False
    halves = zip(divmod(ours, 2**32), divmod(theirs, 2**32), strict=True)
    same_halves = all(a == b or (is_nan(a, 4) and is_nan(b, 4)) for a, b in halves)
    return same_halves or (is_nan(ours, 8) and is_nan(theirs, 8))


class X86(Emulator):
    FLAGS = (("cf", 0), ("pf", 2), ("zf", 6), ("sf", 7), ("df", 10), ("of", 11))
    STATUS = (("c0", 8), ("c1", 9), ("c2", 10), ("c3", 14))
    DOUBLE_PRECISION = 0x27F

    def __init__(self, names, bits):
        mode = uc.UC_MODE_64 if bits == 64 else uc.UC_MODE_32
        super().__init__(uc.UC_ARCH_X86, mode, x86_const.UC_CPU_X86_EPYC_ROME)
        self.bits, self.general = bits, names[: bits // 4]
        self.vectors = [f"xmm{i}" for i in range(bits // 4)]

    @staticmethod
    def number(name):
        return getattr(x86_const, f"UC_X86_REG_{name.upper()}")

    @staticmethod
    def combined(state):
        less = state["sf"] ^ state["of"]
        below_equal = state["cf"] | state["zf"]
        return state | {"below_equal": below_equal, "less": less, "less_equal": less | state["zf"]}

    def random_state(self, rng):
        state = {name: random_word(rng) % 2**self.bits for name in self.general}
        state |= {name + part: random_word(rng) for name in self.vectors for part in ("", "_1")}
        state |= {name: rng.randrange(2) for name, _ in self.FLAGS + self.STATUS}
        state |= {
            f"st{i}": double_bits(rng.randrange(-40, 40) / rng.choice((1, 2, 7))) for i in range(8)
        }
        return self.combined(state) | {"fpu_control": self.DOUBLE_PRECISION}

    def write(self, state):
        write = self.cpu.reg_write
        for name in self.general:
            write(self.number(name), state[name])
        for name in self.vectors:
            self.write_vector(self.number(name), state[name], state[f"{name}_1"])
        write(self.number("eflags"), 2 | sum(state[name] << bit for name, bit in self.FLAGS))
        write(self.number("fpsw"), sum(state[name] << bit for name, bit in self.STATUS))
        write(self.number("fpcw"), state["fpu_control"])
        write(self.number("fptag"), 0)
        for i in range(8):
            write(self.number(f"fp{i}"), to_extended(state[f"st{i}"]))

    def read(self):
        def read(name):
            return self.cpu.reg_read(self.number(name))

        state = {name: read(name) for name in self.general}
        for name in self.vectors:
            state |= self.read_vector(self.number(name), name)
        flags, status = read("eflags"), read("fpsw")
        state |= {name: flags >> bit & 1 for name, bit in self.FLAGS}
        state |= {name: status >> bit & 1 for name, bit in self.STATUS}
        # After a pop, the last two registers are empty.
        state |= {f"st{i}": from_extended(*read(f"fp{((status >> 11) + i) % 8}")) for i in range(6)}
        return self.combined(state) | {"pc": read("rip" if self.bits == 64 else "eip")}


class AArch64(Emulator):
    def __init__(self, names):
        super().__init__(uc.UC_ARCH_ARM64, uc.UC_MODE_ARM, arm64_const.UC_CPU_ARM64_MAX)
        self.general, self.vectors = [*names[:32], "tpidr"], [f"v{i}" for i in range(32)]

    @staticmethod
    def number(name):
        name = {"tpidr": "tpidr_el0"}.get(name, name).replace("v", "q", name.startswith("v"))
        return getattr(arm64_const, f"UC_ARM64_REG_{name.upper()}")

    @staticmethod
    def flags(nzcv):
        n, z, c, v = (nzcv >> bit & 1 for bit in (3, 2, 1, 0))
        state = {"n": n, "z": z, "c": c, "v": v}
        return state | {"lower_same": (1 - c) | z, "less": n ^ v, "less_equal": (n ^ v) | z}

    def random_state(self, rng):
        state = {name: random_word(rng) for name in self.general}
        state |= {name + part: random_word(rng) for name in self.vectors for part in ("", "_1")}
        return state | self.flags(rng.randrange(16))

    def write(self, state):
        for name in self.general:
            self.cpu.reg_write(self.number(name), state[name])
        for name in self.vectors:
            self.write_vector(self.number(name), state[name], state[f"{name}_1"])
        nzcv = sum(state[name] << 31 - i for i, name in enumerate("nzcv"))
        self.cpu.reg_write(self.number("nzcv"), nzcv)

    def read(self):
        state = {name: self.cpu.reg_read(self.number(name)) for name in [*self.general, "pc"]}
        for name in self.vectors:
            state |= self.read_vector(self.number(name), name)
        return state | self.flags(self.cpu.reg_read(self.number("nzcv")) >> 28)


class Stepped(Emulator):
    """Runs all of the code, such as an IT block or a jump with its delay slot."""

    mode_bit = 0

    def __init__(self, arch, mode, model):
        super().__init__(arch, mode, model)
        self.cpu.hook_add(uc.UC_HOOK_CODE, self.stop_outside)
        self.last, self.end, self.left_with = 0, 0, {}

    def stop_outside(self, cpu, address, _size, _data):
        if not self.last < address < self.end:
            self.left_with = self.left_with or {"pc": address} | self.read_early()
            cpu.emu_stop()
        self.last = address

    def start(self, code, _repeats):
        self.last, self.end, self.left_with = ADDRESS - 1, ADDRESS + len(code), {}
        self.cpu.emu_start(ADDRESS | self.mode_bit, self.end, count=100)

    def read_early(self):
        return {}

    def run(self, code, state, repeats=False):
        after = super().run(code, state)
        return after and after | {"pc": ADDRESS + len(code)} | self.left_with


class Arm(Stepped):
    def __init__(self, names, is_thumb):
        super().__init__(uc.UC_ARCH_ARM, uc.UC_MODE_ARM, arm_const.UC_CPU_ARM_CORTEX_A15)
        self.mode_bit = int(is_thumb)
        self.general, self.doubles = [*names[:15], "tpidr"], [f"d{i}" for i in range(32)]

    @staticmethod
    def number(name):
        return getattr(arm_const, f"UC_ARM_REG_{name.replace('tpidr', 'c13_c0_3').upper()}")

    @staticmethod
    def flags(nzcv, float_nzcv):
        floats = {f"float_{name}": bit for name, bit in AArch64.flags(float_nzcv).items()}
        return AArch64.flags(nzcv) | floats

    def random_state(self, rng):
        state = {name: random_word(rng) % 2**32 for name in self.general}
        state |= {name: random_word(rng) for name in self.doubles}
        return state | self.flags(rng.randrange(16), rng.randrange(16))

    def write(self, state):
        self.cpu.reg_write(self.number("fpexc"), 1 << 30)
        for name in self.general + self.doubles:
            self.cpu.reg_write(self.number(name), state[name])
        for register, prefix in (("apsr_nzcv", ""), ("fpscr", "float_")):
            nzcv = sum(state[prefix + name] << 31 - i for i, name in enumerate("nzcv"))
            self.cpu.reg_write(self.number(register), nzcv)

    def read(self):
        names = [*self.general, *self.doubles, "apsr_nzcv", "fpscr"]
        state = {name: self.cpu.reg_read(self.number(name)) for name in names}
        flags = self.flags(state.pop("apsr_nzcv") >> 28, state.pop("fpscr") >> 28)
        return state | flags

    def read_early(self):
        """Unicorn does not stop at once after a jump out of an IT block."""
        return self.read()


class Mips(Stepped):
    """Unicorn reaches the float registers only by instructions, so some run before and after."""

    FLAGS = tuple(enumerate((23, 25, 26, 27, 28, 29, 30, 31)))
    MOVER = 0x40000800

    def __init__(self, names, order):
        mode = uc.UC_MODE_MIPS32 | (uc.UC_MODE_BIG_ENDIAN if order == ">" else 0)
        super().__init__(uc.UC_ARCH_MIPS, mode, mips_const.UC_CPU_MIPS32_24KF)
        self.order, self.general = order, names[1:34]
        self.doubles = [f"f{i}" for i in range(0, 32, 2)]

    def number(self, name):
        name = name if name in ("hi", "lo") else self.general.index(name) + 1
        return getattr(mips_const, f"UC_MIPS_REG_{name}".upper())

    def move_floats(self, access, control):
        """ldc1 or sdc1 for each register, from address 0; then ctc1 or cfc1 with `at`."""
        words = [access | i << 17 | 8 * i for i in range(16)] + [control]
        self.cpu.mem_write(CODE + self.MOVER % PAGE, struct.pack(f"{self.order}17I", *words))
        self.last, self.end = self.MOVER - 1, self.MOVER + 68
        self.cpu.ctl_remove_cache(self.MOVER, self.end)
        self.cpu.emu_start(self.MOVER, self.end)
        self.cpu.mem_write(CODE + self.MOVER % PAGE, bytes(68))  # A jump may land there.

    def random_state(self, rng):
        state = {name: random_word(rng) % 2**32 for name in self.general}
        state |= {name: random_word(rng) for name in self.doubles}
        return state | {f"fcc{i}": rng.randrange(2) for i, _ in self.FLAGS}

    def write(self, state):
        self.cpu.mem_write(DATA, struct.pack(f"{self.order}16Q", *map(state.get, self.doubles)))
        flags = sum(state[f"fcc{i}"] << bit for i, bit in self.FLAGS)
        self.cpu.reg_write(self.number("at"), flags)
        self.move_floats(0xD4000000, 0x44C1F800)
        self.cpu.mem_write(DATA, state["page"])
        for name in self.general:
            self.cpu.reg_write(self.number(name), state[name])

    def read(self):
        state = {name: self.cpu.reg_read(self.number(name)) for name in self.general}
        page = bytes(self.cpu.mem_read(DATA, PAGE))
        self.move_floats(0xF4000000, 0x4441F800)
        doubles = struct.unpack(f"{self.order}16Q", self.cpu.mem_read(DATA, 128))
        self.cpu.mem_write(DATA, page)
        flags = self.cpu.reg_read(self.number("at"))
        state |= {f"fcc{i}": flags >> bit & 1 for i, bit in self.FLAGS}
        return state | dict(zip(self.doubles, doubles, strict=True))


class Comparison:
    """A lifter beside Unicorn. A subclass has `run(form, code)`, which notes any difference in
    `failures` and says what became of the trial: "agrees", "unchecked", "opaque" or "invalid"."""

    def __init__(self, arch):
        self.arch, self.rng, self.lifter = arch, random.Random(arch), Lifter(arch)
        words = [random_word(self.rng).to_bytes(8, "little") for _ in range(PAGE // 8)]
        self.page, self.failures = b"".join(words), {}

    def assert_agreement(self):
        assert not self.failures, "\n".join(f"{k}: {v}" for k, v in sorted(self.failures.items()))

    def run_forms(self, forms, trials):
        """Runs some of each form's encodings. Gives the outcomes, by how often they occur."""
        by_form, by_use = Counter(), Counter()
        with closing(self.lifter):
            for form, encodings in sorted(forms.items()):
                chosen = self.rng.choices(sorted(encodings), k=trials)
                outcome = min(self.run(form, code) for code in chosen)
                by_form[outcome] += 1
                by_use[outcome] += encodings.total()
        for name, counts in (("forms", by_form), ("instructions", by_use)):
            shares = ", ".join(f"{k} {v / counts.total():.2%}" for k, v in counts.most_common())
            print(f"\n{self.arch}: {counts.total()} {name}: {shares}", end="")
        return by_use

    def check_real_forms(self, toolchain, find_forms, trials):
        saved = toolchain.once(
            f"forms-{self.arch}", lambda path: path.write_bytes(pickle.dumps(find_forms(self.arch)))
        )
        instructions = self.run_forms(pickle.loads(saved.read_bytes()), trials)
        self.assert_agreement()
        assert instructions["agrees"] / instructions.total() > 0.9
        assert (instructions["opaque"] + instructions["invalid"]) / instructions.total() < 0.02
