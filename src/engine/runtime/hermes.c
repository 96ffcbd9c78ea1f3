/* Hermes bytecode, which React Native apps ship in place of JavaScript: its functions and strings.
 * It may be the whole file, or lie in a program's data. */
#include <inttypes.h>

#include "engine/runtime/metadata.h"

enum {
    OLDEST_VERSION = 59,
    NEWEST_VERSION = 99,
    FIRST_WITH_SHORT_HEADERS = 97,
    HEADER_SIZE = 128,
    LONG_STRING = 0xff,
    IS_OVERFLOWED = 0x20,
    LONGEST_NAME = 200
};

typedef struct {
    Metadata *metadata;
    uint64_t address, offset;
    Bytes bytes;
    uint32_t version, function_count, string_count;
    Bytes functions, strings, long_strings, storage;
} Bundle;

static Bytes read_table(Reader *reader, uint64_t count, unsigned item_size) {
    reader_skip(reader, -reader->position % 4);
    return read_bytes(reader, count * item_size);
}

static unsigned function_header_size(const Bundle *bundle) {
    return bundle->version >= FIRST_WITH_SHORT_HEADERS ? 12 : 16;
}

static bool read_tables(Bundle *bundle) {
    Reader reader = {bundle->bytes};
    reader_skip(&reader, 40);
    bundle->function_count = read_u32(&reader);
    uint32_t kind_count = read_u32(&reader), identifier_count = read_u32(&reader);
    bundle->string_count = read_u32(&reader);
    uint32_t long_count = read_u32(&reader), storage_size = read_u32(&reader);
    reader_seek(&reader, HEADER_SIZE);
    bundle->functions = read_table(&reader, bundle->function_count, function_header_size(bundle));
    read_table(&reader, (uint64_t)kind_count + identifier_count, 4);
    bundle->strings = read_table(&reader, bundle->string_count, 4);
    bundle->long_strings = read_table(&reader, long_count, 8);
    bundle->storage = read_table(&reader, storage_size, 1);
    return !reader.failed && bundle->function_count;
}

/* Its size is 0 if the entry is damaged. */
static Literal string_numbered(const Bundle *bundle, uint64_t index) {
    Reader entry = reader_at(bundle->strings, 4 * index, 4);
    uint32_t packed = read_u32(&entry);
    uint64_t offset = packed >> 1 & 0x7fffff, length = packed >> 24;
    if (length == LONG_STRING) {
        entry = reader_at(bundle->long_strings, 8 * offset, 8);
        offset = read_u32(&entry);
        length = read_u32(&entry);
    }
    Bytes text = bytes_slice(bundle->storage, offset, length << (packed & 1));
    if (!text.size || text.size != length << (packed & 1)) return (Literal){0};
    return (Literal){bundle->offset + (uint64_t)(text.data - bundle->bytes.data),
                     (uint32_t)text.size, packed & 1};
}

typedef struct {
    uint32_t offset, size, name;
} FunctionHeader;

/* A header whose numbers do not fit its bit fields says where a wider one is. */
static FunctionHeader function_numbered(const Bundle *bundle, uint64_t index) {
    unsigned size = function_header_size(bundle);
    Reader reader = reader_at(bundle->functions, index * size, size);
    uint32_t first = read_u32(&reader), second = read_u32(&reader), third = read_u32(&reader);
    bool is_short = size == 12, has_loop_depth = bundle->version > FIRST_WITH_SHORT_HEADERS;
    uint32_t flags = (is_short ? third : read_u32(&reader)) >> 24;
    FunctionHeader header = {first & 0x1ffffff, second & 0x7fff, second >> 15};
    if (has_loop_depth)
        header = (FunctionHeader){header.offset, second & 0x3fff, second >> 14 & 0xff};
    if (!(flags & IS_OVERFLOWED)) return header;
    uint64_t wide = (uint64_t)(is_short ? header.name : third & 0x1ffffff)
                        << (has_loop_depth ? 24 : 16) |
                    header.offset;
    reader = reader_at(bundle->bytes, wide, 20);
    header.offset = read_u32(&reader);
    reader_skip(&reader, has_loop_depth ? 8 : 4);
    header.size = read_u32(&reader);
    header.name = read_u32(&reader);
    return header;
}

static void add_functions(const Bundle *bundle) {
    Metadata *metadata = bundle->metadata;
    Image *image = metadata->image;
    for (uint32_t i = 0; i < bundle->function_count; i++) {
        FunctionHeader header = function_numbered(bundle, i);
        if (header.offset < HEADER_SIZE ||
            (uint64_t)header.offset + header.size > bundle->bytes.size) {
            metadata_note_limitation(metadata, "Some Hermes function headers are damaged, so "
                                               "those functions are not listed.");
            continue;
        }
        Literal name = string_numbered(bundle, header.name);
        const char *text =
            name.size && !name.is_wide
                ? loader_padded_name(
                      image, bytes_slice(image->file, name.offset, MIN(name.size, LONGEST_NAME)))
                : arena_format(&image->arena, "function_%u", i);
        uint64_t address = bundle->address + header.offset;
        vec_push(&image->arena, &image->methods, {address, header.size});
        vec_push(&metadata->scratch, &metadata->symbols,
                 {address, header.size, text, SYMBOL_FUNCTION, .is_derived = true});
    }
}

/* False if the bytes only start like a bundle, as they do in a program that reads bundles. */
static bool read_bundle(Metadata *metadata, uint64_t address) {
    Image *image = metadata->image;
    Bundle bundle = {metadata, address, .bytes = image_bytes_at(image, address)};
    Reader header = reader_at(bundle.bytes, 8, HEADER_SIZE);
    bundle.version = read_u32(&header);
    reader_skip(&header, 20);
    uint32_t size = read_u32(&header);
    bool is_alone = address == image->base && image->format == FORMAT_RAW;
    if (!image_address_to_offset(image, address, &bundle.offset) ||
        (!is_alone && (!bundle.version || bundle.version > UINT8_MAX || size < HEADER_SIZE ||
                       size > bundle.bytes.size)))
        return false;
    bundle.bytes = bytes_slice(bundle.bytes, 0, size);
    bool is_known = bundle.version >= OLDEST_VERSION && bundle.version <= NEWEST_VERSION;
    bool is_sound = read_tables(&bundle);
    if (!is_alone && !is_sound) return false;
    loader_add_trait(image, "hermes");
    loader_add_fact(image, "hermes", "version", "%u", bundle.version);
    if (!is_alone) loader_add_fact(image, "hermes", "addr", "0x%" PRIx64, address);
    if (!is_known || !is_sound) {
        metadata_note_limitation(metadata,
                                 "The Hermes bytecode %s, so its functions are not listed.",
                                 is_known ? "is damaged" : "is of a version that is not known");
        return true;
    }
    add_functions(&bundle);
    for (uint32_t i = 0; i < bundle.string_count; i++) {
        Literal string = string_numbered(&bundle, i);
        if (string.size) vec_push(&metadata->scratch, &metadata->literals, string);
    }
    return true;
}

void hermes_read(Metadata *metadata) {
    enum { MOST_BUNDLES = 16 };
    static const uint8_t magic[] = {0xc6, 0x1f, 0xbc, 0x03, 0xc1, 0x03, 0x19, 0x1f};
    AddressVec places = metadata_find(metadata, magic, sizeof magic);
    unsigned count = 0;
    vec_each (place, &places) {
        if (count < MOST_BUNDLES) count += read_bundle(metadata, *place);
    }
}
