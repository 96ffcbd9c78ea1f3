/* Objective-C's classes, categories, protocols and selectors, in the layout of Apple's runtime. */
#include "engine/runtime/demangle/demangle.h"
#include "engine/runtime/metadata.h"

enum { CLASS_SUPER = 1, CLASS_DATA = 4, MOST_RECEIVERS = 8 };
/* The words of a class's constant data that follow its sizes. */
enum { DATA_NAME = 1, DATA_METHODS, DATA_PROTOCOLS, DATA_VARIABLES };
enum {
    CATEGORY_NAME,
    CATEGORY_CLASS,
    CATEGORY_METHODS,
    CATEGORY_CLASS_METHODS,
    CATEGORY_PROTOCOLS
};

static const uint32_t IS_RELATIVE = 0x80000000;

typedef struct {
    Metadata *metadata;
    Arena *arena;
    TextMap by_selector;
    VEC(AddressVec) receivers;
    bool is_damaged;
} Objc;

static uint64_t field(const Objc *objc, uint64_t record, unsigned index) {
    return metadata_word(objc->metadata, record + (uint64_t)index * objc->metadata->word);
}

/* Swift keeps flags in the low bits of the pointer to it. */
static uint64_t data_field(const Objc *objc, uint64_t class, unsigned index) {
    unsigned word = objc->metadata->word;
    uint64_t data = field(objc, class, CLASS_DATA) & -(uint64_t)word;
    return data ? field(objc, data + (word == 8 ? 16 : 12), index) : 0;
}

static const char *class_name(const Objc *objc, uint64_t class) {
    const char *name = metadata_text(objc->metadata, data_field(objc, class, DATA_NAME));
    const char *plain = demangle_name(name, objc->arena);
    return plain ? plain : name;
}

/* That of the class which a word points at, in this file or in another. */
static const char *class_name_in(const Objc *objc, uint64_t slot) {
    const char *import = metadata_import_at(objc->metadata, slot);
    if (!import) return class_name(objc, metadata_word(objc->metadata, slot));
    const char *name = strstr(import, "CLASS_$_");
    name = name ? name + strlen("CLASS_$_") : import;
    const char *plain = demangle_name(name, objc->arena);
    return plain ? plain : name;
}

static void add_receiver(Objc *objc, const char *selector, uint64_t method) {
    Arena *scratch = &objc->metadata->scratch;
    if (text_map_get(&objc->by_selector, selector) == NONE) {
        text_map_put(scratch, &objc->by_selector, selector, objc->receivers.count);
        vec_push(scratch, &objc->receivers, {0});
    }
    vec_push(scratch, &objc->receivers.items[text_map_get(&objc->by_selector, selector)], method);
}

static void read_methods(Objc *objc, RuntimeType *type, uint64_t list, char sign) {
    Metadata *metadata = objc->metadata;
    if (!list) return;
    uint32_t flags = metadata_u32(metadata, list), count = metadata_u32(metadata, list + 4);
    uint64_t size = flags & 0xfffc;
    if (size < 12 || count * size > image_bytes_at(metadata->image, list).size) {
        objc->is_damaged = true;
        return;
    }
    for (uint64_t at = list + 8; count-- && metadata_may_go_on(metadata); at += size) {
        bool is_relative = flags & IS_RELATIVE;
        const char *selector = metadata_text(
            metadata, metadata_word(metadata, is_relative ? metadata_relative(metadata, at) : at));
        uint64_t pointer = is_relative ? metadata_relative(metadata, at + 8) : field(objc, at, 2);
        uint64_t method = metadata_name_function(
            metadata, pointer, arena_format(objc->arena, "%c[%s %s]", sign, type->name, selector));
        if (!method) continue;
        vec_push(objc->arena, &type->methods, method);
        add_receiver(objc, selector, method);
        uint64_t types = is_relative ? metadata_relative(metadata, at + 4) : field(objc, at, 1);
        vec_push(objc->arena, &metadata->image->encoded_methods,
                 {method, selector, metadata_text(metadata, types)});
    }
}

static void read_protocols(Objc *objc, RuntimeType *type, uint64_t list) {
    uint64_t count = list ? field(objc, list, 0) : 0;
    for (unsigned i = 1; i <= count && metadata_may_go_on(objc->metadata); i++) {
        const char *name = metadata_text(objc->metadata, field(objc, field(objc, list, i), 1));
        if (!*name) return;
        vec_push(objc->arena, &type->bases, name);
    }
}

/* Code finds an instance variable by reading its offset from a word, which is named here. */
static void read_variables(Objc *objc, RuntimeType *type, uint64_t list) {
    Metadata *metadata = objc->metadata;
    uint32_t size = metadata_u32(metadata, list), count = metadata_u32(metadata, list + 4);
    for (uint64_t at = list + 8; list && count-- && metadata_may_go_on(metadata); at += size) {
        const char *name = metadata_text(metadata, field(objc, at, 1));
        if (!*name || !size) return;
        vec_push(objc->arena, &type->fields, name);
        metadata_name_data(metadata, field(objc, at, 0), 4,
                           arena_format(objc->arena, "OBJC_IVAR_$_%s.%s", type->name, name));
    }
}

