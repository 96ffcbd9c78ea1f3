/* Lays out the tables, whose columns are as wide as the things that they refer to require. */
#include "engine/runtime/dotnet/assembly.h"

/* A letter a column: 2 and 4 are numbers; s, g and b are in the heaps of names, GUIDs and blobs; a
 * capital is one of the links below. */
static const char *const columns[TABLE_COUNT] = {
    "2sggg", "Rss",  "4ssTFM", "F",     "2sb",  "M",         "422sbP", "P",   "22s",
    "DT",    "Qsb",  "2Cb",    "AUb",   "Hb",   "2Sb",       "24D",    "4F",  "b",
    "DE",    "E",    "2sT",    "DY",    "Y",    "2sb",       "2MX",    "DOO", "s",
    "b",     "2WsL", "4F",     "44",    "4",    "422224bss", "4",      "444", "22224bssb",
    "4B",    "444B", "4sb",    "44ssI", "44sI", "DD",        "22Zs",   "Ob",  "GT"};

enum { NO_TABLE = 0xff, MOST_STREAMS = 64, LONGEST_NAME = 1024 };

/* A link keeps in its lowest bits which of several tables it leads to. */
typedef struct {
    uint8_t count, tables[22];
} Link;

static const Link links['Z' - 'A' + 1] = {
    ['A' - 'A'] = {22, {0x06, 0x04, 0x01, 0x02, 0x08, 0x09, 0x0a, 0x00, 0x0e, 0x17, 0x14,
                        0x11, 0x1a, 0x1b, 0x20, 0x23, 0x26, 0x27, 0x28, 0x2a, 0x2c, 0x2b}},
    ['B' - 'A'] = {1, {0x23}},
    ['C' - 'A'] = {3, {0x04, 0x08, 0x17}},
    ['D' - 'A'] = {1, {0x02}},
    ['E' - 'A'] = {1, {0x14}},
    ['F' - 'A'] = {1, {0x04}},
    ['G' - 'A'] = {1, {0x2a}},
    ['H' - 'A'] = {2, {0x04, 0x08}},
    ['I' - 'A'] = {3, {0x26, 0x23, 0x27}},
    ['L' - 'A'] = {1, {0x1a}},
    ['M' - 'A'] = {1, {0x06}},
    ['O' - 'A'] = {2, {0x06, 0x0a}},
    ['P' - 'A'] = {1, {0x08}},
    ['Q' - 'A'] = {5, {0x02, 0x01, 0x1a, 0x06, 0x1b}},
    ['R' - 'A'] = {4, {0x00, 0x1a, 0x23, 0x01}},
    ['S' - 'A'] = {3, {0x02, 0x06, 0x20}},
    ['T' - 'A'] = {3, {0x02, 0x01, 0x1b}},
    ['U' - 'A'] = {5, {NO_TABLE, NO_TABLE, 0x06, 0x0a, NO_TABLE}},
    ['W' - 'A'] = {2, {0x04, 0x06}},
    ['X' - 'A'] = {2, {0x14, 0x17}},
    ['Y' - 'A'] = {1, {0x17}},
    ['Z' - 'A'] = {2, {0x02, 0x06}},
};

static const Link *link_of(char column) {
    return column >= 'A' && column <= 'Z' ? &links[column - 'A'] : NULL;
}

static unsigned tag_bits(const Link *link) {
    return link->count > 1 ? 32 - (unsigned)__builtin_clz(link->count - 1u) : 0;
}

static uint8_t column_size(const Assembly *assembly, char column, uint8_t wide_heaps) {
    const Link *link = link_of(column);
    if (column == '2' || column == '4') return (uint8_t)(column - '0');
    if (!link) return wide_heaps & (column == 's' ? 1 : column == 'g' ? 2 : 4) ? 4 : 2;
    for (unsigned i = 0; i < link->count; i++) {
        if (link->tables[i] != NO_TABLE &&
            assembly->tables[link->tables[i]].count >> (16 - tag_bits(link)))
            return 4;
    }
    return 2;
}

static bool read_tables(Assembly *assembly, Bytes stream) {
    enum { HAS_EXTRA_WORD = 0x40 };
    Reader reader = {stream};
    reader_skip(&reader, 6);
    uint8_t wide_heaps = read_u8(&reader);
    reader_skip(&reader, 1);
    uint64_t present = read_u64(&reader);
    reader_skip(&reader, 8);
    for (unsigned number = 0; number < 64; number++) {
        uint32_t count = present >> number & 1 ? read_u32(&reader) : 0;
        if (number < TABLE_COUNT) assembly->tables[number].count = token_row(count);
    }
    if (wide_heaps & HAS_EXTRA_WORD) reader_skip(&reader, 4);
    for (unsigned number = 0; number < TABLE_COUNT; number++) {
        Table *table = &assembly->tables[number];
        for (unsigned i = 0; columns[number][i]; i++) {
            table->offsets[i] = (uint8_t)table->row_size;
            table->row_size += table->sizes[i] =
                column_size(assembly, columns[number][i], wide_heaps);
        }
        table->rows = read_bytes(&reader, (uint64_t)table->count * table->row_size);
    }
    return !reader.failed;
}

