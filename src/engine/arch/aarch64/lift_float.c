/* AArch64 scalar floating point, in single and double precision. */
#include "engine/arch/aarch64/lift.h"

#include <math.h>

#include "engine/ir/evaluate_float.h"

/* By the encoding's rmode field. */
static const IrRounding roundings[] = {IR_ROUND_EVEN, IR_ROUND_UP, IR_ROUND_DOWN, IR_ROUND_TO_ZERO};

static IrValue scaled(A64Lifter *a, IrValue value, int exponent) {
    uint64_t factor = ir_float_bits(ldexp(1, exponent), ir_size(a->ir, value));
    return exponent ? ir_with_const(a->ir, IR_FMUL, value, factor) : value;
}

/* To and from general registers: whole numbers, fixed point, and plain bits. */
static bool lift_conversion(A64Lifter *a, unsigned size) {
    IrInstruction *ir = a->ir;
    unsigned opcode = a64_field(a, 16, 3), rmode = a64_field(a, 19, 2);
    int fraction_bits = a64_bit(a, 21) ? 0 : 64 - (int)a64_field(a, 10, 6);
    if (opcode >= 6 && (rmode || size != a64_size(a))) return false;
    if (opcode == 6) {
        a64_put(a, a->rd, a64_get_scalar(a, a->rn, size));
    } else if (opcode == 7) {
        a64_put_scalar(a, a->rd, a64_get(a, a->rn, size));
    } else if (opcode / 2 == 1) {
        IrOp op = opcode == 2 ? IR_SINT_TO_FLOAT : IR_UINT_TO_FLOAT;
        IrValue value = ir_convert(ir, op, size, a64_get(a, a->rn, a64_size(a)), 0);
        a64_put_scalar(a, a->rd, scaled(a, value, -fraction_bits));
    } else {
        IrValue value = scaled(a, a64_get_scalar(a, a->rn, size), fraction_bits);
        IrRounding rounding = opcode >= 4 ? IR_ROUND_AWAY : roundings[rmode];
        if (rounding != IR_ROUND_TO_ZERO) value = ir_convert(ir, IR_FROUND, size, value, rounding);
        IrOp op = opcode % 2 ? IR_FLOAT_TO_UINT : IR_FLOAT_TO_SINT;
        a64_put(a, a->rd, ir_convert(ir, op, a64_size(a), value, 0));
    }
    return true;
}

static bool lift_one_source(A64Lifter *a, IrValue x) {
    static const IrOp ops[] = {IR_CONST, IR_FABS, IR_FNEG, IR_FSQRT};
    IrInstruction *ir = a->ir;
    unsigned opcode = a64_field(a, 15, 6), size = ir_size(ir, x);
    bool converts_to_itself = opcode == (size == 4 ? 4 : 5);
    if (converts_to_itself || opcode == 6 || opcode == 7 || opcode > 15) return false;
    if (opcode >= 8) {
        IrRounding rounding = opcode < 12    ? roundings[opcode - 8]
                              : opcode == 12 ? IR_ROUND_AWAY
                                             : IR_ROUND_EVEN;
        x = ir_convert(ir, IR_FROUND, size, x, rounding);
    } else if (opcode >= 4) {
        x = ir_convert(ir, IR_FRESIZE, opcode == 4 ? 4 : 8, x, 0);
    } else if (opcode) {
        x = ir_unary(ir, ops[opcode], x);
    }
    a64_put_scalar(a, a->rd, x);
    return true;
}

static bool lift_two_sources(A64Lifter *a, IrValue x, IrValue y) {
    static const IrOp ops[] = {IR_FMUL, IR_FDIV, IR_FADD, IR_FSUB, IR_FMAX,
                               IR_FMIN, IR_FMAX, IR_FMIN, IR_FMUL};
    IrInstruction *ir = a->ir;
    unsigned opcode = a64_field(a, 12, 4);
    if (opcode > 8) return false;
    IrValue result = ir_binary(ir, ops[opcode], x, y);
    if (opcode == 8) result = ir_unary(ir, IR_FNEG, result);
    if (opcode == 4 || opcode == 5) { /* fmax and fmin pass a NaN on. */
        IrValue unordered = ir_binary(ir, IR_FUNORDERED, x, y);
        result = ir_select(ir, unordered, ir_binary(ir, IR_FADD, x, y), result);
    }
    a64_put_scalar(a, a->rd, result);
    return true;
}

static void lift_fused(A64Lifter *a, IrValue x, IrValue y) {
    IrInstruction *ir = a->ir;
    IrValue addend = a64_get_scalar(a, a64_field(a, 10, 5), ir_size(ir, x));
    if (a64_bit(a, 21)) addend = ir_unary(ir, IR_FNEG, addend);
    if (a64_bit(a, 21) != a64_bit(a, 15)) x = ir_unary(ir, IR_FNEG, x);
    a64_put_scalar(a, a->rd, ir_ternary(ir, IR_FMA, x, y, addend));
}

/* fmov to or from the upper half of a vector register. */
static bool lift_upper_move(A64Lifter *a) {
    if (!a64_matches(a, 0xfffefc00, 0x9eae0000)) return false;
    if (a64_bit(a, 16)) {
        ir_put(a->ir, A64_VECTOR(a->rd, 1), a64_get(a, a->rn, 8));
    } else {
        a64_put(a, a->rd, ir_get(a->ir, A64_VECTOR(a->rn, 1), 8));
    }
    return true;
}

bool a64_lift_float(A64Lifter *a) {
    IrInstruction *ir = a->ir;
    if (a64_bit(a, 23) || a64_bit(a, 29)) return lift_upper_move(a);
    unsigned size = a64_bit(a, 22) ? 8 : 4;
    if (!a64_bit(a, 24) && (!a64_bit(a, 21) || !a64_field(a, 10, 6))) {
        return lift_conversion(a, size);
    }
    IrValue x = a64_get_scalar(a, a->rn, size), y = a64_get_scalar(a, a->rm, size);
    unsigned form = a64_field(a, 10, 2);
    if (a64_bit(a, 24)) {
        lift_fused(a, x, y);
    } else if (form == 1) {
        a64_put_flags_if(a, nzcv_of_floats(a->ir, x, y));
    } else if (form == 2) {
        return lift_two_sources(a, x, y);
    } else if (form == 3) {
        a64_put_scalar(a, a->rd, ir_select(ir, a64_condition(a, a64_field(a, 12, 4)), x, y));
    } else if (a64_bit(a, 12)) {
        a64_put_scalar(a, a->rd,
                       ir_const(ir, size, nzcv_float_immediate(a64_field(a, 13, 8), size)));
    } else if (a64_bit(a, 13)) {
        a64_put_flags(a, nzcv_of_floats(a->ir, x, a64_bit(a, 3) ? ir_const(ir, size, 0) : y));
    } else {
        return a64_bit(a, 14) && lift_one_source(a, x);
    }
    return true;
}
