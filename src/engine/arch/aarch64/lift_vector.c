/* NEON arithmetic with two sources: lanes of the same size, long and wide forms, and by element. */
#include "engine/arch/aarch64/lift.h"

static bool is_unsigned(const A64Lifter *a) {
    return a64_bit(a, 29);
}

static Vector distance(A64Lifter *a, unsigned lane, Vector x, Vector y) {
    Vector larger = vector_binary(a->ir, is_unsigned(a) ? IR_UMAX : IR_SMAX, lane, x, y);
    Vector smaller = vector_binary(a->ir, is_unsigned(a) ? IR_UMIN : IR_SMIN, lane, x, y);
    return vector_binary(a->ir, IR_SUB, lane, larger, smaller);
}

static Vector accumulated(A64Lifter *a, IrOp op, unsigned lane, Vector value) {
    return vector_binary(a->ir, op, lane, a64_get_vector(a, a->rd, value.count), value);
}

static Vector pairwise(A64Lifter *a, IrOp op, unsigned lane, Vector x, Vector y) {
    Vector even = vector_stride(a->ir, lane, x, y, 0, 2);
    return vector_binary(a->ir, op, lane, even, vector_stride(a->ir, lane, x, y, 1, 2));
}

static Vector bitwise(A64Lifter *a, Vector x, Vector y) {
    IrInstruction *ir = a->ir;
    unsigned form = a64_field(a, 22, 2);
    if (!is_unsigned(a)) {
        if (form == 2 && a->rn == a->rm) return x;
        if (form % 2) y = vector_unary(ir, IR_NOT, 8, y, 0);
        return vector_binary(ir, form < 2 ? IR_AND : IR_OR, 8, x, y);
    }
    Vector old = a64_get_vector(a, a->rd, x.count);
    return form == 0   ? vector_binary(ir, IR_XOR, 8, x, y)
           : form == 1 ? vector_blend(ir, old, x, y)
           : form == 2 ? vector_blend(ir, y, x, old)
                       : vector_blend(ir, y, old, x);
}

/* sshl and ushl: by the signed low byte of each lane of y, to the right if it is negative. */
static Vector shift_by_lanes(A64Lifter *a, unsigned lane, Vector x, Vector y) {
    IrInstruction *ir = a->ir;
    IrValue lanes[VECTOR_MAX_LANES];
    for (unsigned i = 0; i < vector_lane_count(x, lane); i++) {
        IrValue value = vector_lane(ir, x, lane, i), count = vector_lane(ir, y, 1, i * lane);
        IrValue left = ir_binary(ir, IR_SHL, value, count), back = ir_unary(ir, IR_NEG, count);
        IrValue right = ir_binary(ir, is_unsigned(a) ? IR_SHR : IR_SAR, value, back);
        lanes[i] = ir_select(ir, ir_with_const(ir, IR_SLT, count, 0), right, left);
    }
    return vector_of_lanes(ir, lanes, vector_lane_count(x, lane));
}

/* (x + y) / 2 without overflow, rounded down or up. */
static Vector halved_sum(A64Lifter *a, unsigned lane, Vector x, Vector y, bool rounds) {
    IrInstruction *ir = a->ir;
    Vector differing = vector_binary(ir, IR_XOR, 8, x, y);
    differing = vector_with_const(ir, is_unsigned(a) ? IR_SHR : IR_SAR, lane, differing, 1);
    Vector common = vector_binary(ir, rounds ? IR_OR : IR_AND, 8, x, y);
    return vector_binary(ir, rounds ? IR_SUB : IR_ADD, lane, common, differing);
}

