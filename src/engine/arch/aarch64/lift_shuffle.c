/* NEON instructions that move lanes or make constants. */
#include "engine/arch/aarch64/lift.h"

/* dup, ins, smov and umov. The lowest set bit of imm5 gives the lane's size. */
static bool lift_copy(A64Lifter *a) {
    IrInstruction *ir = a->ir;
    unsigned imm5 = a->rm, imm4 = a64_field(a, 11, 4), lane = imm5 & -imm5;
    if (!lane || lane > 8) return false;
    unsigned index = imm5 / lane / 2;
    bool copies_lane = a64_bit(a, 29), from_general = !copies_lane && (imm4 == 1 || imm4 == 3);
    IrValue value = from_general ? a64_get(a, a->rn, lane)
                                 : vector_lane(ir, a64_get_vector(a, a->rn, 2), lane,
                                               copies_lane ? imm4 / lane : index);
    if (copies_lane || imm4 == 3) {
        a64_put_vector(a, a->rd, vector_with_lane(ir, a64_get_vector(a, a->rd, 2), index, value));
    } else if (imm4 <= 1 && a64_is_scalar(a)) {
        a64_put_scalar(a, a->rd, value);
    } else if (imm4 <= 1) {
        a64_put_vector(a, a->rd, vector_splat(ir, value, a64_parts(a)));
    } else if (imm4 == 5 || imm4 == 7) {
        a64_put(a, a->rd, ir_resize(ir, value, 4 * a64_parts(a), imm4 == 5));
    } else {
        return false;
    }
    return true;
}

static uint64_t expand_immediate(unsigned imm8, unsigned cmode, bool op) {
    const uint64_t each_word = 0x100000001, each_half = 0x1000100010001;
    uint64_t value = imm8, mask = 0;
    if (cmode < 8) return (value << 8 * (cmode / 2)) * each_word;
    if (cmode < 12) return (value << 8 * (cmode / 2 % 2)) * each_half;
    if (cmode < 14) return (((value + 1) << 8 * (cmode - 11)) - 1) * each_word;
    if (cmode == 15)
        return op ? nzcv_float_immediate(imm8, 8) : nzcv_float_immediate(imm8, 4) * each_word;
    if (!op) return value * 0x0101010101010101;
    for (unsigned i = 0; i < 8; i++) mask |= (value >> i & 1) * 0xff << 8 * i;
    return mask;
}

/* movi, mvni, fmov, orr and bic. */
static void lift_immediate(A64Lifter *a) {
    unsigned cmode = a64_field(a, 12, 4), parts = a64_parts(a);
    bool op = a64_bit(a, 29);
    uint64_t value = expand_immediate(a64_field(a, 16, 3) << 5 | a->rn, cmode, op);
    if (op && cmode < 14) value = ~value;
    Vector result = vector_constant(a->ir, 8, value, parts);
    if (cmode < 12 && cmode % 2) {
        result =
            vector_binary(a->ir, op ? IR_AND : IR_OR, 8, a64_get_vector(a, a->rd, parts), result);
    }
    a64_put_vector(a, a->rd, result);
}

/* uzp, trn and zip. */
static bool lift_permute(A64Lifter *a, Vector x, Vector y) {
    IrInstruction *ir = a->ir;
    unsigned lane = 1u << a64_field(a, 22, 2), kind = a64_field(a, 12, 2), second = a64_bit(a, 14);
    unsigned count = vector_lane_count(x, lane);
    if (!kind || count < 2) return false;
    uint8_t picks[VECTOR_MAX_LANES];
    for (unsigned i = 0; i < count; i++) picks[i] = i % 2 * count + (i & ~1u) + second;
    a64_put_vector(a, a->rd,
                   kind == 1   ? vector_stride(ir, lane, x, y, second, 2)
                   : kind == 2 ? vector_permute(ir, lane, x, y, picks, x.count)
                               : vector_interleave(ir, lane, x, y, second));
    return true;
}

/* tbl and tbx. An index outside one register of the table gives zero, so the parts are ORed. */
static void lift_table(A64Lifter *a, Vector indices) {
    IrInstruction *ir = a->ir;
    unsigned length = a64_field(a, 13, 2) + 1;
    Vector result = vector_look_up(ir, a64_get_vector(a, a->rn, 2), indices);
    for (unsigned i = 1; i < length; i++) {
        Vector within = vector_with_const(ir, IR_SUB, 1, indices, 16 * i);
        Vector found = vector_look_up(ir, a64_get_vector(a, a->rn + i, 2), within);
        result = vector_binary(ir, IR_OR, 8, result, found);
    }
    if (a64_bit(a, 12)) {
        Vector is_inside = vector_with_const(ir, IR_ULT, 1, indices, 16 * length);
        result = vector_blend(ir, is_inside, result, a64_get_vector(a, a->rd, indices.count));
    }
    a64_put_vector(a, a->rd, result);
}

bool a64_lift_shuffle(A64Lifter *a) {
    if (a64_matches(a, 0x0fe08400, 0x0e000400)) return lift_copy(a);
    if (a64_matches(a, 0x1ff80c00, 0x0f000400)) {
        lift_immediate(a);
        return true;
    }
    if (!a64_matches(a, 0x1f208400, 0x0e000000)) return false;
    Vector x = a64_get_vector(a, a->rn, a64_parts(a)), y = a64_get_vector(a, a->rm, a64_parts(a));
    if (a64_bit(a, 29)) {
        unsigned offset = a64_field(a, 11, 4), lane = offset % 8 == 0 ? 8 : offset % 4 == 0 ? 4 : 1;
        a64_put_vector(a, a->rd, vector_stride(a->ir, lane, x, y, offset / lane, 1));
    } else if (a64_bit(a, 11)) {
        return lift_permute(a, x, y);
    } else {
        lift_table(a, y);
    }
    return true;
}
