/* The relocations of a Mach-O object for x86-64 or AArch64. Its sections already have distinct
 * addresses, so only references to symbols, and whole addresses, need patching. */
#include "engine/format/linker.h"
#include "engine/format/macho/macho.h"

typedef struct {
    uint64_t address, target;
    unsigned type, size;
    bool is_relative, names_symbol;
} Relocation;

enum { UNSIGNED = 0, X86_64_GOT_LOAD = 3, X86_64_GOT = 4, X86_64_SUBTRACTOR = 5 };
enum {
    ARM64_SUBTRACTOR = 1,
    ARM64_BRANCH = 2,
    ARM64_PAGE,
    ARM64_PAGE_OFFSET,
    ARM64_GOT_PAGE,
    ARM64_GOT_PAGE_OFFSET,
    ARM64_ADDEND = 10
};

static Patch patch_word(Linker *linker, const Relocation *relocation, uint64_t subtracted) {
    Reader stored = image_reader(linker->image, relocation->address);
    uint64_t addend =
        relocation->size == 8 ? read_u64(&stored) : (uint64_t)(int32_t)read_u32(&stored);
    return (Patch){relocation->address, relocation->size == 8 ? PATCH_WORD64 : PATCH_WORD32,
                   relocation->target + addend,
                   relocation->is_relative ? relocation->address + 4 : subtracted};
}

static Patch patch_arm64(Linker *linker, const Relocation *relocation, uint64_t addend) {
    Patch patch = {relocation->address, PATCH_NONE, relocation->target + addend};
    unsigned type = relocation->type;
    if (type == ARM64_GOT_PAGE || type == ARM64_GOT_PAGE_OFFSET)
        patch.target = linker_slot(linker, patch.target);
    if (type == ARM64_BRANCH) patch.field = PATCH_BRANCH26;
    if (type == ARM64_PAGE || type == ARM64_GOT_PAGE) patch.field = PATCH_PAGE;
    if (type == ARM64_PAGE_OFFSET || type == ARM64_GOT_PAGE_OFFSET) patch.field = PATCH_PAGE_OFFSET;
    return patch;
}

static void apply_table(Macho *macho, Linker *linker, uint64_t section_address, Reader table) {
    bool is_arm64 = macho->cpu == MACHO_CPU_ARM64;
    /* Both are set by one entry for the next. */
    uint64_t addend = 0, subtracted = 0;
    while (reader_left(&table) >= 8) {
        uint32_t offset = read_u32(&table), info = read_u32(&table), index = info & 0xffffff;
        Relocation relocation = {section_address + offset, macho->image->base, info >> 28,
                                 1u << (info >> 25 & 3),   info >> 24 & 1,     info >> 27 & 1};
        if (relocation.names_symbol && index < macho->symbols.count) {
            relocation.target = macho->symbols.items[index].address;
        }
        if (is_arm64 && relocation.type == ARM64_ADDEND) {
            addend = (uint64_t)(index ^ 0x800000) - 0x800000;
            continue;
        }
        if (relocation.type == (is_arm64 ? ARM64_SUBTRACTOR : X86_64_SUBTRACTOR)) {
            subtracted = relocation.target;
            continue;
        }
        if (!is_arm64 && (relocation.type == X86_64_GOT_LOAD || relocation.type == X86_64_GOT)) {
            relocation.target = linker_slot(linker, relocation.target);
        }
        Patch patch = is_arm64 && relocation.type != UNSIGNED
                          ? patch_arm64(linker, &relocation, addend)
                          : patch_word(linker, &relocation, subtracted);
        bool is_right_already = relocation.is_relative && !relocation.names_symbol;
        if (patch.field != PATCH_NONE && !is_right_already) linker_patch(linker, patch);
        addend = subtracted = 0;
    }
}

void macho_link_object(Macho *macho) {
    Image *image = macho->image;
    Linker linker = linker_start(image);
    image->is_movable = true;
    vec_each (symbol, &macho->symbols) {
        if (symbol->type == 1) symbol->address = linker_add_import(&linker, symbol->name);
    }
    uint64_t budget =
        macho->cpu == MACHO_CPU_ARM64 || macho->cpu == MACHO_CPU_X86_64 ? macho->slice.size : 0;
    for (uint32_t i = 0; i < image->sections.count; i++) {
        Reader table = reader_at(macho->sections.items[i].relocations, 0, budget);
        budget -= table.bytes.size;
        apply_table(macho, &linker, image->sections.items[i].address, table);
    }
    linker_finish(&linker);
}
