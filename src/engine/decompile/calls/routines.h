/* The routines that compilers call for what a processor lacks: division, and floats. A call of one
 * is shown as the operation. A stripped file does not name them, and they keep to no convention
 * that C could spell, so they are told by what they compute. */
#pragma once

#include "engine/decompile/calls/call.h"

typedef struct Routine {
    const char *names; /* With bars between them. */
    IrOp op;
    uint8_t operand_size, result_size;
    bool is_swapped; /* It takes the operation's operands in the other order. */
    IrOp second_op;  /* Gives a second result, in the next registers; IR_CONST if there is none. */
} Routine;

/* NULL if the callee is none. */
const Routine *routine_of(Decompiler *decompiler, Callee callee);

/* The one register of a float, or one for each word of anything else in the order of memory. */
typedef struct {
    uint8_t count, items[2];
} RoutineRegisters;

RoutineRegisters routine_operand(const Convention *convention, const Routine *routine,
                                 unsigned index);
RoutineRegisters routine_result(const Convention *convention, const Routine *routine,
                                unsigned index);

static inline IrNode routine_node(const Routine *routine, unsigned index) {
    IrOp op = index ? routine->second_op : routine->op;
    return (IrNode){op, ir_ops[op].result_class == IR_CLASS_BOOL ? 1 : routine->result_size};
}
