/* Passes that undo what an obfuscator has done. Each change is an identity that the pass has proven
 * or checked on all inputs; each is counted in Ssa.unravelled, and told in a warning. */
#pragma once

#include "engine/decompile/ssa/ssa.h"

/* Flattening and opaque predicates, which make paths that cannot be taken. */
void unravel_flow(Ssa *ssa);
/* Mixed boolean arithmetic, once values have their own widths; and the predicates that it hid. */
void unravel_values(Ssa *ssa);

/* For those two. Each says whether it changed anything. */
bool unravel_slot(Ssa *ssa);
bool unravel_dispatcher(Ssa *ssa);
bool unravel_terms(Ssa *ssa, bool takes_mixtures);

/* Whether two values are one, or are loads that nothing comes between. */
bool unravel_is_same(const Value *a, const Value *b);
/* What a comparison always gives, or a remainder; else NULL. */
Value *unravel_predicate(Ssa *ssa, Value *value);
/* A much shorter value that is equal to this one, made at the cursor; else NULL. */
Value *unravel_mixture(Ssa *ssa, Value *value);
