#include "engine/runtime/debug/dwarf.h"

#include "base/inflate.h"
#include "engine/runtime/debug/sources.h"

enum { MOST_EXPANSION = 64, MOST_ORIGINS = 4, LONGEST_NAME = 8192 };

struct Unit {
    uint64_t start, first_entry, end;
    uint64_t abbreviations;
    uint64_t strings_base, addresses_base, ranges_base, low_address;
    uint8_t version, offset_size, address_size;
};

typedef enum {
    VALUE_UNKNOWN,
    VALUE_NUMBER,
    VALUE_ADDRESS,
    VALUE_LINK,
    VALUE_TEXT,
    VALUE_BLOCK,
    VALUE_RANGE_INDEX
} ValueKind;

typedef struct {
    ValueKind kind;
    uint64_t number;
    Bytes bytes; /* A block, or what a text starts. */
} Value;

static const char *const section_names[DWARF_SECTION_COUNT] = {
    "info", "abbrev", "str", "line_str", "str_offsets", "addr", "ranges", "rnglists"};

/* Mach-O cuts a section's name to 16 letters. */
static const Section *find_section(const Image *holder, const char *name) {
    vec_each (section, &holder->sections) {
        const char *rest = section->name + strspn(section->name, "._z");
        if (text_starts_with(rest, "debug_") &&
            !strncmp(rest + 6, name, holder->format == FORMAT_MACHO ? 8 : SIZE_MAX))
            return section;
    }
    return NULL;
}

bool dwarf_is_in(const Image *holder) {
    return find_section(holder, "info") != NULL;
}

static Bytes load_section(Dwarf *dwarf, const Image *holder, const char *name) {
    enum { ZLIB = 1, ZSTANDARD = 2 };
    const Section *section = find_section(holder, name);
    if (!section) return (Bytes){0};
    Bytes stored =
        bytes_slice(holder->file, section->offset, MIN(section->file_size, section->size));
    Reader header = {stored, .big_endian = holder->big_endian};
    uint32_t method = read_u32(&header);
    bool is_old_form = strchr(section->name, 'z') != NULL;
    Bytes packed = bytes_slice(stored, is_old_form || holder->bits == 32 ? 12 : 24, UINT64_MAX),
          bytes;
    bool is_packed = holder->format == FORMAT_ELF && packed.size &&
                     ((method == ZLIB && packed.data[0] == 0x78) ||
                      (method == ZSTANDARD && packed.data[0] == 0x28));
    if (!is_old_form && !is_packed) return stored;
    if (inflate_bytes(packed, INFLATE_ANY, MOST_EXPANSION * packed.size + (1 << 20), dwarf->arena,
                      &bytes))
        return bytes;
    dwarf->is_damaged = true;
    return (Bytes){0};
}

static Reader section_at(const Dwarf *dwarf, DwarfSection section, uint64_t offset) {
    return (Reader){bytes_slice(dwarf->sections[section], offset, UINT64_MAX),
                    .big_endian = dwarf->big_endian};
}

static uint64_t table_item(const Dwarf *dwarf, DwarfSection section, uint64_t base, uint64_t index,
                           unsigned size) {
    Reader reader = section_at(dwarf, section, base + index * size);
    return read_uint(&reader, size);
}

static Value text_in(const Dwarf *dwarf, DwarfSection section, uint64_t offset) {
    return (Value){VALUE_TEXT,
                   .bytes = bytes_slice(dwarf->sections[section], offset, LONGEST_NAME)};
}

static Value indexed_text(const Dwarf *dwarf, const struct Unit *unit, uint64_t index) {
    return text_in(
        dwarf, DWARF_STR,
        table_item(dwarf, DWARF_STR_OFFSETS, unit->strings_base, index, unit->offset_size));
}

static Value indexed_address(const Dwarf *dwarf, const struct Unit *unit, uint64_t index) {
    return (Value){VALUE_ADDRESS,
                   table_item(dwarf, DWARF_ADDR, unit->addresses_base, index, unit->address_size)};
}

static Value block_of(Reader *reader, uint64_t size) {
    return (Value){VALUE_BLOCK, .bytes = read_bytes(reader, size)};
}