/* These give an empty vector for what is not modelled. */
static Vector same_integers(A64Lifter *a, unsigned lane, Vector x, Vector y) {
    IrInstruction *ir = a->ir;
    bool u = is_unsigned(a);
    switch (a64_field(a, 11, 5)) {
    case 0x00: return halved_sum(a, lane, x, y, false);
    case 0x01: return vector_saturating(ir, IR_ADD, lane, !u, x, y);
    case 0x02: return halved_sum(a, lane, x, y, true);
    case 0x03: return bitwise(a, x, y);
    case 0x05: return vector_saturating(ir, IR_SUB, lane, !u, x, y);
    case 0x06: return vector_binary(ir, u ? IR_ULT : IR_SLT, lane, y, x);
    case 0x07: return vector_binary(ir, u ? IR_ULE : IR_SLE, lane, y, x);
    case 0x08: return shift_by_lanes(a, lane, x, y);
    case 0x0c: return vector_binary(ir, u ? IR_UMAX : IR_SMAX, lane, x, y);
    case 0x0d: return vector_binary(ir, u ? IR_UMIN : IR_SMIN, lane, x, y);
    case 0x0e: return distance(a, lane, x, y);
    case 0x0f: return accumulated(a, IR_ADD, lane, distance(a, lane, x, y));
    case 0x10: return vector_binary(ir, u ? IR_SUB : IR_ADD, lane, x, y);
    case 0x11:
        return u ? vector_binary(ir, IR_EQ, lane, x, y)
                 : vector_with_const(ir, IR_NE, lane, vector_binary(ir, IR_AND, 8, x, y), 0);
    case 0x12:
        return accumulated(a, u ? IR_SUB : IR_ADD, lane, vector_binary(ir, IR_MUL, lane, x, y));
    case 0x13: return u ? (Vector){0} : vector_binary(ir, IR_MUL, lane, x, y);
    case 0x14: return pairwise(a, u ? IR_UMAX : IR_SMAX, lane, x, y);
    case 0x15: return pairwise(a, u ? IR_UMIN : IR_SMIN, lane, x, y);
    case 0x17: return pairwise(a, IR_ADD, lane, x, y);
    default: return (Vector){0};
    }
}

static Vector fused(A64Lifter *a, unsigned lane, Vector x, Vector y, bool subtracts) {
    if (subtracts) x = vector_unary(a->ir, IR_FNEG, lane, x, 0);
    return vector_fma(a->ir, lane, x, y, a64_get_vector(a, a->rd, x.count));
}

static Vector same_floats(A64Lifter *a, unsigned lane, Vector x, Vector y) {
    IrInstruction *ir = a->ir;
    /* The digits are U, the upper bit of size, and the low bits of the opcode. */
    switch (is_unsigned(a) << 8 | a64_bit(a, 23) << 4 | a64_field(a, 11, 3)) {
    case 0x000: return vector_binary(ir, IR_FMAX, lane, x, y);
    case 0x010: return vector_binary(ir, IR_FMIN, lane, x, y);
    case 0x001: return fused(a, lane, x, y, false);
    case 0x011: return fused(a, lane, x, y, true);
    case 0x002: return vector_binary(ir, IR_FADD, lane, x, y);
    case 0x012: return vector_binary(ir, IR_FSUB, lane, x, y);
    case 0x102: return pairwise(a, IR_FADD, lane, x, y);
    case 0x112: return vector_unary(ir, IR_FABS, lane, vector_binary(ir, IR_FSUB, lane, x, y), 0);
    case 0x103: return vector_binary(ir, IR_FMUL, lane, x, y);
    case 0x004: return vector_binary(ir, IR_FEQ, lane, x, y);
    case 0x104: return vector_binary(ir, IR_FLE, lane, y, x);
    case 0x114: return vector_binary(ir, IR_FLT, lane, y, x);
    case 0x105:
    case 0x115:
        x = vector_unary(ir, IR_FABS, lane, x, 0);
        y = vector_unary(ir, IR_FABS, lane, y, 0);
        return vector_binary(ir, a64_bit(a, 23) ? IR_FLT : IR_FLE, lane, y, x);
    case 0x107: return vector_binary(ir, IR_FDIV, lane, x, y);
    default: return (Vector){0};
    }
}

static bool finish(A64Lifter *a, unsigned lane, Vector result) {
    if (result.count) a64_put_lanes(a, lane, result);
    return result.count;
}

