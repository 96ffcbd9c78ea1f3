/* Swift's descriptors of types, protocols and conformances. They link by 32-bit distances, whose
 * lowest bit may say that a pointer to the record is there instead. */
#include "engine/runtime/demangle/demangle.h"
#include "engine/runtime/metadata.h"

enum { KIND_MODULE, KIND_EXTENSION, KIND_PROTOCOL = 3, KIND_CLASS = 16, KIND_STRUCT, KIND_ENUM };
enum { KIND_MASK = 0x1f, IS_GENERIC = 0x80, DEEPEST_NESTING = 16 };
enum { AT_PARENT = 4, AT_NAME = 8, AT_ACCESSOR = 12, AT_FIELDS = 16, CLASS_SIZE = 44 };

typedef struct {
    Metadata *metadata;
    Arena *arena;
    Map by_descriptor; /* To the image's types. */
    bool is_damaged;
} Swift;

static uint64_t follow(const Swift *swift, uint64_t address) {
    uint64_t target = metadata_relative(swift->metadata, address);
    return target & 1 ? metadata_word(swift->metadata, target - 1) : target;
}

static const char *qualified_name(const Swift *swift, uint64_t descriptor) {
    const Metadata *metadata = swift->metadata;
    const char *name = "";
    for (unsigned depth = 0; descriptor && depth < DEEPEST_NESTING; depth++) {
        uint32_t kind = metadata_u32(metadata, descriptor) & KIND_MASK;
        if (kind == KIND_MODULE || kind == KIND_PROTOCOL || kind >= KIND_CLASS) {
            const char *part =
                metadata_text(metadata, metadata_relative(metadata, descriptor + AT_NAME));
            name = *name ? arena_format(swift->arena, "%.200s.%s", part, name) : part;
        }
        descriptor = follow(swift, descriptor + AT_PARENT);
    }
    return name;
}

/* An import such as "protocol descriptor for Swift.Hashable", without what comes before the name.
 */
static const char *imported_name(const Swift *swift, uint64_t slot) {
    const char *symbol = metadata_import_at(swift->metadata, slot);
    const char *name = symbol ? demangle_name(symbol, swift->arena) : NULL;
    const char *subject = name ? strstr(name, " for ") : NULL;
    return subject ? subject + strlen(" for ") : symbol;
}

static const char *name_linked_at(const Swift *swift, uint64_t address, bool is_indirect) {
    uint64_t target = metadata_relative(swift->metadata, address);
    if (!is_indirect && !(target & 1)) return qualified_name(swift, target);
    const char *import = imported_name(swift, target & ~(uint64_t)1);
    return import ? import
                  : qualified_name(swift, metadata_word(swift->metadata, target & ~(uint64_t)1));
}

static void read_fields(Swift *swift, RuntimeType *type, uint64_t list) {
    Metadata *metadata = swift->metadata;
    uint32_t count = list ? metadata_u32(metadata, list + 12) : 0;
    for (uint64_t at = list + 16; count-- && metadata_may_go_on(metadata); at += 12) {
        const char *name = metadata_text(metadata, metadata_relative(metadata, at + 8));
        if (!*name) return;
        vec_push(swift->arena, &type->fields, name);
    }
}

static void add_method(Swift *swift, RuntimeType *type, uint64_t pointer, const char *name) {
    uint64_t method = metadata_name_function(swift->metadata, pointer, name);
    if (method) vec_push(swift->arena, &type->methods, method);
}

/* The table of a plain class follows its descriptor. It has the kind of each method, not its name.
 */
static void read_class_methods(Swift *swift, RuntimeType *type, uint32_t flags) {
    static const char *const kinds[8] = {"method", "init", "getter", "setter",
                                         "modify", "read", "method", "method"};
    static const uint32_t HAS_VTABLE = 1u << 31, HAS_RESILIENT_BASE = 1 << 29;
    Metadata *metadata = swift->metadata;
    if (!(flags & HAS_VTABLE) || flags & IS_GENERIC) return;
    unsigned initialisation = flags >> 16 & 3;
    uint64_t at = type->address + CLASS_SIZE + (flags & HAS_RESILIENT_BASE ? 4 : 0) +
                  (initialisation == 1 ? 12
                   : initialisation    ? 4
                                       : 0);
    uint32_t count = metadata_u32(metadata, at + 4);
    for (uint64_t i = 0; i < MIN(count, UINT16_MAX) && metadata_may_go_on(metadata); i++) {
        uint64_t entry = at + 8 + 8 * i;
        add_method(swift, type, metadata_relative(metadata, entry + 4),
                   arena_format(swift->arena, "%s.%s_%u", type->name,
                                kinds[metadata_u32(metadata, entry) & 7], (unsigned)i));
    }
}

