/* NEON instructions with one source: conversions, reductions, and shifts by an immediate. */
#include "engine/arch/aarch64/lift.h"

#include <math.h>

#include "engine/ir/evaluate_float.h"

static Vector source(A64Lifter *a) {
    return a64_get_vector(a, a->rn, a64_parts(a));
}

static Vector plus_destination(A64Lifter *a, unsigned lane, Vector value) {
    return vector_binary(a->ir, IR_ADD, lane, a64_get_vector(a, a->rd, value.count), value);
}

/* Reverses the lanes within each group of `group` bytes. */
static Vector reversed(A64Lifter *a, unsigned lane, unsigned group) {
    if (lane == 1 && group >= 4) return vector_unary(a->ir, IR_BSWAP, group, source(a), 0);
    uint8_t picks[VECTOR_MAX_LANES];
    for (unsigned i = 0; i < VECTOR_MAX_LANES; i++) picks[i] = i ^ (group / lane - 1);
    return vector_permute(a->ir, lane, source(a), source(a), picks, a64_parts(a));
}

/* The sums of neighbouring lanes, twice as wide. */
static Vector long_pairs(A64Lifter *a, unsigned lane, bool is_signed) {
    IrInstruction *ir = a->ir;
    IrOp down = is_signed ? IR_SAR : IR_SHR;
    Vector x = source(a), low = vector_with_const(ir, IR_SHL, 2 * lane, x, 8 * lane);
    low = vector_with_const(ir, down, 2 * lane, low, 8 * lane);
    return vector_binary(ir, IR_ADD, 2 * lane, low,
                         vector_with_const(ir, down, 2 * lane, x, 8 * lane));
}

/* Comparisons with zero: greater, greater or equal, equal, less or equal, less. */
static Vector against_zero(A64Lifter *a, unsigned lane, unsigned kind, bool is_float) {
    static const IrOp ops[2][5] = {{IR_SLT, IR_SLE, IR_EQ, IR_SLE, IR_SLT},
                                   {IR_FLT, IR_FLE, IR_FEQ, IR_FLE, IR_FLT}};
    Vector x = source(a), zero = vector_constant(a->ir, 8, 0, x.count);
    return vector_binary(a->ir, ops[is_float][kind], lane, kind < 2 ? zero : x,
                         kind < 2 ? x : zero);
}

static bool lift_integer(A64Lifter *a, unsigned opcode, unsigned lane, bool u) {
    IrInstruction *ir = a->ir;
    Vector result;
    if (opcode <= 1) {
        unsigned group = opcode ? 2 : u ? 4 : 8;
        if (lane >= group) return false;
        result = reversed(a, lane, group);
    } else if ((opcode == 2 || opcode == 6) && lane < 8) {
        result = long_pairs(a, lane, !u);
        if (opcode == 6) result = plus_destination(a, 2 * lane, result);
    } else if (opcode == 4 && u) {
        result = vector_unary(ir, IR_CLZ, lane, source(a), 0);
    } else if (opcode == 5) {
        IrOp op = !u ? IR_POPCOUNT : lane == 1 ? IR_NOT : IR_BIT_REVERSE;
        result = vector_unary(ir, op, op == IR_NOT ? 8 : 1, source(a), 0);
    } else if (opcode >= 8 && 2 * opcode + u <= 20) {
        result = against_zero(a, lane, 2 * (opcode - 8) + u, false);
    } else if (opcode == 11) {
        result = vector_unary(ir, u ? IR_NEG : IR_ABS, lane, source(a), 0);
    } else if (opcode == 19 && lane < 8) {
        result =
            vector_with_const(ir, IR_SHL, 2 * lane, a64_get_long(a, a->rn, lane, false), 8 * lane);
    } else if ((opcode == 18 || opcode == 20) && lane < 8) {
        Vector wide = a64_get_vector(a, a->rn, 2);
        if (opcode == 20 || u) wide = a64_clamp_to_half(a, 2 * lane, wide, opcode == 18 || !u, !u);
        a64_put_narrow(a, 2 * lane, wide);
        return true;
    } else {
        return false;
    }
    a64_put_lanes(a, lane, result);
    return true;
}

