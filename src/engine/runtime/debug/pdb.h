/* Microsoft's program database: a small file system of numbered streams, which hold records. */
#pragma once

#include "engine/runtime/debug/sources.h"

enum { PDB_INFO_STREAM = 1, PDB_TYPE_STREAM, PDB_MODULE_STREAM };

typedef struct {
    Bytes file;
    Arena *arena;
    uint32_t block_size;
    VEC(struct Stream) streams;
    uint64_t bytes_left; /* Streams may share their blocks. */
    bool is_damaged;
} Pdb;

bool pdb_open(Pdb *pdb, Bytes file, Arena *arena);
/* A copy in the arena; empty if there is no such stream. */
Bytes pdb_stream(Pdb *pdb, uint32_t number);

/* Symbols and types alike have a length, a kind, and then their fields. */
typedef struct {
    uint16_t kind;
    Reader fields;
} PdbRecord;

bool pdb_next_record(Reader *stream, PdbRecord *record);

typedef struct {
    uint64_t address;
    const char *name; /* In the arena of the Pdb. */
    bool is_code, is_public;
    uint32_t type;
    Reader locals; /* The records that follow a procedure's, parameters first. */
} PdbSymbol;

typedef void PdbVisitor(void *context, const PdbSymbol *symbol);
void pdb_visit_symbols(Pdb *pdb, const Image *image, PdbVisitor *visit, void *context);
