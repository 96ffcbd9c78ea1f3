/* DWARF 2 to 5: a tree of entries, each with a tag and attributes, in units of one source file.
 *
 * An entry is known by its offset in .debug_info. Only the attributes that vitrine uses are kept.
 * Those that lie in another file, as after `dwz` or -gsplit-dwarf, read as unknown. */
#pragma once

#include "base/map.h"
#include "engine/format/image.h"

enum {
    TAG_ARRAY = 0x01,
    TAG_CLASS = 0x02,
    TAG_ENUM = 0x04,
    TAG_PARAMETER = 0x05,
    TAG_MEMBER = 0x0d,
    TAG_POINTER = 0x0f,
    TAG_REFERENCE = 0x10,
    TAG_STRUCT = 0x13,
    TAG_FUNCTION_TYPE = 0x15,
    TAG_TYPEDEF = 0x16,
    TAG_UNION = 0x17,
    TAG_MORE_PARAMETERS = 0x18,
    TAG_INHERITANCE = 0x1c,
    TAG_SUBRANGE = 0x21,
    TAG_BASE_TYPE = 0x24,
    TAG_CONST = 0x26,
    TAG_ENUMERATOR = 0x28,
    TAG_FUNCTION = 0x2e,
    TAG_VARIABLE = 0x34,
    TAG_VOLATILE = 0x35,
    TAG_RESTRICT = 0x37,
    TAG_MOVED_REFERENCE = 0x42,
    TAG_ATOMIC = 0x47,
};

/* A link to an entry in another file. */
#define ENTRY_ELSEWHERE UINT64_MAX

typedef struct {
    uint64_t offset, end;
    uint32_t tag; /* 0 for the end of a list of children. */
    bool has_children, is_declaration, is_bit_field, has_address, has_count, has_place;
    /* A variable at `place` from its function's frame base; or a function whose base is the stack
     * pointer before the call, as gcc has it. */
    bool is_in_frame;
    const char *name, *linkage_name; /* Or NULL. */
    uint64_t type, origin, sibling;  /* Other entries, or 0. */
    uint64_t address;                /* Of a function, or of a variable that has a fixed one. */
    uint64_t size, count, encoding, value, place;
} Entry;

typedef enum {
    DWARF_INFO,
    DWARF_ABBREV,
    DWARF_STR,
    DWARF_LINE_STR,
    DWARF_STR_OFFSETS,
    DWARF_ADDR,
    DWARF_RANGES,
    DWARF_RNGLISTS,
    DWARF_SECTION_COUNT
} DwarfSection;

typedef struct {
    Arena *arena;
    bool big_endian, is_damaged;
    Bytes sections[DWARF_SECTION_COUNT];
    VEC(struct Unit) units;
    Map abbreviations;
    int64_t budget; /* Attributes that may still be read. */
} Dwarf;

/* What it needs lives in the arena. */
void dwarf_open(Dwarf *dwarf, const Image *holder, Arena *arena);
/* False, and an entry of zeros, if there is none at that offset. */
bool dwarf_entry(Dwarf *dwarf, uint64_t offset, Entry *entry);
/* The same, with the names and the type of the declarations that it completes. */
bool dwarf_whole_entry(Dwarf *dwarf, uint64_t offset, Entry *entry);
/* Each entry of the file in turn, from one of zeros. */
bool dwarf_next_entry(Dwarf *dwarf, Entry *entry);
/* Each child in turn, from one of zeros. */
bool dwarf_next_child(Dwarf *dwarf, const Entry *parent, Entry *child);
