/* AArch64 registers and flags. */
#include "engine/arch/aarch64/lift.h"

IrValue a64_get_sp(A64Lifter *a, unsigned reg, unsigned size) {
    return ir_extract(a->ir, ir_get(a->ir, reg, 8), 0, size);
}

IrValue a64_get(A64Lifter *a, unsigned reg, unsigned size) {
    return reg == A64_SP ? ir_const(a->ir, size, 0) : a64_get_sp(a, reg, size);
}

void a64_put_sp(A64Lifter *a, unsigned reg, IrValue value) {
    ir_put(a->ir, reg, ir_resize(a->ir, value, 8, false));
}

void a64_put(A64Lifter *a, unsigned reg, IrValue value) {
    if (reg != A64_SP) a64_put_sp(a, reg, value);
}

IrValue a64_get_extended(A64Lifter *a, unsigned reg, unsigned option, unsigned size,
                         unsigned shift) {
    IrValue value = ir_resize(a->ir, a64_get(a, reg, 1u << option % 4), size, option >= 4);
    return ir_with_const(a->ir, IR_SHL, value, shift);
}

Vector a64_get_vector(A64Lifter *a, unsigned reg, unsigned parts) {
    Vector vector = {.count = parts};
    for (unsigned i = 0; i < parts; i++) {
        vector.parts[i] = ir_get(a->ir, A64_VECTOR(reg % 32, i), 8);
    }
    return vector;
}

void a64_put_vector(A64Lifter *a, unsigned reg, Vector value) {
    ir_put(a->ir, A64_VECTOR(reg % 32, 0), value.parts[0]);
    ir_put(a->ir, A64_VECTOR(reg % 32, 1),
           value.count > 1 ? value.parts[1] : ir_const(a->ir, 8, 0));
}

IrValue a64_get_scalar(A64Lifter *a, unsigned reg, unsigned size) {
    return vector_lane(a->ir, a64_get_vector(a, reg, 1), size, 0);
}

void a64_put_scalar(A64Lifter *a, unsigned reg, IrValue value) {
    a64_put_vector(a, reg, vector_of_lanes(a->ir, &value, 1));
}

void a64_put_lanes(A64Lifter *a, unsigned lane, Vector value) {
    if (a64_is_scalar(a)) {
        a64_put_scalar(a, a->rd, vector_lane(a->ir, value, lane, 0));
    } else {
        a64_put_vector(a, a->rd, value);
    }
}

Vector a64_get_long(A64Lifter *a, unsigned reg, unsigned lane, bool is_signed) {
    Vector half = vector_slice(a64_get_vector(a, reg, 2), a64_parts(a) - 1, 1);
    return vector_widen(a->ir, half, lane, 2 * lane, is_signed, 2);
}

void a64_put_narrow(A64Lifter *a, unsigned lane, Vector wide) {
    Vector half = vector_narrow(a->ir, lane, wide);
    if (a64_parts(a) == 2) half = vector_join(a64_get_vector(a, a->rd, 1), half);
    a64_put_lanes(a, lane / 2, half);
}

Vector a64_clamp_to_half(A64Lifter *a, unsigned lane, Vector wide, bool from_signed,
                         bool to_signed) {
    uint64_t sign = ir_sign_bit(lane / 2);
    if (from_signed) wide = vector_with_const(a->ir, IR_SMAX, lane, wide, to_signed ? -sign : 0);
    return vector_with_const(a->ir, from_signed ? IR_SMIN : IR_UMIN, lane, wide,
                             (to_signed ? sign : 2 * sign) - 1);
}

void a64_put_flags_if(A64Lifter *a, Nzcv flags) {
    IrInstruction *ir = a->ir;
    IrValue holds = a64_condition(a, a64_field(a, 12, 4)), fails = ir_not(ir, holds), given[4];
    for (unsigned i = 0; i < 4; i++) given[i] = ir_const(ir, 1, a64_bit(a, 3 - i));
    Nzcv otherwise = nzcv_of(a->ir, given[0], given[1], given[2], given[3]);
    for (unsigned i = 0; i < NZCV_COUNT; i++) {
        flags.values[i] = ir->nodes[otherwise.values[i]].immediate
                              ? ir_binary(ir, IR_BOOL_OR, fails, flags.values[i])
                              : ir_binary(ir, IR_BOOL_AND, holds, flags.values[i]);
    }
    a64_put_flags(a, flags);
}
