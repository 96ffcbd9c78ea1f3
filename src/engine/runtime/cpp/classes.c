#include "engine/runtime/cpp/classes.h"

#include <inttypes.h>

enum { MOST_SLOTS = 2048, MOST_ANCESTORS_VISITED = 200 };

typedef struct {
    uint64_t pointer;
    uint32_t class, slot;
    uint64_t offset;
} Holding;

typedef struct {
    Metadata *metadata;
    const ClassVec *classes;
    TextMap by_name;
    VEC(Holding) holdings;
} Hierarchy;

/* A table ends at the first word that is no function's address. */
static void read_vtable(Hierarchy *hierarchy, uint32_t class, Vtable vtable, RuntimeType *type) {
    Metadata *metadata = hierarchy->metadata;
    Image *image = metadata->image;
    vec_push(&image->arena, &type->vtables, vtable);
    for (uint32_t slot = 0; slot < MOST_SLOTS && metadata_may_go_on(metadata); slot++) {
        uint64_t at = vtable.address + (uint64_t)slot * metadata->word;
        const char *import = metadata_import_at(metadata, at);
        if (import && !text_starts_with(import, "_ZT")) continue;
        uint64_t pointer = metadata_word(metadata, at);
        /* An abstract class has no destructors, and leaves their two slots empty. */
        if (!pointer && !import &&
            (image_code_at(image, metadata_word(metadata, at + 2 * metadata->word)) ||
             metadata_import_at(metadata, at + 2 * metadata->word)) &&
            !metadata_word(metadata, at + metadata->word) && image->format != FORMAT_PE) {
            slot++;
            continue;
        }
        if (!image_code_at(image, pointer)) return;
        vec_last(&type->vtables).count = slot + 1;
        vec_push(&metadata->scratch, &hierarchy->holdings, {pointer, class, slot, vtable.offset});
        vec_push(&image->arena, &type->methods, metadata_code_address(metadata, pointer));
    }
}

static bool descends_from(const Hierarchy *hierarchy, uint32_t class, uint32_t ancestor) {
    uint32_t pending[MOST_ANCESTORS_VISITED] = {class}, count = 1;
    for (uint32_t next = 0; next < count; next++) {
        if (pending[next] == ancestor) return true;
        vec_each (base, &hierarchy->classes->items[pending[next]].bases) {
            uint32_t index = text_map_get(&hierarchy->by_name, *base);
            if (count == MOST_ANCESTORS_VISITED) return false;
            if (index != NONE) pending[count++] = index;
        }
    }
    return false;
}

/* Linkers fold equal functions of unrelated classes into one, which then gets no name. */
static const Holding *find_owner(const Hierarchy *hierarchy, const Holding *first,
                                 const Holding *end) {
    const Holding *owner = first;
    for (const Holding *other = first; other < end; other++) {
        if (other->class != owner->class && descends_from(hierarchy, owner->class, other->class))
            owner = other;
    }
    for (const Holding *other = first; other < end; other++) {
        if (!descends_from(hierarchy, other->class, owner->class)) return NULL;
        /* The handler of pure virtual calls fills many slots of one table. */
        if (other->class == owner->class && other->offset == owner->offset &&
            other->slot != owner->slot)
            return NULL;
    }
    return owner;
}

static int compare_holdings(const void *left, const void *right) {
    const Holding *a = left, *b = right;
    if (a->pointer != b->pointer) return COMPARE(a->pointer, b->pointer);
    if (a->class != b->class) return COMPARE(a->class, b->class);
    return a->offset != b->offset ? COMPARE(a->offset, b->offset) : COMPARE(a->slot, b->slot);
}

static void name_functions(Hierarchy *hierarchy) {
    Metadata *metadata = hierarchy->metadata;
    Arena *arena = &metadata->image->arena;
    vec_sort(&hierarchy->holdings, compare_holdings);
    for (uint32_t first = 0, end = 0; first < hierarchy->holdings.count; first = end) {
        const Holding *all = hierarchy->holdings.items;
        while (end < hierarchy->holdings.count && all[end].pointer == all[first].pointer) end++;
        const Holding *owner = find_owner(hierarchy, all + first, all + end);
        if (!owner) continue;
        const char *part = owner->offset ? arena_format(arena, "_at_%" PRIu64, owner->offset) : "";
        metadata_name_function(metadata, owner->pointer,
                               arena_format(arena, "%s::virtual_%u%s",
                                            hierarchy->classes->items[owner->class].name,
                                            owner->slot, part));
    }
}

void classes_record(Metadata *metadata, ClassVec *classes) {
    Hierarchy hierarchy = {metadata, classes};
    for (uint32_t i = 0; i < classes->count; i++) {
        const Class *class = &classes->items[i];
        text_map_put(&metadata->scratch, &hierarchy.by_name, class->name, i);
        RuntimeType *type = metadata_add_type(
            metadata, (RuntimeType){class->address, class->name, "class", "c++", class->bases});
        type->base_offsets = class->base_offsets;
        for (uint32_t k = 0; k < class->bases.count; k++) {
            uint64_t offset = class->base_offsets.items[k];
            if (offset == VIRTUAL_BASE || (!offset && class->bases.count == 1)) continue;
            Arena *arena = &metadata->image->arena;
            vec_push(arena, &type->fields,
                     arena_format(arena, "%s at %" PRIu64, class->bases.items[k], offset));
        }
        vec_each (vtable, &class->vtables) read_vtable(&hierarchy, i, *vtable, type);
    }
    name_functions(&hierarchy);
}
