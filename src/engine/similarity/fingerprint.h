/* What a function is like, apart from where it and everything else happens to lie.
 *
 * Two builds are in two workers, so one's fingerprints travel to the other's as bytes. */
#pragma once

#include "engine/analysis/program.h"

typedef struct {
    uint64_t address;
    uint64_t code_hash; /* Of its instructions, without addresses. */
    uint32_t size, instruction_count;
    const char *name;
    uint64_t name_hash; /* Of the name that the file gives it; else 0. */
    bool is_import;     /* A stub, which is matched but not reported. */
    IndexVec features;  /* Hashes, sorted and distinct. Their lowest bits are a FeatureClass. */
    IndexVec callees;   /* Also functions whose address it takes. Each once, in order of use. */
    IndexVec fellows;   /* Its neighbours in tables of pointers, doubled, plus 1 for the next. */
    TextVec uses;       /* The strings, in quotes, and the imports that it refers to. Sorted. */
} Fingerprint;

typedef VEC(Fingerprint) FingerprintVec;

typedef enum { CLASS_OF_CODE, CLASS_OF_NUMBER, CLASS_OF_USE, CLASS_OF_CONTEXT } FeatureClass;

static inline uint32_t feature_of(FeatureClass class, uint64_t hash) {
    return (uint32_t)(hash >> 32 << 2) | class;
}

/* One for each of the program's functions. */
FingerprintVec fingerprints_make(const Program *program, unsigned threads, Arena *arena);

typedef struct {
    uint64_t address;
    uint64_t hash;  /* Of its text without addresses. */
    uint64_t shape; /* The same without registers and numbers either. */
} PlainInstruction;

typedef VEC(PlainInstruction) PlainListing;

/* `numbers`, if wanted, gets the constants and offsets in them. */
PlainListing fingerprint_listing(const Program *program, uint32_t function, AddressVec *numbers,
                                 Arena *arena);

/* packing.c. Unpacking is false for bytes that packing did not make. */
Bytes fingerprints_pack(const FingerprintVec *prints, Arena *arena);
bool fingerprints_unpack(Bytes packed, Arena *arena, FingerprintVec *prints);
