/* What a function leaves in its result registers, itself or through its callees. */
#pragma once

#include "engine/decompile/calls/survey.h"

Product products_of(Decompiler *decompiler, uint32_t function, unsigned slot);

static inline bool products_is_sound(Product product) {
    return product.is_computed && !product.has_junk;
}

/* Whether no path puts anything in the first register for its own sake, and it only holds what was
 * computed to be stored, or on some path what a callee gives that nobody else wants. */
bool products_look_left_over(Decompiler *decompiler, uint32_t function);

/* The slot that a function seems to return something in, or NONE. */
uint32_t products_apparent_result(Decompiler *decompiler, uint32_t function, bool has_callers);

/* Takes the other type, which may be NULL, if it says more. */
void products_prefer(const Type **best, const Type *other);
