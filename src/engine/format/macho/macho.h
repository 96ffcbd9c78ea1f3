/* The Mach-O loader's own state, shared by the files of this folder. */
#pragma once

#include "base/map.h"
#include "engine/format/loader.h"

enum { MACHO_CPU_X86_64 = 0x1000007, MACHO_CPU_ARM64 = 0x100000c, MACHO_TYPE_OBJECT = 1 };

typedef struct {
    uint32_t flags, first_indirect_symbol;
    Bytes relocations;
} MachoSection;

typedef struct {
    const char *name; /* Without the leading underscore. */
    uint64_t address;
    uint8_t type, section;
    uint16_t description;
} MachoSymbol;

typedef struct {
    Image *image;
    Arena scratch;
    Bytes slice; /* Offsets in load commands count from its start. */
    uint64_t slice_offset;
    unsigned word; /* 4 or 8. */
    uint32_t cpu, type;
    VEC(Segment) segments;      /* In the file's order, which is how fixups number them. */
    VEC(MachoSection) sections; /* Beside the image's. */
    VEC(MachoSymbol) symbols;
    TextMap import_by_name;
    uint64_t link_budget; /* For chained fixups, whose pages may overlap. */
    Bytes symbol_table, names, indirect_symbols;
    Bytes rebases, bindings, weak_bindings, lazy_bindings, chained_fixups, export_trie;
    Bytes function_starts, data_in_code, signature;
} Macho;

static inline Reader macho_reader(const Macho *macho, Bytes bytes) {
    return (Reader){bytes, .big_endian = macho->image->big_endian};
}

/* symbols.c */
void macho_read_symbols(Macho *macho);
void macho_read_exports(Macho *macho);
/* Fills a word with a symbol's address: an import's, or its own where the file defines it. */
void macho_bind(Macho *macho, uint64_t address, const char *name, int64_t library, uint64_t addend);
/* For a file from before dyld's opcodes, whose slots are named by the indirect symbol table. */
void macho_bind_indirect_symbols(Macho *macho);

/* fixups.c */
void macho_read_fixups(Macho *macho);

/* object.c */
void macho_link_object(Macho *macho);

/* signature.c */
void macho_read_signature(Macho *macho);

/* By its first 8 bytes. */
bool macho_is_universal(Bytes file);
