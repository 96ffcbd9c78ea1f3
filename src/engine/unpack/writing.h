/* Making a PE or ELF file of pieces of memory, so that every tool can read them at their addresses.
 * Such a file is for analysis, and not for running. */
#pragma once

#include "engine/format/image.h"

typedef VEC(Export) ExportVec;

typedef struct {
    uint64_t address;
    Bytes bytes;
    const char *name;
    uint8_t access;
} Piece;

typedef struct {
    const char *arch;
    unsigned bits;
    bool big_endian;
    uint64_t base, entry;
    VEC(Piece) pieces;   /* By address. */
    VEC(Import) imports; /* For PE, by slot. Those without one come last, and are given one. */
    Bytes header;        /* For PE: one to take the other fields from, from "PE" on; or empty. */
} Blueprint;

enum { PE_SECTION_HEADER_SIZE = 40, PE_DIRECTORY_SIZE = 8 };

/* Where the directories start in such a header. */
static inline unsigned writing_pe_directories(unsigned bits) {
    return bits == 64 ? 136 : 120;
}

Bytes writing_pe(const Blueprint *blueprint, Arena *arena);
/* The start of a DLL as it lies in memory, with its exports, which are in order by name. */
Bytes writing_pe_module(const Blueprint *blueprint, const char *name, const ExportVec *exports,
                        uint32_t size, Arena *arena);
Bytes writing_elf(const Blueprint *blueprint, Arena *arena);
/* One piece of code, in whichever of the two formats. */
Bytes writing_code(Blueprint blueprint, Piece code, bool is_windows, Arena *arena);