/* The forms are numbered as in table 7.6 of DWARF 5. */
static Value read_value(const Dwarf *dwarf, const struct Unit *unit, Reader *in, uint64_t form) {
    if (form == 0x16) form = read_uleb128(in);
    switch (form) {
    case 0x01: return (Value){VALUE_ADDRESS, read_uint(in, unit->address_size)};
    case 0x03: return block_of(in, read_u16(in));
    case 0x04: return block_of(in, read_u32(in));
    case 0x09:
    case 0x18: return block_of(in, read_uleb128(in));
    case 0x0a: return block_of(in, read_u8(in));
    case 0x1e: return block_of(in, 16);
    case 0x05 ... 0x07: return (Value){VALUE_NUMBER, read_uint(in, 2u << (form - 0x05))};
    case 0x0b:
    case 0x0c: return (Value){VALUE_NUMBER, read_u8(in)};
    case 0x0d: return (Value){VALUE_NUMBER, (uint64_t)read_sleb128(in)};
    case 0x0f:
    case 0x22: return (Value){VALUE_NUMBER, read_uleb128(in)};
    case 0x17: return (Value){VALUE_NUMBER, read_uint(in, unit->offset_size)};
    case 0x19: return (Value){VALUE_NUMBER, 1};
    case 0x08: {
        Bytes rest = bytes_slice(in->bytes, in->position, LONGEST_NAME);
        read_text(in);
        return (Value){VALUE_TEXT, .bytes = rest};
    }
    case 0x0e: return text_in(dwarf, DWARF_STR, read_uint(in, unit->offset_size));
    case 0x1f: return text_in(dwarf, DWARF_LINE_STR, read_uint(in, unit->offset_size));
    case 0x1a:
    case 0x1f02: return indexed_text(dwarf, unit, read_uleb128(in));
    case 0x25 ... 0x28: return indexed_text(dwarf, unit, read_uint(in, (unsigned)form - 0x24));
    case 0x1b:
    case 0x1f01: return indexed_address(dwarf, unit, read_uleb128(in));
    case 0x29 ... 0x2c: return indexed_address(dwarf, unit, read_uint(in, (unsigned)form - 0x28));
    case 0x10:
        return (Value){VALUE_LINK,
                       read_uint(in, unit->version == 2 ? unit->address_size : unit->offset_size)};
    case 0x11 ... 0x14:
        return (Value){VALUE_LINK, unit->start + read_uint(in, 1u << (form - 0x11))};
    case 0x15: return (Value){VALUE_LINK, unit->start + read_uleb128(in)};
    case 0x23: return (Value){VALUE_RANGE_INDEX, read_uleb128(in)};
    case 0x1c: reader_skip(in, 4); break;
    case 0x20:
    case 0x24: reader_skip(in, 8); break;
    case 0x1d:
    case 0x1f20:
    case 0x1f21: reader_skip(in, unit->offset_size); break;
    default: in->failed = true;
    }
    return (Value){0};
}

/* A function in several parts starts at the first that is listed. */
static uint64_t first_range(const Dwarf *dwarf, const struct Unit *unit, Value value) {
    enum { BASE_INDEX = 1, INDEX_AND_END, INDEX_AND_LENGTH, OFFSETS, BASE, START_AND_END, START };
    uint64_t base = unit->low_address;
    if (unit->version < 5)
        return base + table_item(dwarf, DWARF_RANGES, value.number, 0, unit->address_size);
    if (value.kind == VALUE_RANGE_INDEX)
        value.number = unit->ranges_base + table_item(dwarf, DWARF_RNGLISTS, unit->ranges_base,
                                                      value.number, unit->offset_size);
    Reader list = section_at(dwarf, DWARF_RNGLISTS, value.number);
    for (unsigned i = 0; i < 2; i++) {
        uint8_t kind = read_u8(&list);
        if (kind == OFFSETS) return base + read_uleb128(&list);
        base = kind >= BASE ? read_uint(&list, unit->address_size)
                            : indexed_address(dwarf, unit, read_uleb128(&list)).number;
        if (kind != BASE && kind != BASE_INDEX) return kind ? base : 0;
    }
    return 0;
}

/* Only an expression that is nothing but an address or an offset says where a variable is. */
static void read_location(const Dwarf *dwarf, const struct Unit *unit, Value value, Entry *entry) {
    enum { OP_ADDRESS = 0x03, OP_IN_FRAME = 0x91, OP_ADDRESS_INDEX = 0xa1 };
    Reader expression = {value.bytes, .big_endian = dwarf->big_endian};
    uint8_t operation = read_u8(&expression);
    if (operation == OP_IN_FRAME) {
        entry->place = (uint64_t)read_sleb128(&expression);
        entry->is_in_frame = !expression.failed && !reader_left(&expression);
    }
    if (operation != OP_ADDRESS && operation != OP_ADDRESS_INDEX) return;
    entry->address = operation == OP_ADDRESS
                         ? read_uint(&expression, unit->address_size)
                         : indexed_address(dwarf, unit, read_uleb128(&expression)).number;
    entry->has_address = !expression.failed && !reader_left(&expression);
}

