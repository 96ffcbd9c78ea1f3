/* A PE file can only import through its table. So where MinGW's data points at a library's, as a
 * class's type information does, it holds the address of the slot, and start-up code mends that
 * from a list. */
#include "base/map.h"
#include "base/text.h"
#include "engine/format/pe/pe.h"

/* Reads as many entries as make sense. */
static void read_list(Pe *pe, Reader list, const Map *slots) {
    Image *image = pe->image;
    for (;;) {
        uint64_t slot = image->base + read_u32(&list), place = image->base + read_u32(&list);
        uint32_t bits = read_u32(&list), import = map_get(slots, slot);
        if (list.failed || import == NONE) return;
        Pointer *pointer = (Pointer *)image_pointer_at(image, place);
        if (bits == image->bits && pointer && pointer->import == NONE)
            *pointer = (Pointer){place, pointer->target - slot, import};
    }
}

void pe_read_pseudo_relocations(Pe *pe) {
    static const uint8_t header[12] = {[8] = 1};
    Image *image = pe->image;
    Arena scratch = {0};
    Map slots = {0};
    bool has_cpp = false;
    vec_each (import, &image->imports) has_cpp |= text_starts_with(import->name, "_ZT");
    const Section *section = has_cpp ? image_section_named(image, ".rdata") : NULL;
    if (!section) return;
    vec_each (import, &image->imports)
        map_put(&scratch, &slots, import->slot, (uint32_t)(import - image->imports.items));
    Bytes data = bytes_slice(image_bytes_at(image, section->address), 0, section->size);
    for (size_t at = 0; at + sizeof header <= data.size; at += 4) {
        if (!memcmp(data.data + at, header, sizeof header))
            read_list(pe, reader_at(data, at + sizeof header, data.size - at - sizeof header),
                      &slots);
    }
    arena_free(&scratch);
}
