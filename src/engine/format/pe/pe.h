/* The PE loader's own state, shared by the files of this folder. */
#pragma once

#include "engine/format/loader.h"

enum {
    PE_MACHINE_X86 = 0x14c,
    PE_MACHINE_ARM = 0x1c4,
    PE_MACHINE_X86_64 = 0x8664,
    PE_MACHINE_ARM64 = 0xaa64,
};

typedef enum {
    PE_EXPORTS,
    PE_IMPORTS,
    PE_RESOURCES,
    PE_EXCEPTIONS,
    PE_CERTIFICATES,
    PE_RELOCATIONS,
    PE_DEBUG,
    PE_TLS = 9,
    PE_LOAD_CONFIG,
    PE_DELAYED_IMPORTS = 13,
    PE_CLR,
    PE_DIRECTORY_COUNT = 16,
} PeDirectoryIndex;

typedef struct {
    uint32_t rva, size;
} PeDirectory;

typedef struct {
    Image *image;
    Arena scratch;
    unsigned word; /* 4 or 8. */
    uint16_t machine;
    PeDirectory directories[PE_DIRECTORY_COUNT];
    bool is_reproducible; /* Its timestamps are then hashes. */
    bool is_mapped;       /* It is a copy of memory. */
    bool is_by_microsoft; /* It has the Rich header of that linker. */
} Pe;

/* A reader of what is at an address relative to the base. 0 stands for nothing. */
static inline Reader pe_reader(const Pe *pe, uint32_t rva) {
    return rva ? image_reader(pe->image, pe->image->base + rva) : (Reader){0};
}

/* A reader that stops at the directory's stated end. */
static inline Reader pe_directory_reader(const Pe *pe, PeDirectoryIndex index) {
    return reader_at(pe_reader(pe, pe->directories[index].rva).bytes, 0,
                     pe->directories[index].size);
}

static inline const char *pe_name(const Pe *pe, uint32_t rva) {
    return loader_name(pe->image, pe_reader(pe, rva).bytes, 0);
}

static inline uint8_t pe_section_access(uint32_t flags) {
    return ACCESS_READ | (flags & 0x80000000 ? ACCESS_WRITE : 0) |
           (flags & 0x20000000 ? ACCESS_EXECUTE : 0);
}

const char *pe_machine_name(Image *image, uint16_t machine);

/* symbols.c */

enum { COFF_SYMBOL_SIZE = 18 };

typedef struct {
    Bytes records, strings;
} CoffTable;

typedef struct {
    const char *name; /* Empty if it names nothing. */
    uint64_t address;
    SymbolKind kind;
    bool is_external, is_undefined;
} CoffSymbol;

CoffTable pe_coff_table(const Image *image, uint32_t offset, uint32_t count);
const char *pe_section_name(const Pe *pe, CoffTable table, Bytes field);
/* Also passes over the records that continue it. False at the end. */
bool pe_read_symbol(const Pe *pe, CoffTable table, Reader *records, CoffSymbol *symbol);
void pe_define_symbol(Pe *pe, const CoffSymbol *symbol, bool is_exported);

/* dump.c */
bool pe_is_mapped(const Pe *pe, Reader section_table, unsigned section_count);
uint64_t pe_find_dumped_base(Pe *pe, uint64_t image_size);
/* The names of imports that still lie near the descriptors, in their order there. */
TextVec pe_find_left_names(Pe *pe);

/* imports.c */
void pe_read_imports(Pe *pe);
void pe_read_exports(Pe *pe);

/* directories.c */
void pe_read_relocations(Pe *pe);
void pe_read_pseudo_relocations(Pe *pe); /* MinGW's, once the pointers are in order. */
void pe_read_tls(Pe *pe);
void pe_read_load_config(Pe *pe);
void pe_read_debug(Pe *pe);
void pe_read_clr(Pe *pe);

/* provenance.c */
void pe_read_rich_header(Pe *pe, uint32_t header_offset);
void pe_read_signature(Pe *pe);

/* resources.c */
void pe_read_resources(Pe *pe);
/* As UTF-8, up to the first NUL. */
const char *pe_text_from_utf16(Image *image, Reader *reader);

/* exceptions.c. Needs settled pointers. */
void pe_read_exceptions(Pe *pe);
