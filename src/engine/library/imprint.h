/* What is kept of a function, to know it again in another program and another version.
 *
 * It is the same for a function in an object file and once linked, and no code can be had back from
 * it. A Fingerprint of `similarity` says more, but costs as much as a listing, and a kilobyte. */
#pragma once

#include "engine/analysis/program.h"

enum { IMPRINT_BIN_BYTES = 16 };

/* The lowest bits of a use's hash. */
typedef enum { USES_TEXT, USES_LONG_TEXT, USES_NUMBER, USES_SYSTEM_CALL, USE_CLASSES } UseClass;

typedef struct {
    uint32_t exact;  /* A hash of its operations and registers, without any number. */
    uint32_t length; /* In instructions. */
    /* Four bits of the least hash in each bin, or 0 for none: a MinHash. The first half is of pairs
     * of operations, and the second of offsets and constants. */
    uint8_t bins[IMPRINT_BIN_BYTES];
    IndexVec uses; /* Hashes, sorted and distinct. */
    /* Also the functions whose address it takes. Sorted and distinct. An import is numbered after
     * all functions. */
    IndexVec callees;
} Imprint;

/* A program, with an index that imprints need. */
typedef struct {
    const Program *program;
    uint32_t *first_extent, *next_extent;
} Press;

Press press_new(const Program *program, Arena *arena);
/* Safe on many threads, each with its arena. */
Imprint imprint_make(const Press *press, uint32_t function, Arena *arena);

/* What a reference leads to, numbered as in `callees`; or NONE. A linker's stub is seen through. */
uint32_t imprint_callee(const Program *program, const Reference *reference);

/* The use that a text is; or that of the text at an address, which is 0 if there is none. */
uint32_t imprint_text(Bytes text);
uint32_t imprint_text_at(const Image *image, uint64_t address);
uint32_t imprint_system_call(const char *name);

/* Estimates, from 0 to 1, of how much two functions share. */
typedef struct {
    float operations, numbers;
    bool has_numbers;
} Resemblance;

Resemblance imprint_compare(const Imprint *a, const Imprint *b);
bool imprint_has(const IndexVec *sorted, uint32_t item);
/* Sorts, and drops repeats. */
void imprint_settle(IndexVec *items);