/* fcvtn and fcvtl, between single and double precision. */
static void lift_resize(A64Lifter *a, bool widens) {
    IrValue lanes[2];
    for (unsigned i = 0; i < 2; i++) {
        unsigned index = widens ? 2 * (a64_parts(a) - 1) + i : i;
        IrValue value = vector_lane(a->ir, a64_get_vector(a, a->rn, 2), widens ? 4 : 8, index);
        lanes[i] = ir_convert(a->ir, IR_FRESIZE, widens ? 8 : 4, value, 0);
    }
    Vector result = vector_of_lanes(a->ir, lanes, 2);
    if (!widens && a64_parts(a) == 2) result = vector_join(a64_get_vector(a, a->rd, 1), result);
    a64_put_vector(a, a->rd, result);
}

static bool lift_float(A64Lifter *a, unsigned opcode, bool u) {
    static const IrRounding roundings[2][2] = {{IR_ROUND_EVEN, IR_ROUND_DOWN},
                                               {IR_ROUND_UP, IR_ROUND_TO_ZERO}};
    IrInstruction *ir = a->ir;
    unsigned lane = 4u << a64_bit(a, 22), upper = a64_bit(a, 23);
    IrRounding rounding = roundings[upper][opcode % 2];
    Vector x = source(a);
    if (opcode >= 12 && 2 * opcode + u <= 28) {
        x = against_zero(a, lane, 2 * (opcode - 12) + u, true);
    } else if (opcode == 15) {
        x = vector_unary(ir, u ? IR_FNEG : IR_FABS, lane, x, 0);
    } else if ((opcode == 22 || opcode == 23) && !u && lane == 8) {
        lift_resize(a, opcode == 23);
        return true;
    } else if (opcode == 24 || opcode == 25) {
        if (u) rounding = opcode == 24 ? IR_ROUND_AWAY : IR_ROUND_EVEN;
        x = vector_unary(ir, IR_FROUND, lane, x, rounding);
    } else if (opcode == 26 || opcode == 27 || (opcode == 28 && !upper)) {
        if (opcode == 28) rounding = IR_ROUND_AWAY;
        if (rounding != IR_ROUND_TO_ZERO) x = vector_unary(ir, IR_FROUND, lane, x, rounding);
        x = vector_unary(ir, u ? IR_FLOAT_TO_UINT : IR_FLOAT_TO_SINT, lane, x, 0);
    } else if (opcode == 29 && !upper) {
        x = vector_unary(ir, u ? IR_UINT_TO_FLOAT : IR_SINT_TO_FLOAT, lane, x, 0);
    } else if (opcode == 31 && u && upper) {
        x = vector_unary(ir, IR_FSQRT, lane, x, 0);
    } else {
        return false;
    }
    a64_put_lanes(a, lane, x);
    return true;
}

/* Across all lanes; the scalar forms take a pair. */
static bool lift_reduction(A64Lifter *a, unsigned opcode, unsigned lane, bool u) {
    IrInstruction *ir = a->ir;
    bool is_float = opcode == 12 || opcode == 13;
    if (is_float) lane = 4u << a64_bit(a, 22);
    Vector x = a64_is_scalar(a) ? a64_get_vector(a, a->rn, lane == 8 ? 2 : 1) : source(a);
    IrOp op = IR_ADD;
    if (opcode == 3 && lane < 8) {
        x = vector_widen(ir, x, lane, 2 * lane, !u, 2 * x.count);
        lane *= 2;
    } else if (opcode == 10 || opcode == 26) {
        op = opcode == 10 ? (u ? IR_UMAX : IR_SMAX) : (u ? IR_UMIN : IR_SMIN);
    } else if (is_float && u) {
        op = opcode == 13 ? IR_FADD : a64_bit(a, 23) ? IR_FMIN : IR_FMAX;
    } else if (opcode != 27) {
        return false;
    }
    a64_put_scalar(a, a->rd, vector_reduce(ir, op, lane, x));
    return true;
}

