/* Protected code and its handlers, as one table whatever the compiler: Itanium's call sites and
 * types, Microsoft's FuncInfo in both formats, and the scope tables of __try.
 *
 * Loading only notes where each function's table is. It is read here, when someone asks. */
#pragma once

#include "engine/format/image.h"

typedef enum {
    CLAUSE_PAD,     /* Itanium's catch: `code` is a landing pad, which is given `selector`. */
    CLAUSE_CLEANUP, /* The same pad, or Microsoft's funclets, for an exception that then goes on. */
    CLAUSE_CATCH,   /* Microsoft's: `code` is a funclet, which returns where to go on. */
    CLAUSE_FILTER,  /* Decides for the __except after it. */
    CLAUSE_EXCEPT,
    CLAUSE_FINALLY,
} ClauseKind;

typedef struct {
    ClauseKind kind;
    uint64_t code; /* 0 for a filter that always accepts. */
    uint64_t type; /* The type's record; 0 for any. */
    int64_t selector;
    int32_t object;    /* Where in the frame a funclet finds what was thrown; 0 if nowhere. */
    bool is_reference; /* That is its address. */
    bool is_indirect;  /* `type` is a word that points at the record. */
    uint32_t first_cleanup, cleanup_count; /* The funclets that the runtime calls before it. */
    uint64_t resumes[2]; /* If the funclet returns an index into these, and no address. */
} Clause;

typedef struct {
    Range range;           /* Of addresses, or of states. */
    uint32_t first, count; /* Its clauses, in the order in which they are tried. */
} ProtectedRange;

typedef struct {
    TableKind kind;
    bool is_by_state;           /* 32-bit Windows: the code keeps a state in its frame. */
    bool is_cut;                /* A table was larger than any compiler makes one. */
    VEC(ProtectedRange) ranges; /* In order. Itanium's include those with no clause. */
    VEC(Clause) clauses;
    AddressVec cleanups;
    uint64_t latest;  /* The table that was read last; 0 if the function has none. */
    uint32_t records; /* How many were read. */
} Regions;

/* Adds the tables of what starts in a stretch of code. */
void regions_read(const Image *image, Range code, Arena *arena, Regions *regions);
/* The range that holds an address or a state, or NULL. */
const ProtectedRange *regions_at(const Regions *regions, uint64_t key);

/* For the loaders, which read the same tables for where code is. */

/* A value in one of DWARF's encodings. `origin` is the address of the reader's first byte. */
uint64_t regions_read_encoded(const Image *image, Reader *reader, uint64_t origin,
                              uint8_t encoding);
/* A number of __CxxFrameHandler4. */
uint32_t regions_read_compressed(Reader *reader);
/* One catch of that handler, in the function that starts at `start`. */
Clause regions_read_compressed_catch(const Image *image, Reader *reader, uint64_t start);

enum { ENCODING_OMITTED = 0xff, ENCODING_FORMAT = 0x0f };

/* The head of an Itanium table. */
typedef struct {
    uint64_t pad_base, types, actions;
    uint8_t type_encoding, site_encoding;
    Reader sites;
} CallSites;

typedef struct {
    uint64_t start, size, pad, action; /* As the table has them. */
} CallSite;

CallSites regions_open_call_sites(const Image *image, uint64_t table, uint64_t start);
CallSite regions_next_call_site(const Image *image, CallSites *table);
