/* The type information of GCC and Clang. A class's record points into the vtable of one of three
 * classes of the runtime, and each of the class's own vtables has the record before its first slot.
 */
#include <inttypes.h>

#include "engine/runtime/cpp/classes.h"
#include "engine/runtime/demangle/demangle.h"

typedef enum { NO_BASES, ONE_BASE, MANY_BASES, SHAPE_COUNT } Shape;

static const char *const shape_names[SHAPE_COUNT] = {"N10__cxxabiv117__class_type_infoE",
                                                     "N10__cxxabiv120__si_class_type_infoE",
                                                     "N10__cxxabiv121__vmi_class_type_infoE"};

enum { MOST_BASES = 64, LARGEST_OBJECT = 1 << 24 };

static Shape shape_named(const char *mangled) {
    Shape shape = 0;
    while (shape < SHAPE_COUNT && !text_equal(mangled, shape_names[shape])) shape++;
    return shape;
}

static Shape shape_of_vtable(const char *symbol) {
    return text_starts_with(symbol, "_ZTV") ? shape_named(symbol + 4) : SHAPE_COUNT;
}

/* From each word that points at a key of `from`, `distance` bytes on, to the key's value. */
static Map follow_back(Metadata *metadata, const Map *from, int64_t distance) {
    Map found = {0};
    vec_each (pointer, metadata_pointers(metadata)) {
        uint32_t value = pointer->import == NONE ? map_get(from, pointer->target) : NONE;
        if (value != NONE)
            map_put(&metadata->scratch, &found, pointer->address + (uint64_t)distance, value);
    }
    return found;
}

/* Where records point, for a runtime that is linked in or copied. False if there is none at all. */
static bool find_shapes(Metadata *metadata, Map *shapes) {
    static const char ending[] = "class_type_infoE";
    const Image *image = metadata->image;
    bool is_imported = false;
    vec_each (import, &image->imports) {
        Shape shape = shape_of_vtable(import->name);
        is_imported |= shape < SHAPE_COUNT;
        /* MinGW leaves the slot's address there, and its start-up code mends that. */
        if (shape < SHAPE_COUNT && image->format == FORMAT_PE)
            map_put(&metadata->scratch, shapes, import->slot + 2 * metadata->word, shape);
    }
    if (is_imported && image->is_movable) return true;
    Map names = {0};
    AddressVec places = metadata_find(metadata, ending, sizeof ending);
    vec_each (place, &places) {
        for (Shape shape = 0; shape < SHAPE_COUNT; shape++) {
            uint64_t start = *place + strlen(ending) - strlen(shape_names[shape]);
            if (shape_named(metadata_text(metadata, start)) == shape)
                map_put(&metadata->scratch, &names, start, shape);
        }
    }
    if (!names.count) return is_imported;
    Map records = follow_back(metadata, &names, -(int64_t)metadata->word);
    if (records.count) *shapes = follow_back(metadata, &records, metadata->word);
    vec_each (symbol, &image->symbols) {
        Shape shape = shape_of_vtable(symbol->name);
        if (shape < SHAPE_COUNT)
            map_put(&metadata->scratch, shapes, symbol->address + 2 * metadata->word, shape);
    }
    return true;
}

static const char *mangled_name(const Metadata *metadata, uint64_t record) {
    /* Apple keeps a flag in the top byte, and GCC a star before the name of a local class. */
    uint64_t name = metadata_word(metadata, record + metadata->word) & UINT64_MAX >> 8;
    const char *text = metadata_text(metadata, name);
    return text + (*text == '*');
}

static const char *class_name(Metadata *metadata, const char *mangled) {
    static const char prefix[] = "typeinfo for ";
    const char *name =
        demangle_name(arena_format(&metadata->scratch, "_ZTI%s", mangled), &metadata->image->arena);
    return name && text_starts_with(name, prefix) ? name + strlen(prefix) : NULL;
}