static Vector shifted_right(A64Lifter *a, unsigned lane, Vector x, unsigned count, bool is_signed,
                            bool rounds) {
    IrInstruction *ir = a->ir;
    Vector result = vector_with_const(ir, is_signed ? IR_SAR : IR_SHR, lane, x, count);
    if (!rounds) return result;
    Vector last_out = vector_with_const(ir, IR_SHR, lane, x, count - 1);
    return vector_binary(ir, IR_ADD, lane, result,
                         vector_with_const(ir, IR_AND, lane, last_out, 1));
}

static Vector inserted(A64Lifter *a, IrOp op, unsigned lane, unsigned count) {
    Vector all = vector_constant(a->ir, 8, UINT64_MAX, a64_parts(a));
    Vector mask = vector_with_const(a->ir, op, lane, all, count);
    Vector bits = vector_with_const(a->ir, op, lane, source(a), count);
    return vector_blend(a->ir, mask, bits, a64_get_vector(a, a->rd, bits.count));
}

static Vector scaled(A64Lifter *a, unsigned lane, Vector x, int exponent) {
    return vector_with_const(a->ir, IR_FMUL, lane, x, ir_float_bits(ldexp(1, exponent), lane));
}

static bool lift_shift(A64Lifter *a, bool u) {
    IrInstruction *ir = a->ir;
    unsigned amount = a64_field(a, 16, 7), opcode = a64_field(a, 11, 5);
    if (amount < 8) return false;
    unsigned bits = 1u << (31 - __builtin_clz(amount)), lane = bits / 8;
    unsigned left = amount - bits, right = 2 * bits - amount;
    Vector x = source(a);
    if (opcode < 8 && opcode % 2 == 0) {
        x = shifted_right(a, lane, x, right, !u, opcode & 4);
        if (opcode & 2) x = plus_destination(a, lane, x);
    } else if (opcode == 8 && u) {
        x = inserted(a, IR_SHR, lane, right);
    } else if (opcode == 10) {
        x = u ? inserted(a, IR_SHL, lane, left) : vector_with_const(ir, IR_SHL, lane, x, left);
    } else if (opcode >= 16 && opcode <= 19 && lane < 8) {
        bool from_signed = opcode < 18 ? u : !u;
        x = shifted_right(a, 2 * lane, a64_get_vector(a, a->rn, 2), right, from_signed, opcode % 2);
        if (opcode >= 18 || u) x = a64_clamp_to_half(a, 2 * lane, x, from_signed, !u);
        a64_put_narrow(a, 2 * lane, x);
        return true;
    } else if (opcode == 20 && lane < 8) {
        x = vector_with_const(ir, IR_SHL, 2 * lane, a64_get_long(a, a->rn, lane, !u), left);
    } else if (opcode == 28 && lane >= 4) {
        x = vector_unary(ir, u ? IR_UINT_TO_FLOAT : IR_SINT_TO_FLOAT, lane, x, 0);
        x = scaled(a, lane, x, -(int)right);
    } else if (opcode == 31 && lane >= 4) {
        x = scaled(a, lane, x, (int)right);
        x = vector_unary(ir, u ? IR_FLOAT_TO_UINT : IR_FLOAT_TO_SINT, lane, x, 0);
    } else {
        return false;
    }
    a64_put_lanes(a, lane, x);
    return true;
}

bool a64_lift_vector_unary(A64Lifter *a) {
    unsigned opcode = a64_field(a, 12, 5), lane = 1u << a64_field(a, 22, 2);
    bool u = a64_bit(a, 29);
    if (a64_matches(a, 0x0f800400, 0x0f000400)) return lift_shift(a, u);
    if (a64_matches(a, 0x0f3e0c00, 0x0e300800)) return lift_reduction(a, opcode, lane, u);
    if (!a64_matches(a, 0x0f3e0c00, 0x0e200800)) return false;
    bool is_float = (opcode >= 12 && opcode <= 15) || opcode >= 22;
    return is_float ? lift_float(a, opcode, u) : lift_integer(a, opcode, lane, u);
}
