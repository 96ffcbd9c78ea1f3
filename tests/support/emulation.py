"""Runs one instruction on Unicorn and on vitrine's lifter and interpreter, from the same state.

A state is a dict by vitrine's register names, with "pc" and "page": one page of memory that
repeats at every address.
"""

import math
import struct
import subprocess

import unicorn as uc
from unicorn import arm64_const, x86_const

from support import BUILD

PAGE, DATA, CODE = 4096, 0x100000, 0x200000
ADDRESS = 0x40000100
TRIAL = struct.Struct(f"<16sQQ128Q{PAGE}s")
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

    def run(self, code, state):
        registers = [state.get(name, 0) for name in self.names] + [0] * (128 - len(self.names))
        self.process.stdin.write(TRIAL.pack(code, state["pc"], 0, *registers, state["page"]))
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
            self.cpu.emu_start(ADDRESS, ADDRESS + len(code), count=1000 if repeats else 1)
        except uc.UcError:
            return None
        return self.read() | {"page": bytes(self.cpu.mem_read(DATA, PAGE))}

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