static void read_class(Objc *objc, uint64_t class) {
    Metadata *metadata = objc->metadata;
    const char *name = class_name(objc, class);
    objc->is_damaged |= !*name;
    if (!*name) return;
    RuntimeType *type = metadata_add_type(metadata, (RuntimeType){class, name, "class", "objc"});
    metadata_name_data(metadata, class, 5 * metadata->word,
                       arena_format(objc->arena, "OBJC_CLASS_$_%s", name));
    const char *base = class_name_in(objc, class + CLASS_SUPER * metadata->word);
    if (*base) vec_push(objc->arena, &type->bases, base);
    read_protocols(objc, type, data_field(objc, class, DATA_PROTOCOLS));
    read_variables(objc, type, data_field(objc, class, DATA_VARIABLES));
    read_methods(objc, type, data_field(objc, class, DATA_METHODS), '-');
    read_methods(objc, type, data_field(objc, field(objc, class, 0), DATA_METHODS), '+');
}

static void read_category(Objc *objc, uint64_t category) {
    Metadata *metadata = objc->metadata;
    const char *name = arena_format(objc->arena, "%s(%s)",
                                    class_name_in(objc, category + CATEGORY_CLASS * metadata->word),
                                    metadata_text(metadata, field(objc, category, CATEGORY_NAME)));
    RuntimeType *type =
        metadata_add_type(metadata, (RuntimeType){category, name, "category", "objc"});
    read_protocols(objc, type, field(objc, category, CATEGORY_PROTOCOLS));
    read_methods(objc, type, field(objc, category, CATEGORY_METHODS), '-');
    read_methods(objc, type, field(objc, category, CATEGORY_CLASS_METHODS), '+');
}

static void read_protocol(Objc *objc, uint64_t protocol) {
    const char *name = metadata_text(objc->metadata, field(objc, protocol, 1));
    if (!*name) return;
    RuntimeType *type =
        metadata_add_type(objc->metadata, (RuntimeType){protocol, name, "protocol", "objc"});
    read_protocols(objc, type, field(objc, protocol, 2));
}

static void read_list(Objc *objc, const char *section_name, void (*read)(Objc *, uint64_t)) {
    Metadata *metadata = objc->metadata;
    const Section *list = image_section_named(metadata->image, section_name);
    for (uint64_t at = 0; list && at < list->file_size && metadata_may_go_on(metadata);
         at += metadata->word) {
        uint64_t record = metadata_word(metadata, list->address + at);
        if (record) read(objc, record);
    }
}

/* A selector that many classes answer to says nothing about where a message goes. */
static void read_selectors(Objc *objc, const Section *section) {
    Metadata *metadata = objc->metadata;
    for (uint64_t at = 0; at < section->file_size; at += metadata->word) {
        uint64_t slot = section->address + at;
        const char *selector = metadata_text(metadata, metadata_word(metadata, slot));
        if (!*selector) continue;
        metadata_name_data(metadata, slot, metadata->word,
                           arena_format(objc->arena, "@selector(%s)", selector));
        uint32_t index = text_map_get(&objc->by_selector, selector);
        if (index == NONE || objc->receivers.items[index].count > MOST_RECEIVERS) continue;
        vec_each (method, &objc->receivers.items[index])
            vec_push(objc->arena, &metadata->image->messages, {slot, *method, selector});
    }
}

void objc_read(Metadata *metadata) {
    static const char *const fixed[] = {"__objc_selrefs", "__objc_classrefs", "__objc_superrefs"};
    Image *image = metadata->image;
    if (!image_has_trait(image, "objc")) return;
    Objc objc = {metadata, &image->arena};
    vec_each (import, &image->imports)
        import->is_data |= text_starts_with(import->name, "OBJC_") ||
                           text_equal(import->name, "__CFConstantStringClassReference");
    read_list(&objc, "__objc_classlist", read_class);
    read_list(&objc, "__objc_catlist", read_category);
    read_list(&objc, "__objc_protolist", read_protocol);
    for (size_t i = 0; i < COUNT_OF(fixed); i++) {
        const Section *section = image_section_named(image, fixed[i]);
        if (!section) continue;
        if (!i) read_selectors(&objc, section);
        /* Only the runtime writes these, and it leaves their meaning as it is. */
        if (!image_is_constant(image, section->address)) {
            vec_push(&image->arena, &image->sealed, {section->address, section->size});
            vec_sort(&image->sealed, vec_by_key);
        }
    }
    if (objc.is_damaged)
        metadata_note_limitation(metadata, "Some Objective-C metadata is damaged, so classes or "
                                           "methods may lack their names.");
}