static void add_base(Metadata *metadata, Class *class, uint64_t slot, bool has_offset) {
    uint64_t record = metadata_word(metadata, slot);
    const Symbol *copy = image_symbol_at(metadata->image, record);
    const char *symbol = copy ? copy->name : metadata_import_at(metadata, slot);
    const char *name = class_name(metadata, symbol && text_starts_with(symbol, "_ZTI")
                                                ? symbol + 4
                                                : mangled_name(metadata, record));
    if (!name) return;
    /* The low byte has flags, the first of which is for a virtual base. */
    uint64_t place = has_offset ? metadata_word(metadata, slot + metadata->word) : 0;
    vec_push(&metadata->image->arena, &class->bases, name);
    vec_push(&metadata->image->arena, &class->base_offsets,
             place & 1 ? VIRTUAL_BASE : (uint32_t)place >> 8);
}

static bool read_class(Metadata *metadata, uint64_t record, Shape shape, Class *class) {
    uint64_t word = metadata->word;
    const char *mangled = mangled_name(metadata, record);
    *class = (Class){record, *mangled ? class_name(metadata, mangled) : NULL};
    if (!class->name) return false;
    metadata_name_data(metadata, record, 2 * word,
                       arena_format(&metadata->image->arena, "_ZTI%s", mangled));
    if (shape == ONE_BASE) add_base(metadata, class, record + 2 * word, false);
    uint32_t count = shape == MANY_BASES ? metadata_u32(metadata, record + 2 * word + 4) : 0;
    for (uint64_t i = 0; i < MIN(count, MOST_BASES) && metadata_may_go_on(metadata); i++)
        add_base(metadata, class, record + 2 * word + 8 + 2 * word * i, true);
    return true;
}

/* `slot` points at the class's record. In a vtable, the distance to the object's top precedes it.
 */
static void read_vtable(Metadata *metadata, Class *class, uint64_t slot) {
    Image *image = metadata->image;
    uint64_t word = metadata->word, to_top, first = slot + word;
    if (!image_read(image, slot - word, metadata->word, &to_top)) return;
    uint64_t offset = -to_top & (word == 4 ? UINT32_MAX : UINT64_MAX);
    while (first < slot + 3 * word && !metadata_word(metadata, first) &&
           !metadata_import_at(metadata, first))
        first += word;
    const char *import = metadata_import_at(metadata, first);
    bool has_function = import ? !text_starts_with(import, "_ZT")
                               : image_code_at(image, metadata_word(metadata, first)) != NULL;
    if (offset > LARGEST_OBJECT || !has_function) return;
    vec_push(&metadata->scratch, &class->vtables, {slot + word, offset});
    /* Objects point at the first slot, so that is what needs a name. */
    if (image_symbol_containing(image, slot + word)) return;
    const char *part = offset ? arena_format(&image->arena, "_at_%" PRIu64, offset) : "";
    metadata_name_data(metadata, slot + word, word,
                       arena_format(&image->arena, "%s::vtable%s", class->name, part));
}

void itanium_read_classes(Metadata *metadata) {
    const Image *image = metadata->image;
    Map shapes = {0}, by_record = {0};
    if (!find_shapes(metadata, &shapes)) return;
    ClassVec classes = {0};
    vec_each (pointer, metadata_pointers(metadata)) {
        uint32_t shape = pointer->import == NONE
                             ? map_get(&shapes, pointer->target)
                             : shape_of_vtable(image->imports.items[pointer->import].name);
        Class class;
        if (shape >= SHAPE_COUNT || !read_class(metadata, pointer->address, shape, &class))
            continue;
        map_put(&metadata->scratch, &by_record, class.address, classes.count);
        vec_push(&metadata->scratch, &classes, class);
    }
    vec_each (pointer, metadata_pointers(metadata)) {
        uint32_t index = pointer->import == NONE ? map_get(&by_record, pointer->target) : NONE;
        if (index != NONE && classes.items)
            read_vtable(metadata, &classes.items[index], pointer->address);
    }
    classes_record(metadata, &classes);
}
