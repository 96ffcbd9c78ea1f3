"""Programs as they lie in memory: PE files by pefile, minidumps by yaml2obj, and cores by gdb."""

import subprocess

import pefile
import pytest

from support import packing

BASE = 0x5AB30000
# It waits for the debugger, with three bytes of code in memory of its own.
WAITER = """#include <signal.h>\n#include <stdio.h>\n#include <string.h>\n#include <sys/mman.h>
    const char *volatile words = "hello";
    int main(void) { memcpy(mmap((void *)0x12340000, 4096, 7, 0x32, -1, 0), "\\x31\\xc0\\xc3", 3);
        puts(words); raise(SIGTRAP); }"""


def mapped_pe(program, says_base=True, keeps_names=True):
    pe = pefile.PE(program)
    word, first_base = (8 if pe.PE_TYPE == 0x20B else 4), pe.OPTIONAL_HEADER.ImageBase
    pe.relocate_image(BASE)
    memory = bytearray(pe.OPTIONAL_HEADER.SizeOfImage)
    memory[:1024] = pe.__data__[:1024]
    for section in pe.sections:
        data = section.get_data()
        memory[section.VirtualAddress : section.VirtualAddress + len(data)] = data

    def put(offset, value, size=word):
        memory[offset : offset + size] = value.to_bytes(size, "little")

    put(
        pe.OPTIONAL_HEADER.get_field_absolute_offset("ImageBase"), BASE if says_base else first_base
    )
    for library in pefile.PE(program).DIRECTORY_ENTRY_IMPORT:
        for item in library.imports:
            put(item.address - first_base, 0x77001230 + item.address % 4096)
        if not keeps_names:
            put(pe.get_rva_from_offset(library.struct.get_file_offset()), 0, 4)
    return bytes(memory)


def minidump(toolchain, module, code):
    text = f"""--- !minidump
Streams:
  - {{Type: SystemInfo, Processor Arch: AMD64, Platform ID: Win32NT}}
  - Type: ModuleList
    Modules:
      - {{Base of Image: {BASE}, Size of Image: {len(module)}, CodeView Record: '',
          Module Name: 'C:\\toy.exe'}}
      - {{Base of Image: 0x77000000, Size of Image: 8192, CodeView Record: '',
          Module Name: 'C:\\Windows\\System32\\a.dll'}}
  - Type: MemoryList
    Memory Ranges:
      - {{Start of Memory Range: {BASE + 4096}, Content: '{module[4096:].hex()}'}}
      - {{Start of Memory Range: {BASE}, Content: '{module[:4096].hex()}'}}
      - {{Start of Memory Range: 0x12340000, Content: '{code.hex()}'}}
  - Type: MemoryInfoList
    Memory Ranges:
      - Base Address: 0x12340000
        Allocation Protect: [PAGE_EXECUTE_READ_WRITE]
        Region Size: 4096
        State: [MEM_COMMIT]
        Type: [MEM_PRIVATE]
"""
    name = f"minidump-{len(module)}"
    source = toolchain.once(f"{name}.yaml", lambda path: path.write_text(text))
    return toolchain.make(name, "yaml2obj", source, "-o", "OUTPUT")


def core(toolchain, *flags):
    """Gives the core file, with the code of the program in it, and the program."""
    program = toolchain.build(WAITER, "elf-x86_64", *flags)

    def make(path):
        filtered = "echo 0x37 > /proc/self/coredump_filter && "
        filtered += 'exec gdb -nx -batch -ex run -ex "gcore $1" $0'
        subprocess.run(["sh", "-c", filtered, program, path], capture_output=True)
        if not path.exists():
            pytest.skip("gdb may not trace a process here")

    return toolchain.once(f"core-{program.name}", make), program


def small_dumps(toolchain):
    module = mapped_pe(packing.hider(toolchain, "pe-x86_64"), says_base=False, keeps_names=False)
    yield module
    yield minidump(toolchain, module, b"\x31\xc0\xc3").read_bytes()
    yield core(toolchain, "-static-pie")[0].read_bytes()
