/* The strings and the code that set a sample apart, for a rule that is to find it again. */
#pragma once

#include "engine/evidence/hidden/hidden.h"

typedef struct {
    uint64_t offset;
    Bytes bytes;
    const uint8_t *mask; /* 0 for each byte that depends on where things were put; or NULL. */
    bool is_text, is_wide;
    unsigned worth;
} Pattern;

typedef VEC(Pattern) PatternVec;

/* Best first. `strings` are ranked. */
PatternVec distinctive_strings(const HiddenSearch *search, const StringVec *strings,
                               const HiddenVec *hidden, uint32_t most);
/* At most one for each of the functions, in their order. */
PatternVec distinctive_code(const Program *program, const IndexVec *functions, uint32_t most,
                            Arena *arena);
