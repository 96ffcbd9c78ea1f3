/* Runs the IR of a short path symbolically. Each value becomes a term over the unknowns that the
 * path started with, and equal terms have equal indices. That is what ties the value in a
 * comparison to the one that later indexes a table, whichever registers and stack slots it passed
 * through. Stores are taken to alias only loads whose address is the same term. */
#pragma once

#include "engine/analysis/values.h"

/* The first term is the stack pointer on entry to the function. */
enum { TERM_STACK };

/* An unknown is a GET. Operands come before the terms that use them. */
typedef struct {
    IrNode node;
    uint32_t operands[3];
} Term;

typedef struct {
    Trace *trace;
    Arena *arena;
    VEC(Term) terms;
    Map by_content;
    Map memory; /* From an address and a size to what was stored. */
    uint32_t registers[IR_MAX_REGISTERS];
    uint32_t unknown_count;
    uint32_t control; /* The last jump's target, or the last branch's condition; else NONE. */
    bool is_indexing; /* The instruction reads a table, so its load stays one even if it is
                         constant. */
    IrInstruction *instruction;
} Terms;

/* Starts with what is known on entry to a block. `instruction` is scratch room for the lifter. */
void terms_start(Terms *terms, Trace *trace, uint32_t block, IrInstruction *instruction,
                 Arena *arena);
void terms_run(Terms *terms, const Step *step);

static inline const Term *terms_operand(const Terms *terms, const Term *term, unsigned which) {
    return &terms->terms.items[term->operands[which]];
}

/* A term as a function of one other, which can be computed for many values of that. */
typedef struct {
    const Terms *terms;
    uint32_t input;
    IndexVec order;
    uint64_t *results; /* For each term. */
    Range read;        /* Spans all that was loaded. */
} Formula;

/* False if the output also depends on some other unknown, or not on the input. */
bool formula_make(Formula *formula, const Terms *terms, uint32_t input, uint32_t output);
/* False if it loads from memory that is not in the image. */
bool formula_compute(Formula *formula, uint64_t input, uint64_t *output);
