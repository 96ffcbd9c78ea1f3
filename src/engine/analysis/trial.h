/* One call of a function in the interpreter, on made-up arguments, to learn what it computes. */
#pragma once

#include "engine/analysis/program.h"
#include "engine/ir/interpreter.h"

enum {
    TRIAL_DATA = 0x7f000000, /* Where `data` is. The stack lies below it. */
    TRIAL_DATA_SIZE = 1024,
    TRIAL_STACK_SIZE = 1024,
    TRIAL_RETURN = 0x7e000000, /* Its return address, and at first each general register. */
};

typedef struct {
    const Program *program;
    /* It may read variables as they start out, and what it writes to them is dropped. Otherwise it
     * has only constants. */
    bool has_variables;
    IrMachine machine;
    uint64_t next; /* TRIAL_RETURN once it has returned. */
    uint8_t stack[TRIAL_STACK_SIZE], data[TRIAL_DATA_SIZE];
} Trial;

/* It leaves `data` as it is. */
void trial_begin(Trial *trial, uint32_t function, uint64_t budget);
/* Sets an integer argument of one word, by its position. */
void trial_pass(Trial *trial, unsigned position, uint64_t value);
/* Lifts the next step into `ir`, and runs it. */
IrStep trial_step(Trial *trial, IrInstruction *ir);
