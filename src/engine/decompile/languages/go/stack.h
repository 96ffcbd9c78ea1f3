/* On 32-bit processors Go passes results on the stack, after the arguments. The decompiler knows
 * results only in registers, so they are moved into registers before a return, and back to the
 * stack after a call. Go preserves no register, so any will do. */
#pragma once

#include "engine/decompile/calls/call.h"

typedef struct {
    uint32_t first, count; /* In words, from the first argument. */
} GoResults;

/* The words that a function writes and never reads first, above all that it does read. */
GoResults go_results_of(Decompiler *decompiler, uint32_t function);
/* For a call through a pointer: the words after its arguments that the next block reads. */
GoResults go_results_seen(const Ssa *ssa, uint64_t block_start, uint64_t call_end);

/* Each adds nodes to an instruction, which runs before the return at its address, or after a call.
 */
void go_load_results(const Ssa *ssa, GoResults results, IrInstruction *ir);
void go_store_results(const Ssa *ssa, GoResults results, IrInstruction *ir);
