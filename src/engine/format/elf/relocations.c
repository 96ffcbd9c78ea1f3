/* Dynamic relocations. Only those that store a whole address matter: each becomes a Pointer. */
#include "engine/format/elf/elf.h"

/* A processor's numbers for the same five kinds. */
typedef struct {
    uint16_t machine;
    uint32_t absolute, relative, got_slot, plt_slot, indirect;
} RelocationTypes;

static const RelocationTypes machines[] = {
    {EM_X86_64, R_X86_64_64, R_X86_64_RELATIVE, R_X86_64_GLOB_DAT, R_X86_64_JUMP_SLOT,
     R_X86_64_IRELATIVE},
    {EM_386, R_386_32, R_386_RELATIVE, R_386_GLOB_DAT, R_386_JMP_SLOT, R_386_IRELATIVE},
    {EM_AARCH64, R_AARCH64_ABS64, R_AARCH64_RELATIVE, R_AARCH64_GLOB_DAT, R_AARCH64_JUMP_SLOT,
     R_AARCH64_IRELATIVE},
    {EM_ARM, R_ARM_ABS32, R_ARM_RELATIVE, R_ARM_GLOB_DAT, R_ARM_JUMP_SLOT, R_ARM_IRELATIVE},
    {EM_MIPS, R_MIPS_REL32, NONE, R_MIPS_GLOB_DAT, R_MIPS_JUMP_SLOT, NONE},
    {EM_PPC, R_PPC_ADDR32, R_PPC_RELATIVE, R_PPC_GLOB_DAT, R_PPC_JMP_SLOT, R_PPC_IRELATIVE},
    {EM_PPC64, R_PPC64_ADDR64, R_PPC64_RELATIVE, R_PPC64_GLOB_DAT, R_PPC64_JMP_SLOT,
     R_PPC64_IRELATIVE},
    {EM_RISCV, R_RISCV_64, R_RISCV_RELATIVE, NONE, R_RISCV_JUMP_SLOT, R_RISCV_IRELATIVE},
};

ElfRelocation elf_read_relocation(const Elf *elf, Reader *table, bool has_addend) {
    ElfRelocation relocation = {elf_read_word(elf, table)};
    uint64_t info = elf_read_word(elf, table), addend = has_addend ? elf_read_word(elf, table) : 0;
    relocation.addend = elf->word == 8 ? (int64_t)addend : (int32_t)addend;
    relocation.type = (uint32_t)(elf->word == 8 ? ELF64_R_TYPE(info) : ELF32_R_TYPE(info));
    relocation.symbol = (uint32_t)(elf->word == 8 ? ELF64_R_SYM(info) : ELF32_R_SYM(info));
    return table->failed ? (ElfRelocation){0} : relocation;
}

static void add_indirect_pointer(Image *image, uint64_t address, uint64_t resolver) {
    loader_add_pointer(image, address, resolver);
    vec_last(&image->pointers).is_indirect = true;
    loader_add_hint(image, (CodeHint){resolver, .kind = HINT_FUNCTION});
}

void elf_bind_symbol(Image *image, uint64_t address, const ElfSymbol *symbol, uint64_t addend,
                     bool is_slot) {
    if (symbol->import != NONE) {
        Import *import = &image->imports.items[symbol->import];
        if (is_slot || (!import->slot && !addend)) import->slot = address;
        loader_add_import_pointer(image, address, symbol->import, addend);
    } else if (symbol->type == STT_GNU_IFUNC) {
        add_indirect_pointer(image, address, symbol->address);
    } else {
        loader_add_pointer(image, address, symbol->address + addend);
    }
}

void elf_add_relocations(Elf *elf, Range table, bool has_addend, const ElfSymbols *symbols) {
    Image *image = elf->image;
    const RelocationTypes *types = NULL;
    for (size_t i = 0; i < COUNT_OF(machines); i++) {
        if (machines[i].machine == elf->machine) types = &machines[i];
    }
    Reader reader = image_reader(image, table.address);
    reader.bytes = bytes_slice(reader.bytes, 0, table.size);
    while (types && reader_left(&reader)) {
        ElfRelocation relocation = elf_read_relocation(elf, &reader, has_addend);
        uint32_t type = relocation.type;
        uint64_t address = relocation.offset, addend = (uint64_t)relocation.addend;
        bool is_slot = type == types->got_slot || type == types->plt_slot;
        if (!has_addend && !is_slot) addend = loader_stored_word(image, address);
        if (type == types->relative) {
            loader_add_pointer(image, address, addend);
        } else if (type == types->indirect) {
            add_indirect_pointer(image, address, addend);
        } else if ((is_slot || type == types->absolute) && relocation.symbol < symbols->count) {
            elf_bind_symbol(image, address, &symbols->items[relocation.symbol], addend, is_slot);
        }
    }
}

/* An even entry is an address. An odd one is a bitmap of the words that follow. */
void elf_add_relr(Elf *elf, Range table) {
    Image *image = elf->image;
    Reader reader = image_reader(image, table.address);
    reader.bytes = bytes_slice(reader.bytes, 0, table.size);
    for (uint64_t next = 0; reader_left(&reader) >= elf->word;) {
        uint64_t entry = elf_read_word(elf, &reader), bits = entry & 1 ? entry >> 1 : 1;
        if (!(entry & 1)) next = entry;
        for (uint64_t at = next; bits; bits >>= 1, at += elf->word) {
            if (bits & 1) loader_add_pointer(image, at, loader_stored_word(image, at));
        }
        next += elf->word * (entry & 1 ? 8 * elf->word - 1 : 1);
        if (image->pointers.count > image->file.size / 4) return;
    }
}
