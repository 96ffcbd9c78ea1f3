/* Follows constants through lifted code, to see what only the tables and the code tell together. */
#pragma once

#include "engine/decompile/exceptions/exceptions.h"
#include "engine/decompile/lift/code.h"

enum { EBP = 5 };

/* The register in which a landing pad gets the exception (0) or the selector (1). */
unsigned follow_pad_register(const Ssa *ssa, unsigned index);

typedef struct {
    uint32_t entry;   /* The step that starts the catch; NONE if there is none. */
    IndexVec steps;   /* Those before it, but for calls, jumps and stores beyond the frame. */
    IndexVec opening; /* If the entry is past the catch's start: the steps from there. */
    bool is_plain;    /* Nothing else lay on the way. */
    bool may_go_on; /* Some path from the pad does not end the program or the function's unwinding.
                     */
} Dispatch;

/* Where a landing pad goes with a selector. */
Dispatch follow_dispatch(Ssa *ssa, const Code *code, uint32_t block, int64_t selector);

/* For 32-bit Windows: the state at each step. Also finds the biases, and removes the stores that
 * only keep the function's record of its handlers. */
uint32_t *follow_states(Ssa *ssa, Code *code);

/* Whether a step calls this function of the runtime. */
bool follow_calls(const Ssa *ssa, const Step *step, const char *name);
bool follow_starts_catch(const Ssa *ssa, const Step *step);