bool assembly_open(Assembly *assembly, const Image *image, uint64_t address) {
    *assembly = (Assembly){image, address, image_bytes_at(image, address)};
    Reader reader = {assembly->root};
    reader_skip(&reader, 12);
    reader_skip(&reader, read_u32(&reader) + (uint64_t)2);
    Bytes tables = {0};
    for (unsigned count = read_u16(&reader), i = 0; i < MIN(count, MOST_STREAMS); i++) {
        uint32_t offset = read_u32(&reader), size = read_u32(&reader);
        const char *name = read_text(&reader);
        reader_skip(&reader, -reader.position % 4);
        Bytes stream = bytes_slice(assembly->root, offset, size);
        /* Of two streams with one name, the runtime takes the last. */
        if (text_equal(name, "#~") || text_equal(name, "#-")) tables = stream;
        if (text_equal(name, "#Strings")) assembly->names = stream;
        if (text_equal(name, "#US")) assembly->user_strings = stream;
        if (text_equal(name, "#Blob")) assembly->blobs = stream;
    }
    return read_tables(assembly, tables);
}

static Bytes row_of(const Assembly *assembly, uint32_t token) {
    if (token >> 24 >= TABLE_COUNT || !token_row(token)) return (Bytes){0};
    const Table *table = &assembly->tables[token >> 24];
    return bytes_slice(table->rows, (token_row(token) - 1) * (uint64_t)table->row_size,
                       table->row_size);
}

uint32_t assembly_cell(const Assembly *assembly, uint32_t token, unsigned column) {
    Bytes row = row_of(assembly, token);
    if (!row.size || column >= strlen(columns[token >> 24])) return 0;
    const Table *table = &assembly->tables[token >> 24];
    Reader cell = reader_at(row, table->offsets[column], table->sizes[column]);
    uint32_t value = (uint32_t)read_uint(&cell, table->sizes[column]);
    const Link *link = link_of(columns[token >> 24][column]);
    if (!link) return value;
    uint32_t tag = value & ((1u << tag_bits(link)) - 1);
    return tag < link->count ? token_of(link->tables[tag], value >> tag_bits(link)) : 0;
}

const char *assembly_name(const Assembly *assembly, uint32_t token, unsigned column) {
    Reader reader =
        reader_at(assembly->names, assembly_cell(assembly, token, column), LONGEST_NAME);
    return read_text(&reader);
}

uint32_t assembly_read_packed(Reader *reader) {
    uint32_t value = read_u8(reader);
    unsigned more = value < 0x80 ? 0 : value < 0xc0 ? 1 : 3;
    value &= more ? 0x3f : 0x7f;
    while (more--) value = value << 8 | read_u8(reader);
    return value;
}

static Bytes counted_bytes(Bytes heap, uint32_t offset) {
    Reader reader = reader_at(heap, offset, UINT64_MAX);
    return read_bytes(&reader, assembly_read_packed(&reader));
}

Bytes assembly_blob(const Assembly *assembly, uint32_t token, unsigned column) {
    return counted_bytes(assembly->blobs, assembly_cell(assembly, token, column));
}

Bytes assembly_user_string(const Assembly *assembly, uint32_t offset) {
    Bytes text = counted_bytes(assembly->user_strings, offset);
    return bytes_slice(text, 0, text.size - text.size % 2);
}

uint64_t assembly_address_of(const Assembly *assembly, Bytes bytes) {
    return bytes.size ? assembly->address + (uint64_t)(bytes.data - assembly->root.data) : 0;
}

uint64_t assembly_row_address(const Assembly *assembly, uint32_t token) {
    return assembly_address_of(assembly, row_of(assembly, token));
}

uint32_t assembly_list_end(const Assembly *assembly, uint32_t token, unsigned column) {
    uint32_t first = assembly_cell(assembly, token, column);
    if (!first) return 0;
    uint32_t next = assembly_cell(assembly, token + 1, column);
    uint32_t last = token_of(first >> 24, assembly->tables[first >> 24].count) + 1;
    return next ? MIN(next, last) : last;
}

Entity assembly_entity(const Assembly *assembly, uint32_t token) {
    if (token >> 24 == TABLE_METHOD_SPEC) token = assembly_cell(assembly, token, 0);
    if (!row_of(assembly, token).size || !assembly->tables[token >> 24].entities)
        return (Entity){0};
    return assembly->tables[token >> 24].entities[token_row(token) - 1];
}
