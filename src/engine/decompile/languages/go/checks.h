/* Go's compiler adds two kinds of check that say nothing of what a function does: whether the stack
 * must grow, and whether the collector wants to hear of a stored pointer. */
#pragma once

#include "engine/decompile/calls/call.h"

/* Takes each check to say no. */
void go_drop_checks(Ssa *ssa, Flow *flow);

typedef struct {
    bool are_known;
    uint64_t slots; /* The registers that bring arguments, or a closure's context. */
} GoArguments;

/* Known for a function of Go's register convention that checks its stack. */
GoArguments go_arguments(Decompiler *decompiler, uint32_t function);
