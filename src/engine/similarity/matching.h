/* Which function of one build is which of another. */
#pragma once

#include "engine/similarity/fingerprint.h"

typedef struct {
    uint32_t partner; /* NONE if it has none. */
    float similarity; /* Of the code: 1 only if nothing but addresses differs. */
    float confidence; /* That they are the same function. */
    const char *by;   /* "name", "code" or "likeness". */
} Pairing;

enum { OLD, NEW };

typedef struct {
    const FingerprintVec *prints[2];
    Pairing *pairings[2]; /* Beside those. */
} Matching;

Matching matching_find(const FingerprintVec *old, const FingerprintVec *new, Arena *arena);
