/* Microsoft's type information. The word before a vtable points at a locator, which leads to the
 * class's descriptor, with its name, and to the list of all its bases. */
#include <inttypes.h>

#include "engine/runtime/cpp/classes.h"
#include "engine/runtime/demangle/demangle.h"

enum { MOST_BASES = 256 };

/* On 64-bit systems the records link by distances from the base, to stay 32 bits wide. */
static uint64_t link_at(const Metadata *metadata, uint64_t address) {
    return metadata_u32(metadata, address) + (metadata->word == 8 ? metadata->image->base : 0);
}

/* From ".?AVAnimal@zoo@@", by way of the name that the class's vtable would have. */
static const char *class_name(Metadata *metadata, const char *decorated) {
    if (strlen(decorated) < 6 || !strchr("VU", decorated[3]) || !text_ends_with(decorated, "@@"))
        return NULL;
    Arena *arena = &metadata->image->arena;
    const char *name =
        demangle_name(arena_format(&metadata->scratch, "??_7%s6B@", decorated + 4), arena);
    const char *end = name ? strstr(name, "::`vftable'") : NULL;
    return end ? arena_text(arena, name, (size_t)(end - name)) : decorated + 4;
}

/* The list starts with the class itself, and has each base followed by that one's own bases. */
static void read_bases(Metadata *metadata, const ClassVec *classes, const Map *by_descriptor,
                       Class *class, uint64_t hierarchy) {
    uint64_t count = MIN(metadata_u32(metadata, hierarchy + 8), MOST_BASES);
    uint64_t list = link_at(metadata, hierarchy + 12);
    for (uint64_t i = 1; i < count && metadata_may_go_on(metadata); i++) {
        uint64_t base = link_at(metadata, list + 4 * i);
        uint32_t index = map_get(by_descriptor, link_at(metadata, base));
        if (index != NONE) {
            bool is_virtual = metadata_u32(metadata, base + 12) != UINT32_MAX;
            vec_push(&metadata->image->arena, &class->bases, classes->items[index].name);
            vec_push(&metadata->image->arena, &class->base_offsets,
                     is_virtual ? VIRTUAL_BASE : metadata_u32(metadata, base + 8));
        }
        i += metadata_u32(metadata, base + 4);
    }
}

void msvc_read_classes(Metadata *metadata) {
    Image *image = metadata->image;
    if (image->format != FORMAT_PE) return;
    uint64_t word = metadata->word;
    ClassVec classes = {0};
    Map by_descriptor = {0};
    AddressVec places = metadata_find(metadata, ".?A", 3);
    vec_each (place, &places) {
        Class class = {*place - 2 * word};
        if (*place % word || !(class.name = class_name(metadata, metadata_text(metadata, *place))))
            continue;
        metadata_name_data(metadata, class.address, 2 * word,
                           arena_format(&image->arena, "typeinfo for %s", class.name));
        map_put(&metadata->scratch, &by_descriptor, class.address, classes.count);
        vec_push(&metadata->scratch, &classes, class);
    }
    if (!classes.count) return;
    vec_each (pointer, metadata_pointers(metadata)) {
        uint64_t locator = pointer->target, first = pointer->address + word;
        uint32_t index = map_get(&by_descriptor, link_at(metadata, locator + 12));
        if (index == NONE || metadata_u32(metadata, locator) != (word == 8) ||
            !image_code_at(image, metadata_word(metadata, first)))
            continue;
        Class *class = &classes.items[index];
        if (!class->vtables.count)
            read_bases(metadata, &classes, &by_descriptor, class, link_at(metadata, locator + 16));
        uint64_t offset = metadata_u32(metadata, locator + 4);
        vec_push(&metadata->scratch, &class->vtables, {first, offset});
        const char *part = offset ? arena_format(&image->arena, "_at_%" PRIu64, offset) : "";
        metadata_name_data(metadata, first, word,
                           arena_format(&image->arena, "%s::vtable%s", class->name, part));
    }
    classes_record(metadata, &classes);
}
