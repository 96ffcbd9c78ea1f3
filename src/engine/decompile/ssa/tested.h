/* What the branches of a function find out. Compilers use a register that they have just found to
 * hold 0 as that constant, whatever it stood for before. */
#pragma once

#include "engine/decompile/ssa/ssa.h"

typedef struct {
    const Node *from, *to; /* The edge that is taken if the value is equal to the number. */
    uint64_t number;
    uint32_t earlier; /* The one before it for the same value, counted from 1; or 0. */
} Finding;

typedef struct {
    VEC(Finding) findings;
    uint32_t *latest, value_count; /* By id. */
} Tested;

/* The values must be freshly swept. It holds until the next sweep. */
Tested tested_find(Ssa *ssa);

/* What a value is known to be in the node `from`, or on its edge to `to` if that is not NULL. NULL
 * if nothing is known. */
const Finding *tested_at(const Tested *tested, const Value *value, const Node *from,
                         const Node *to);

static inline bool tested_is_zero(const Tested *tested, const Value *value, const Node *from,
                                  const Node *to) {
    const Finding *finding = tested_at(tested, value, from, to);
    return finding && !finding->number;
}
