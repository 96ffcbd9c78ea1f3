/* Strings that a sample keeps under XOR, with the code that decodes them. */
#pragma once

#include "engine/analysis/strings_rank.h"
#include "engine/evidence/xor_keys.h"
#include "engine/evidence/xor_sites.h"

typedef struct {
    FoundString place; /* Of the encoded bytes. */
    const char *text;
    XorKey key;
    XorSite decoder; /* Its address is 0 if none was found. */
    unsigned score;  /* How sure it is that this is text: 100 for a URL, 60 for a poor guess. */
} HiddenString;

typedef VEC(HiddenString) HiddenVec;

typedef struct {
    const Program *program;
    const Classifier *classifier;
    unsigned threads;
    Arena *arena; /* For all results. */
} HiddenSearch;

typedef struct {
    HiddenVec strings; /* By offset. */
    XorSiteVec loops;  /* By function. */
    TextVec limitations;
} HiddenFindings;

/* What can be found unaided: usual plaintexts under one byte anywhere in the file, and the data
 * that is handed to XOR loops, under one byte or under a key that is handed over with it. */
HiddenFindings hidden_find_all(const HiddenSearch *search);

/* The likeliest readings of the bytes at a file offset, best first. */
HiddenVec hidden_guess_at(const HiddenSearch *search, uint64_t offset);
/* The strings that hold a plaintext under a repeating key. It starts from `first` up to `end`. */
HiddenVec hidden_find_known(const HiddenSearch *search, const char *known, uint64_t first,
                            uint64_t end);
/* The text that a key gives at a file offset, which may be empty. */
HiddenString hidden_apply(const HiddenSearch *search, uint64_t offset, const XorKey *key);
