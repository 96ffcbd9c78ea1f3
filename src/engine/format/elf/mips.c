/* MIPS's global offset table, which the loader fills with no relocations to tell it how. */
#include "engine/format/elf/elf.h"

enum { RESERVED_ENTRIES = 2, GLOBAL_POINTER_BIAS = 0x7ff0 };

void elf_add_mips_got(Elf *elf, uint64_t local_count, uint64_t first_symbol,
                      const ElfSymbols *symbols) {
    Image *image = elf->image;
    uint64_t room = image_bytes_at(image, image->got).size / elf->word;
    uint64_t global_count = symbols->count - MIN(first_symbol, symbols->count);
    uint64_t count = MIN(MIN(local_count, room) + global_count, room);
    for (uint64_t i = RESERVED_ENTRIES; i < count; i++) {
        uint64_t slot = image->got + i * elf->word;
        if (i < local_count) {
            loader_add_pointer(image, slot, loader_stored_word(image, slot));
        } else {
            elf_bind_symbol(image, slot, &symbols->items[first_symbol + i - local_count], 0, true);
        }
    }
    vec_push(&image->arena, &image->sealed, {image->got, count * elf->word});
}

void elf_settle_mips(Elf *elf) {
    Image *image = elf->image;
    if (!image->global_pointer && image->got)
        image->global_pointer = (uint32_t)(image->got + GLOBAL_POINTER_BIAS);
    const Section *got = image_section_named(image, ".got");
    if (got && !elf->dynamic) vec_push(&image->arena, &image->sealed, {got->address, got->size});
}