static void read_place(Value value, Entry *entry) {
    enum { OP_ADD_CONSTANT = 0x23 };
    Reader expression = {value.bytes};
    entry->has_place = value.kind == VALUE_NUMBER || read_u8(&expression) == OP_ADD_CONSTANT;
    entry->place = value.kind == VALUE_NUMBER ? value.number : read_uleb128(&expression);
}

static const char *text_of(Value value) {
    Reader reader = {value.kind == VALUE_TEXT ? value.bytes : (Bytes){0}};
    const char *text = read_text(&reader);
    return *text ? text : NULL;
}

/* The attributes are numbered as in table 7.5 of DWARF 5. */
static void keep_attribute(const Dwarf *dwarf, struct Unit *unit, uint64_t attribute, Value value,
                           Entry *entry) {
    enum { OP_CFA = 0x9c };
    bool is_root = entry->offset == unit->first_entry;
    uint64_t link = value.kind == VALUE_LINK ? value.number : ENTRY_ELSEWHERE;
    switch (attribute) {
    case 0x01: entry->sibling = link; break;
    case 0x02: read_location(dwarf, unit, value, entry); break;
    case 0x03: entry->name = text_of(value); break;
    case 0x0b: entry->size = value.number; break;
    case 0x0d: entry->is_bit_field = true; break;
    case 0x11:
        entry->has_address = true;
        entry->address = value.number;
        if (is_root) unit->low_address = value.number;
        break;
    case 0x1c: entry->value = value.number; break;
    case 0x2f:
    case 0x37:
        entry->has_count = value.kind == VALUE_NUMBER;
        entry->count = value.number + (attribute == 0x2f);
        break;
    case 0x31:
    case 0x47: entry->origin = link; break;
    case 0x38: read_place(value, entry); break;
    case 0x3c: entry->is_declaration = value.number; break;
    case 0x3e: entry->encoding = value.number; break;
    case 0x40: entry->is_in_frame = value.bytes.size == 1 && *value.bytes.data == OP_CFA; break;
    case 0x49: entry->type = link; break;
    case 0x55:
        if (entry->tag != TAG_FUNCTION) break;
        entry->address = first_range(dwarf, unit, value);
        entry->has_address = true;
        break;
    case 0x6e:
    case 0x2007: entry->linkage_name = text_of(value); break;
    case 0x72: unit->strings_base = value.number; break;
    case 0x73: unit->addresses_base = value.number; break;
    case 0x74: unit->ranges_base = value.number; break;
    default: break;
    }
}

static uint64_t abbreviation_key(uint64_t table, uint64_t code) {
    return table << 24 ^ code;
}

enum { FORM_IMPLICIT_CONSTANT = 0x21 };

/* Notes where the description of each code is, once for all units that share the table. */
static void index_abbreviations(Dwarf *dwarf, uint64_t table) {
    if (map_get(&dwarf->abbreviations, abbreviation_key(table, 0)) != NONE) return;
    map_put(dwarf->arena, &dwarf->abbreviations, abbreviation_key(table, 0), 0);
    Reader reader = section_at(dwarf, DWARF_ABBREV, table);
    for (uint64_t code; (code = read_uleb128(&reader)) && dwarf->budget > 0;) {
        map_put(dwarf->arena, &dwarf->abbreviations, abbreviation_key(table, code),
                (uint32_t)(table + reader.position));
        read_uleb128(&reader);
        reader_skip(&reader, 1);
        for (uint64_t attribute = 1, form = 1; attribute || form; dwarf->budget--) {
            attribute = read_uleb128(&reader);
            form = read_uleb128(&reader);
            if (form == FORM_IMPLICIT_CONSTANT) read_sleb128(&reader);
        }
    }
}

static bool read_unit(Dwarf *dwarf, uint64_t start, struct Unit *unit) {
    enum { TYPE_UNIT = 2, SKELETON = 4, SPLIT = 5, SPLIT_TYPE = 6 };
    Reader reader = section_at(dwarf, DWARF_INFO, start);
    uint64_t length = read_u32(&reader);
    *unit = (struct Unit){start, .offset_size = length == UINT32_MAX ? 8 : 4};
    if (unit->offset_size == 8) length = read_u64(&reader);
    if (length > reader_left(&reader)) return false;
    unit->end = start + reader.position + length;
    uint16_t version = read_u16(&reader);
    uint8_t kind = version >= 5 ? read_u8(&reader) : 0;
    if (version >= 5) unit->address_size = read_u8(&reader);
    unit->abbreviations = read_uint(&reader, unit->offset_size);
    if (version < 5) unit->address_size = read_u8(&reader);
    if (kind == SKELETON || kind == SPLIT) reader_skip(&reader, 8);
    if (kind == TYPE_UNIT || kind == SPLIT_TYPE) reader_skip(&reader, 8 + unit->offset_size);
    unit->version = (uint8_t)version;
    unit->first_entry = start + reader.position;
    return !reader.failed && version >= 2 && version <= 5 &&
           (unit->address_size == 4 || unit->address_size == 8);
}