static bool lift_same(A64Lifter *a) {
    Vector x = a64_get_vector(a, a->rn, a64_parts(a)), y = a64_get_vector(a, a->rm, a64_parts(a));
    bool is_float = a64_field(a, 11, 5) >= 0x18;
    unsigned lane = is_float ? 4u << a64_bit(a, 22) : 1u << a64_field(a, 22, 2);
    return finish(a, lane, (is_float ? same_floats : same_integers)(a, lane, x, y));
}

static bool lift_different(A64Lifter *a) {
    IrInstruction *ir = a->ir;
    unsigned lane = 1u << a64_field(a, 22, 2), wide = 2 * lane, opcode = a64_field(a, 12, 4);
    if (lane == 8 || a64_is_scalar(a)) return false;
    IrOp op = opcode & 2 ? IR_SUB : IR_ADD;
    if (opcode == 4 || opcode == 6) {
        Vector x = a64_get_vector(a, a->rn, 2), y = a64_get_vector(a, a->rm, 2);
        Vector sum = vector_binary(ir, op, wide, x, y);
        if (is_unsigned(a)) sum = vector_with_const(ir, IR_ADD, wide, sum, ir_sign_bit(lane));
        a64_put_narrow(a, wide, vector_with_const(ir, IR_SHR, wide, sum, 8 * lane));
        return true;
    }
    Vector x = opcode == 1 || opcode == 3 ? a64_get_vector(a, a->rn, 2)
                                          : a64_get_long(a, a->rn, lane, !is_unsigned(a));
    Vector y = a64_get_long(a, a->rm, lane, !is_unsigned(a));
    if (opcode < 4) return finish(a, wide, vector_binary(ir, op, wide, x, y));
    if (opcode == 5) return finish(a, wide, accumulated(a, IR_ADD, wide, distance(a, wide, x, y)));
    if (opcode == 7) return finish(a, wide, distance(a, wide, x, y));
    if (opcode % 2 || opcode > 12) return false;
    Vector product = vector_binary(ir, IR_MUL, wide, x, y);
    return finish(a, wide, opcode == 12 ? product : accumulated(a, op, wide, product));
}

static bool lift_by_element(A64Lifter *a) {
    IrInstruction *ir = a->ir;
    unsigned lane = 1u << a64_field(a, 22, 2), opcode = a64_field(a, 12, 4);
    if (lane == 1) return false;
    unsigned index = (a64_bit(a, 11) << 2 | a64_field(a, 20, 2)) / (lane / 2);
    IrValue element =
        vector_lane(ir, a64_get_vector(a, lane == 2 ? a->rm % 16 : a->rm, 2), lane, index);
    Vector x = a64_get_vector(a, a->rn, a64_parts(a)), y = vector_splat(ir, element, x.count);
    if (opcode % 4 == 1) {
        if (lane < 4 || is_unsigned(a) || opcode > 9) return false;
        return finish(a, lane,
                      opcode == 9 ? vector_binary(ir, IR_FMUL, lane, x, y)
                                  : fused(a, lane, x, y, opcode == 5));
    }
    bool is_long = opcode % 4 == 2;
    if (opcode % 2 || opcode > 10 || lane == 8 || (!is_long && is_unsigned(a) != (opcode < 8))) {
        return false;
    }
    if (is_long) {
        x = a64_get_long(a, a->rn, lane, !is_unsigned(a));
        lane *= 2;
        y = vector_splat(ir, ir_resize(ir, element, lane, !is_unsigned(a)), 2);
    }
    Vector product = vector_binary(ir, IR_MUL, lane, x, y);
    return finish(a, lane,
                  opcode >= 8 ? product
                              : accumulated(a, opcode & 4 ? IR_SUB : IR_ADD, lane, product));
}

bool a64_lift_vector(A64Lifter *a) {
    if (a64_matches(a, 0x0f200400, 0x0e200400)) return lift_same(a);
    if (a64_matches(a, 0x0f200c00, 0x0e200000)) return lift_different(a);
    return a64_matches(a, 0x0f000400, 0x0f000000) && lift_by_element(a);
}
