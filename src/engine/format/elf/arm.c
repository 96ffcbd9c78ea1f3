/* ARM's table of unwind entries, .ARM.exidx. The linker merges neighbours that unwind alike, so an
 * entry tells where a function starts, and not where it ends. */
#include "engine/format/elf/elf.h"

enum { CANNOT_UNWIND = 1, ENTRY_SIZE = 8 };

/* A word that holds a distance from itself in 31 bits. */
static uint64_t pointed_at(uint64_t address, uint32_t word) {
    return (uint32_t)(address + (word | (word & 1u << 30) << 1));
}

/* An entry with a personality routine of its own has more words of instructions, and then the
 * exception table. */
static void read_handlers(Image *image, uint64_t entry, uint64_t start, uint32_t *budget) {
    Reader reader = image_reader(image, entry);
    bool is_compact = read_u32(&reader) >> 31;
    uint64_t more_words = read_u32(&reader) >> 24;
    if (!is_compact && !reader.failed)
        loader_read_landing_pads(image, entry + 8 + 4 * more_words, start, budget);
}

void elf_read_arm_index(Elf *elf) {
    Image *image = elf->image;
    Reader table = image_reader(image, elf->arm_index.address);
    table.bytes = bytes_slice(table.bytes, 0, elf->arm_index.size);
    uint32_t budget = LOADER_MAX_ENTRIES;
    for (uint64_t at = elf->arm_index.address; reader_left(&table) >= ENTRY_SIZE;
         at += ENTRY_SIZE) {
        uint64_t start = pointed_at(at, read_u32(&table));
        uint32_t unwinding = read_u32(&table);
        /* The linker makes such entries itself, where the code with entries ends. */
        if (unwinding == CANNOT_UNWIND || !unwinding) continue;
        loader_add_hint(image, (CodeHint){start, .kind = HINT_FUNCTION});
        if (!(unwinding >> 31))
            read_handlers(image, pointed_at(at + 4, unwinding), start & ~(uint64_t)1, &budget);
    }
}
