/* A packer that maps a PE file by hand, and leaves no whole copy of it in memory. */
#include <windows.h>

#include "ciphers.h"

extern uint8_t blob[] __asm__("blob"), blob_end[] __asm__("blob_end");

static void relocate(uint8_t *base, IMAGE_NT_HEADERS *header) {
    IMAGE_BASE_RELOCATION *block =
        (void *)(base + header->OptionalHeader.DataDirectory[5].VirtualAddress);
    for (; block->SizeOfBlock; block = (void *)((char *)block + block->SizeOfBlock)) {
        for (WORD *entry = (WORD *)(block + 1); (char *)entry < (char *)block + block->SizeOfBlock;
             entry++) {
            if (*entry >> 12)
                *(size_t *)(base + block->VirtualAddress + *entry % 4096) +=
                    (size_t)base - header->OptionalHeader.ImageBase;
        }
    }
}

static void bind_imports(uint8_t *base, IMAGE_NT_HEADERS *header) {
    IMAGE_IMPORT_DESCRIPTOR *library =
        (void *)(base + header->OptionalHeader.DataDirectory[1].VirtualAddress);
    for (; library->Name; library++) {
        HMODULE module = LoadLibraryA((char *)base + library->Name);
        for (size_t *slot = (size_t *)(base + library->FirstThunk); *slot; slot++)
            *slot = (size_t)GetProcAddress(module, (char *)base + *slot + 2);
    }
}

int main(void) {
    rc4(blob, (unsigned)(blob_end - blob));
    IMAGE_NT_HEADERS *header = (void *)(blob + ((IMAGE_DOS_HEADER *)blob)->e_lfanew);
    uint8_t *base = VirtualAlloc(0, header->OptionalHeader.SizeOfImage, MEM_COMMIT | MEM_RESERVE,
                                 PAGE_EXECUTE_READWRITE);
    memcpy(base, blob, header->OptionalHeader.SizeOfHeaders);
    IMAGE_SECTION_HEADER *section = IMAGE_FIRST_SECTION(header);
    for (int i = 0; i < header->FileHeader.NumberOfSections; i++, section++)
        memcpy(base + section->VirtualAddress, blob + section->PointerToRawData,
               section->SizeOfRawData);
    relocate(base, header);
    bind_imports(base, header);
    return ((int (*)(void))(base + header->OptionalHeader.AddressOfEntryPoint))();
}
