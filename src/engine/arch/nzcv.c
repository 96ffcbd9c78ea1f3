#include "engine/arch/nzcv.h"

#include <math.h>

#include "engine/ir/evaluate_float.h"

Nzcv nzcv_of(IrInstruction *ir, IrValue n, IrValue z, IrValue c, IrValue v) {
    IrValue lower_same = ir_binary(ir, IR_BOOL_OR, ir_not(ir, c), z);
    IrValue less = ir_binary(ir, IR_NE, n, v);
    return (Nzcv){{n, z, c, v, lower_same, less, ir_binary(ir, IR_BOOL_OR, less, z)}};
}

Nzcv nzcv_of_sum(IrInstruction *ir, bool subtracts, IrValue x, IrValue y) {
    /* Adding a constant sets the flags as subtracting its negative does, but for two values. */
    uint64_t low_bits = ir_sign_bit(ir_size(ir, y)) - 1;
    if (!subtracts && ir_is_const(ir, y) && ir->nodes[y].immediate & low_bits) {
        subtracts = true;
        y = ir_unary(ir, IR_NEG, y);
    }
    IrValue result = ir_binary(ir, subtracts ? IR_SUB : IR_ADD, x, y);
    IrValue n = ir_with_const(ir, IR_SLT, result, 0);
    if (!subtracts) {
        IrValue z = ir_with_const(ir, IR_EQ, result, 0), c = ir_binary(ir, IR_ULT, result, x);
        return nzcv_of(ir, n, z, c, ir_binary(ir, IR_ADD_OVERFLOWS, x, y));
    }
    static const IrOp ops[] = {IR_EQ, IR_ULE, IR_SUB_OVERFLOWS, IR_ULE, IR_SLT, IR_SLE};
    Nzcv flags = {{n}};
    for (unsigned i = 0; i < 6; i++) {
        bool is_carry = NZCV_Z + i == NZCV_C;
        flags.values[i + 1] = ir_binary(ir, ops[i], is_carry ? y : x, is_carry ? x : y);
    }
    return flags;
}

Nzcv nzcv_of_floats(IrInstruction *ir, IrValue x, IrValue y) {
    Nzcv flags = {{ir_binary(ir, IR_FLT, x, y)}};
    flags.values[NZCV_Z] = ir_binary(ir, IR_FEQ, x, y);
    flags.values[NZCV_C] = ir_not(ir, flags.values[0]);
    flags.values[NZCV_V] = ir_binary(ir, IR_FUNORDERED, x, y);
    flags.values[NZCV_LOWER_SAME] = ir_binary(ir, IR_FLE, x, y);
    flags.values[NZCV_LESS] = ir_not(ir, ir_binary(ir, IR_FLE, y, x));
    flags.values[NZCV_LESS_EQUAL] = ir_not(ir, ir_binary(ir, IR_FLT, y, x));
    return flags;
}

void nzcv_put(IrInstruction *ir, unsigned first, Nzcv flags) {
    for (unsigned i = 0; i < NZCV_COUNT; i++) ir_put(ir, first + i, flags.values[i]);
}

IrValue nzcv_condition(IrInstruction *ir, unsigned first, unsigned code) {
    static const uint8_t flags[] = {NZCV_Z,          NZCV_C,    NZCV_N,         NZCV_V,
                                    NZCV_LOWER_SAME, NZCV_LESS, NZCV_LESS_EQUAL};
    if (code >= 14) return ir_const(ir, 1, 1);
    IrValue flag = ir_get(ir, first + flags[code / 2], 1);
    return (code % 2 == 1) == (code < 8) ? ir_not(ir, flag) : flag;
}

uint64_t nzcv_float_immediate(unsigned imm8, unsigned size) {
    double magnitude = ldexp(16 + imm8 % 16, (int)((imm8 >> 4 & 7) ^ 4) - 7);
    return ir_float_bits(imm8 & 0x80 ? -magnitude : magnitude, size);
}
