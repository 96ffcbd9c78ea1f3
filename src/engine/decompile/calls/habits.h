/* What code shows of how it treats registers, where that is not as the convention says. */
#pragma once

#include "engine/decompile/calls/call.h"

/* Whether a function is only a piece of others, which a compiler has outlined: it takes or leaves
 * values in registers that no convention gives it. */
bool habits_is_fragment(Decompiler *decompiler, uint32_t function, Arena *scratch);

/* The scratch registers that a function saves on entry, and has restored at every return. */
RegisterSet habits_restored(Decompiler *decompiler, const Flow *flow, Arena *scratch);

/* Whether an import's callers go on using their own arguments after it, as with a profiler's hook.
 */
bool habits_import_keeps_all(Decompiler *decompiler, uint32_t import);

/* Whether some caller takes a second result from it. */
bool habits_import_gives_pair(Decompiler *decompiler, uint32_t import);

/* Whether several callers throw its result away, and none is seen to use it. */
bool habits_import_is_ignored(Decompiler *decompiler, uint32_t import);

/* The integer registers that an import with no prototype may take: those before the first that
 * holds nothing at some call. It looks at surveys, so none may ask. */
uint64_t habits_import_slots(Decompiler *decompiler, uint32_t import);
/* Those that some call sets up for nothing else. No survey may ask this either. */
uint64_t habits_import_prepared(Decompiler *decompiler, uint32_t import);

/* The function that an IFUNC's resolver picks for a processor with no extras; or NONE. */
uint32_t habits_resolve(Decompiler *decompiler, uint32_t resolver);