static void read_type(Swift *swift, uint64_t entry) {
    static const char *const kinds[] = {"class", "struct", "enum"};
    Metadata *metadata = swift->metadata;
    uint64_t descriptor = follow(swift, entry);
    uint32_t flags = metadata_u32(metadata, descriptor), kind = flags & KIND_MASK;
    const char *name = qualified_name(swift, descriptor);
    if (!*name || (kind != KIND_PROTOCOL && (kind < KIND_CLASS || kind > KIND_ENUM))) {
        swift->is_damaged |= descriptor != 0;
        return;
    }
    map_put(&metadata->scratch, &swift->by_descriptor, descriptor, metadata->image->types.count);
    bool is_protocol = kind == KIND_PROTOCOL;
    RuntimeType *type = metadata_add_type(
        metadata, (RuntimeType){descriptor, name,
                                is_protocol ? "protocol" : kinds[kind - KIND_CLASS], "swift"});
    metadata_name_data(metadata, descriptor, 12,
                       arena_format(swift->arena, "%s descriptor for %s",
                                    is_protocol ? "protocol" : "nominal type", name));
    if (is_protocol) return;
    metadata_name_function(metadata, metadata_relative(metadata, descriptor + AT_ACCESSOR),
                           arena_format(swift->arena, "type metadata accessor for %s", name));
    read_fields(swift, type, metadata_relative(metadata, descriptor + AT_FIELDS));
    if (kind == KIND_CLASS) read_class_methods(swift, type, flags);
}

/* For a protocol of another module, each function is paired with the requirement that it meets. */
static void read_witnesses(Swift *swift, RuntimeType *type, uint64_t conformance, uint32_t flags) {
    enum { IS_RETROACTIVE = 1 << 6, HAS_WITNESSES = 1 << 16 };
    Metadata *metadata = swift->metadata;
    if (!(flags & HAS_WITNESSES) || flags >> 24) return;
    uint64_t at = conformance + 16 + (flags & IS_RETROACTIVE ? 4 : 0) + 12 * (flags >> 8 & 0xff);
    uint32_t count = metadata_u32(metadata, at);
    for (at += 4; count-- && metadata_may_go_on(metadata); at += 8) {
        uint64_t slot = metadata_relative(metadata, at);
        if (!slot) return;
        const char *requirement = imported_name(swift, slot & ~(uint64_t)1);
        if (!requirement) continue;
        add_method(swift, type, metadata_relative(metadata, at + 4),
                   arena_format(swift->arena, "protocol witness for %s in conformance %s",
                                requirement, type->name));
    }
}

static void read_conformance(Swift *swift, uint64_t entry) {
    enum { DIRECT, INDIRECT, OBJC_NAME };
    Metadata *metadata = swift->metadata;
    uint64_t conformance = metadata_relative(metadata, entry);
    if (!conformance) return;
    uint32_t flags = metadata_u32(metadata, conformance + 12), way = flags >> 3 & 7;
    uint64_t subject = metadata_relative(metadata, conformance + 4);
    const char *protocol = name_linked_at(swift, conformance, false);
    const char *name = way == OBJC_NAME ? metadata_text(metadata, subject)
                                        : name_linked_at(swift, conformance + 4, way != DIRECT);
    swift->is_damaged |= !*protocol;
    if (!*protocol || !*name) return;
    uint32_t index = map_get(&swift->by_descriptor,
                             way == INDIRECT ? metadata_word(metadata, subject) : subject);
    RuntimeType *type =
        index != NONE
            ? &metadata->image->types.items[index]
            : metadata_add_type(metadata, (RuntimeType){conformance, name, "extension", "swift"});
    vec_push(swift->arena, &type->bases, protocol);
    metadata_name_data(
        metadata, conformance, 16,
        arena_format(swift->arena, "protocol conformance descriptor for %s : %s", name, protocol));
    read_witnesses(swift, type, conformance, flags);
}

void swift_read(Metadata *metadata) {
    static const struct {
        const char *names[3]; /* In Mach-O, ELF and PE. */
        void (*read)(Swift *swift, uint64_t entry);
    } lists[] = {
        {{"__swift5_types", "swift5_type_metadata", ".sw5tymd"}, read_type},
        {{"__swift5_protos", "swift5_protocols", ".sw5prt"}, read_type},
        {{"__swift5_proto", "swift5_protocol_conformances", ".sw5prtc"}, read_conformance},
    };
    Image *image = metadata->image;
    if (!image_has_trait(image, "swift")) return;
    Swift swift = {metadata, &image->arena};
    unsigned format = image->format == FORMAT_MACHO ? 0 : image->format == FORMAT_ELF ? 1 : 2;
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        const Section *list = image_section_named(image, lists[i].names[format]);
        for (uint64_t at = 0; list && at + 4 <= list->file_size && metadata_may_go_on(metadata);
             at += 4)
            lists[i].read(&swift, list->address + at);
    }
    if (swift.is_damaged)
        metadata_note_limitation(metadata, "Some Swift metadata is damaged or of an unknown "
                                           "version, so types may be missing.");
}