void dwarf_open(Dwarf *dwarf, const Image *holder, Arena *arena) {
    *dwarf = (Dwarf){arena, holder->big_endian};
    for (DwarfSection i = 0; i < DWARF_SECTION_COUNT; i++)
        dwarf->sections[i] = load_section(dwarf, holder, section_names[i]);
    uint64_t size = dwarf->sections[DWARF_INFO].size;
    dwarf->budget = 16 * (int64_t)(size + dwarf->sections[DWARF_ABBREV].size);
    struct Unit unit;
    for (uint64_t at = 0; at < size; at = unit.end) {
        if (!read_unit(dwarf, at, &unit)) {
            dwarf->is_damaged = true;
            return;
        }
        index_abbreviations(dwarf, unit.abbreviations);
        vec_push(arena, &dwarf->units, unit);
        /* The root gives the bases of the tables, perhaps after an attribute that needs them. */
        Entry root;
        dwarf_entry(dwarf, unit.first_entry, &root);
    }
}

static struct Unit *unit_holding(const Dwarf *dwarf, uint64_t offset) {
    uint32_t above = offset == ENTRY_ELSEWHERE ? 0 : vec_lower_bound(&dwarf->units, offset + 1);
    return above ? &dwarf->units.items[above - 1] : NULL;
}

bool dwarf_entry(Dwarf *dwarf, uint64_t offset, Entry *entry) {
    *entry = (Entry){0};
    struct Unit *unit = unit_holding(dwarf, offset);
    if (!unit || offset < unit->first_entry || offset >= unit->end) return false;
    Reader in = section_at(dwarf, DWARF_INFO, offset);
    in.bytes.size = unit->end - offset;
    Entry read = {offset};
    uint64_t code = read_uleb128(&in);
    if (code) {
        Reader shape =
            section_at(dwarf, DWARF_ABBREV,
                       map_get(&dwarf->abbreviations, abbreviation_key(unit->abbreviations, code)));
        read.tag = (uint32_t)read_uleb128(&shape);
        read.has_children = read_u8(&shape);
        for (uint64_t attribute; (attribute = read_uleb128(&shape)) && dwarf->budget-- > 0;) {
            uint64_t form = read_uleb128(&shape);
            keep_attribute(dwarf, unit, attribute,
                           form == FORM_IMPLICIT_CONSTANT
                               ? (Value){VALUE_NUMBER, (uint64_t)read_sleb128(&shape)}
                               : read_value(dwarf, unit, &in, form),
                           &read);
        }
        in.failed |= shape.failed;
    }
    read.end = offset + in.position;
    if (in.failed || dwarf->budget-- <= 0) return !(dwarf->is_damaged = true);
    *entry = read;
    return true;
}

bool dwarf_whole_entry(Dwarf *dwarf, uint64_t offset, Entry *entry) {
    if (!dwarf_entry(dwarf, offset, entry)) return false;
    Entry origin = *entry;
    for (unsigned i = 0; i < MOST_ORIGINS && origin.origin; i++) {
        if (!dwarf_entry(dwarf, origin.origin, &origin)) origin.type = ENTRY_ELSEWHERE;
        if (!entry->name) entry->name = origin.name;
        if (!entry->linkage_name) entry->linkage_name = origin.linkage_name;
        if (!entry->type) entry->type = origin.type;
    }
    return true;
}

/* A unit that is damaged is left for the next. */
bool dwarf_next_entry(Dwarf *dwarf, Entry *entry) {
    const struct Unit *unit = unit_holding(dwarf, entry->offset);
    if (!unit) return false;
    uint64_t next = entry->end ? entry->end : unit->first_entry;
    if (next < unit->end && dwarf_entry(dwarf, next, entry)) return true;
    while (unit++ < &vec_last(&dwarf->units)) {
        if (dwarf_entry(dwarf, unit->first_entry, entry)) return true;
    }
    return false;
}

bool dwarf_next_child(Dwarf *dwarf, const Entry *parent, Entry *child) {
    if (!parent->has_children) return false;
    uint64_t next = child->end ? child->end : parent->end;
    if (child->has_children && child->sibling >= next && child->sibling != ENTRY_ELSEWHERE) {
        next = child->sibling;
    } else {
        for (uint64_t depth = child->has_children; depth; next = child->end) {
            if (!dwarf_entry(dwarf, next, child)) return false;
            depth += (uint64_t)child->has_children - !child->tag;
        }
    }
    return dwarf_entry(dwarf, next, child) && child->tag;
}
