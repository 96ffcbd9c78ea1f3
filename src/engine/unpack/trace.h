/* Traces, for the files of the interpreter. Operations work on numbered slots: the registers, then
 * temporaries, then constants. Registers change only on the way out of a trace. */
#pragma once

#include "engine/unpack/cpu.h"

enum { TRACE_FIRST_CONSTANT = 1 << 13, TRACE_SLOTS = 1 << 16, TRACE_RECENT = 1024 };

// clang-format off
#define TRACE_CODES(X)                                                                             \
    X(ADD)                                                                                         \
    X(SUB)                                                                                         \
    X(MUL)                                                                                         \
    X(AND)                                                                                         \
    X(OR) X(XOR) X(SHL) X(SHR) X(SEXT) X(INSERT) X(EQ) X(NE) X(ULT) X(ULE) X(SLT) X(SELECT)        \
    X(EVALUATE) X(MOVE) X(LOAD) X(STORE_1) X(STORE_2) X(STORE_4) X(STORE_8) X(SWAP) X(IF_EQ)       \
    X(IF_NE) X(IF_ULT) X(IF_ULE) X(IF_SLT) X(IF_SLE) X(LEAVE) X(LEAVE_INDIRECTLY)
// clang-format on

#define TRACE_CODE(name) CODE_##name,
typedef enum { TRACE_CODES(TRACE_CODE) } Code;

typedef struct Operation Operation;

typedef struct {
    IrNode node;
    uint8_t sizes[3];
} Evaluation;

typedef struct {
    uint64_t place, previous;
    const Operation *link; /* The trace at that place, once it is known. */
} Exit;

/* A MOVE is two: a to `to`, and b to c. A LOAD or STORE is at a + b, and a STORE's `to` numbers its
 * site. An IF goes on at `distance` from itself. A LEAVE has in c the instructions that have run.
 */
struct Operation {
    uint8_t code, shift;
    uint16_t to, a, b, c;
    uint32_t distance; /* For a LOAD, its size. */
    union {
        uint64_t mask;
        const Evaluation *evaluation;
        Exit *exit;
    };
};

typedef struct {
    const IrInstruction *instruction;
    const Operation *trace;
    uint64_t latest_next; /* What its transfer of control gave. */
    uint32_t runs, taken, heat;
    bool is_plain; /* A trace can hold it. */
} Step;

typedef unsigned __int128 RegisterSet;

typedef struct Translations {
    uint64_t slots[TRACE_SLOTS];
    Exit recent[TRACE_RECENT]; /* For indirect transfers, by a hash of the place. */
    /* All from here on is dropped when code changes. */
    Arena arena;
    VEC(Step *) steps;
    Map by_place, slot_by_constant;
    uint32_t constant_count;
    uint64_t size; /* Bytes in the arena, roughly. */
    Map flags_by_place;
    VEC(RegisterSet) flags;
} Translations;

/* cpu.c. NULL if it has not run yet. */
Step *cpu_step_at(const Cpu *cpu, uint64_t place);
bool cpu_lift(Cpu *cpu, uint64_t place, IrInstruction *instruction);
/* Where an instruction at `place` leads, if its IR gave `next`. */
uint64_t cpu_place_after(const Cpu *cpu, uint64_t place, const IrInstruction *instruction,
                         uint64_t next);

/* The last node, if it transfers control; else NULL. */
static inline const IrNode *trace_transfer(const IrInstruction *instruction) {
    const IrNode *last = instruction->count ? &instruction->nodes[instruction->count - 1] : NULL;
    return last && last->op >= IR_JUMP && last->op <= IR_RETURN ? last : NULL;
}

/* flags.c. Those that code from a place on sets before it reads them. */
RegisterSet trace_dead_flags(Cpu *cpu, uint64_t place);
/* trace_build.c. The step there must be plain. */
const Operation *trace_build(Cpu *cpu, uint64_t place);
/* trace_run.c. It goes on from trace to trace for as long as it can. False after a fault. */
bool trace_run(Cpu *cpu, const Operation *trace);
