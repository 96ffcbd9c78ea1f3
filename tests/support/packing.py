"""Packers and decoders of our own, around harmless programs. Only the encrypting tool is run."""

import struct
import subprocess

from support import ROOT
from support.engine import load_image

HERE = ROOT / "tests/engine/unpack/specimens"
URL = "https://updates.example.invalid/check-in"
CIPHERS = ["rolling", "rc4", "xtea", "congruential"]
HEADERS = '#include <stdio.h>\n#include <stdlib.h>\n#include "ciphers.h"\n'


def hider(toolchain, target, *flags):
    return toolchain.build(ROOT / "examples/hidden_url.c", target, "-O1", "-s", *flags)


def encrypted(toolchain, cipher, data):
    source = f"""{HEADERS} static uint8_t data[1 << 22];
        int main(void) {{ size_t size = fread(data, 1, sizeof data, stdin);
            {cipher}(data, size); fwrite(data, 1, size, stdout); }}"""
    tool = toolchain.build(source, "elf-x86_64", "-O1", "-DENCRYPT", f"-I{HERE}")
    return subprocess.run([tool], input=data, capture_output=True, check=True).stdout


def carrier(toolchain, target, blob, code, *flags):
    """A program of that code, which finds the bytes from `blob` to `blob_end` in its data."""
    values = ",".join(map(str, blob))
    data = f'__asm__(".data; .balign 16; .globl blob, blob_end; blob: .byte {values};"'
    data += '"blob_end: .text");'
    names = 'extern uint8_t blob[] __asm__("blob"), blob_end[] __asm__("blob_end");'
    source = f"{HEADERS}{data}\n{names}\n#define BLOB_SIZE ((unsigned)(blob_end - blob))\n{code}"
    return toolchain.build(source, target, "-O2", "-s", "-w", f"-I{HERE}", *flags)


# Two layers: the stub decodes the second half of itself, which decodes the program's code in place.
STUB = r"""__asm__(".section .opener,\"%s\"\n.globl stub\nstub: call 1f\n1: pop %%SI\n"
    "add $2f-1b, %%SI\n mov %%SI, %%DI\n mov $3f-2f, %%ecx\n"
    "0: lodsb\n not %%al\n stosb\n loop 0b\n jmp 2f\n .ascii \"FROM\"\n"
    "2: pushf\n mov -12(%%SI), %%ecx\n mov -8(%%SI), %%eax\n mov %%SI, %%DI\n sub %%AX, %%DI\n"
    "0: xorb %%cl, (%%DI)\n addb $7, (%%DI)\n inc %%DI\n dec %%ecx\n jnz 0b\n popf\n"
    "mov -4(%%SI), %%eax\n sub %%AX, %%SI\n jmp *%%SI\n .ascii \"SIZETEXTMAIN\"\n3: .text");"""


def crypted_in_place(toolchain, target):
    """Gives the packed bytes, and the program whose entry point and code they hide."""
    stub = STUB % ("xw" if target.startswith("pe") else "ax")
    for name in ("SI", "DI", "AX"):
        stub = stub.replace(f"%{name}", "%" + ("r" if "64" in target else "e") + name.lower())
    source = (ROOT / "examples/hidden_url.c").read_text() + stub
    program = toolchain.build(source, target, "-O1", "-s")
    image, data = load_image(program), bytearray(program.read_bytes())
    text, own = (next(s for s in image.sections if s.name == n) for n in (".text", ".opener"))
    start, end = data.index(b"FROM", own.offset) + 4, data.index(b"SIZETEXTMAIN") + 12
    here, size = own.address + end - own.offset, text.size
    data[end - 12 : end] = struct.pack("<3I", size, here - text.address, here - image.entry)
    data[start:end] = bytes(byte ^ 0xFF for byte in data[start:end])
    for i in range(size):
        data[text.offset + i] = (data[text.offset + i] - 7 ^ size - i) & 0xFF
    if target.startswith("pe"):
        struct.pack_into("<I", data, data[0x3C] + 40, own.address - image.base)
    else:
        struct.pack_into("<I", data, 24, own.address)
    return bytes(data), program


def greeter_code(toolchain, bits):
    target = f"--target={'x86_64' if bits == 64 else 'i686'}-pc-windows-elf"
    flags = "-O0", "-ffreestanding", "-fno-stack-protector", "-fno-asynchronous-unwind-tables"
    name = f"by-hash-{bits}"
    code = toolchain.make(
        f"{name}.o", "clang", target, *flags, "-c", HERE / "greeter_by_hash.c", "-o", "OUTPUT"
    )
    link = "ld.lld", "--oformat=binary", "-N", "-Ttext=0", "-e", "0", code, "-o", "OUTPUT"
    return toolchain.make(name, *link).read_bytes()


def self_decoding(code, style):
    """Each finds where it is in another way, and decodes what follows it."""
    count = struct.pack("<I", len(code))
    if style == "call":  # jmp, call, pop; then xor [esi + ecx - 1], 0x5c in a loop.
        stub = (
            bytes.fromhex("eb0f 5e b9") + count + bytes.fromhex("80740eff5c e2f9 eb05 e8ecffffff")
        )
        return stub + bytes(byte ^ 0x5C for byte in code)
    # fnstenv tells where fldz was; then sub [ebx + ecx + 18], cl in a loop.
    stub = bytes.fromhex("d9ee d97424f4 5b b9") + count + bytes.fromhex("284c0b12 e2fa 90")
    return stub + bytes((byte + i + 1) & 0xFF for i, byte in enumerate(code))


# The example in section 3.3 of Microsoft's [MS-XCA], and what it expands to.
LZNT1 = bytes.fromhex(
    "38b08846232000204720410010a24701a045204400084501507900c045200524138805b4024a44ef0358028c09160148"
    "4500be009e000401189000"
)
TUNE = (
    "F# F# G A A G F# E D D E F# F# E E F# F# G A A G F# E D D E F# E D D E E F# D E F# G F# D "
    "E F# G F# E D E A F# F# G A A G F# E D D E F# E D D"
)
# The example that malduck's documentation has.
APLIB = b"T\x00he quick\xecb\x0erown\xcef\xaex\x80jumps\xed\xe4veur`t?lazy\xead\xfeg\xc0\x00"
