/* SSE and AVX arithmetic on integer lanes, and bitwise operations. */
#include "engine/arch/x86/lift.h"

typedef enum {
    PLAIN = 1,
    SWAPPED,
    AND_NOT,
    SATURATE_SIGNED,
    SATURATE_UNSIGNED,
    AVERAGE,
    SHIFT,
    HORIZONTAL,
    WIDE_UNSIGNED, /* The lower half of each lane, extended. */
    WIDE_SIGNED,
    MULTIPLY_ADD,
    SUM_DIFFERENCES,
} Shape;

typedef struct {
    uint8_t shape, op, lane;
} Operation;

#define BOTH(name, ...) [MNEMONIC(name)] = {__VA_ARGS__}, [MNEMONIC(V##name)] = {__VA_ARGS__}

static const Operation operations[ZYDIS_MNEMONIC_MAX_VALUE + 1] = {
    BOTH(PAND, PLAIN, IR_AND, 8),
    BOTH(ANDPS, PLAIN, IR_AND, 8),
    BOTH(ANDPD, PLAIN, IR_AND, 8),
    BOTH(POR, PLAIN, IR_OR, 8),
    BOTH(ORPS, PLAIN, IR_OR, 8),
    BOTH(ORPD, PLAIN, IR_OR, 8),
    BOTH(PXOR, PLAIN, IR_XOR, 8),
    BOTH(XORPS, PLAIN, IR_XOR, 8),
    BOTH(XORPD, PLAIN, IR_XOR, 8),
    BOTH(PANDN, AND_NOT, IR_AND, 8),
    BOTH(ANDNPS, AND_NOT, IR_AND, 8),
    BOTH(ANDNPD, AND_NOT, IR_AND, 8),
    BOTH(PADDB, PLAIN, IR_ADD, 1),
    BOTH(PADDW, PLAIN, IR_ADD, 2),
    BOTH(PADDD, PLAIN, IR_ADD, 4),
    BOTH(PADDQ, PLAIN, IR_ADD, 8),
    BOTH(PSUBB, PLAIN, IR_SUB, 1),
    BOTH(PSUBW, PLAIN, IR_SUB, 2),
    BOTH(PSUBD, PLAIN, IR_SUB, 4),
    BOTH(PSUBQ, PLAIN, IR_SUB, 8),
    BOTH(PADDSB, SATURATE_SIGNED, IR_ADD, 1),
    BOTH(PADDSW, SATURATE_SIGNED, IR_ADD, 2),
    BOTH(PSUBSB, SATURATE_SIGNED, IR_SUB, 1),
    BOTH(PSUBSW, SATURATE_SIGNED, IR_SUB, 2),
    BOTH(PADDUSB, SATURATE_UNSIGNED, IR_ADD, 1),
    BOTH(PADDUSW, SATURATE_UNSIGNED, IR_ADD, 2),
    BOTH(PSUBUSB, SATURATE_UNSIGNED, IR_SUB, 1),
    BOTH(PSUBUSW, SATURATE_UNSIGNED, IR_SUB, 2),
    BOTH(PAVGB, AVERAGE, 0, 1),
    BOTH(PAVGW, AVERAGE, 0, 2),
    BOTH(PMULLW, PLAIN, IR_MUL, 2),
    BOTH(PMULLD, PLAIN, IR_MUL, 4),
    BOTH(PMULHW, PLAIN, IR_SMUL_HIGH, 2),
    BOTH(PMULHUW, PLAIN, IR_UMUL_HIGH, 2),
    BOTH(PMULUDQ, WIDE_UNSIGNED, IR_MUL, 8),
    BOTH(PMULDQ, WIDE_SIGNED, IR_MUL, 8),
    BOTH(PMADDWD, MULTIPLY_ADD, 0, 4),
    BOTH(PSADBW, SUM_DIFFERENCES, 0, 1),
    BOTH(PMINUB, PLAIN, IR_UMIN, 1),
    BOTH(PMINUW, PLAIN, IR_UMIN, 2),
    BOTH(PMINUD, PLAIN, IR_UMIN, 4),
    BOTH(PMAXUB, PLAIN, IR_UMAX, 1),
    BOTH(PMAXUW, PLAIN, IR_UMAX, 2),
    BOTH(PMAXUD, PLAIN, IR_UMAX, 4),
    BOTH(PMINSB, PLAIN, IR_SMIN, 1),
    BOTH(PMINSW, PLAIN, IR_SMIN, 2),
    BOTH(PMINSD, PLAIN, IR_SMIN, 4),
    BOTH(PMAXSB, PLAIN, IR_SMAX, 1),
    BOTH(PMAXSW, PLAIN, IR_SMAX, 2),
    BOTH(PMAXSD, PLAIN, IR_SMAX, 4),
    BOTH(PCMPEQB, PLAIN, IR_EQ, 1),
    BOTH(PCMPEQW, PLAIN, IR_EQ, 2),
    BOTH(PCMPEQD, PLAIN, IR_EQ, 4),
    BOTH(PCMPEQQ, PLAIN, IR_EQ, 8),
    BOTH(PCMPGTB, SWAPPED, IR_SLT, 1),
    BOTH(PCMPGTW, SWAPPED, IR_SLT, 2),
    BOTH(PCMPGTD, SWAPPED, IR_SLT, 4),
    BOTH(PCMPGTQ, SWAPPED, IR_SLT, 8),
    BOTH(PSLLW, SHIFT, IR_SHL, 2),
    BOTH(PSLLD, SHIFT, IR_SHL, 4),
    BOTH(PSLLQ, SHIFT, IR_SHL, 8),
    BOTH(PSRLW, SHIFT, IR_SHR, 2),
    BOTH(PSRLD, SHIFT, IR_SHR, 4),
    BOTH(PSRLQ, SHIFT, IR_SHR, 8),
    BOTH(PSRAW, SHIFT, IR_SAR, 2),
    BOTH(PSRAD, SHIFT, IR_SAR, 4),
    [MNEMONIC(VPSLLVD)] = {PLAIN, IR_SHL, 4},
    [MNEMONIC(VPSLLVQ)] = {PLAIN, IR_SHL, 8},
    [MNEMONIC(VPSRLVD)] = {PLAIN, IR_SHR, 4},
    [MNEMONIC(VPSRLVQ)] = {PLAIN, IR_SHR, 8},
    [MNEMONIC(VPSRAVD)] = {PLAIN, IR_SAR, 4},
    BOTH(PHADDW, HORIZONTAL, IR_ADD, 2),
    BOTH(PHADDD, HORIZONTAL, IR_ADD, 4),
    BOTH(PHSUBW, HORIZONTAL, IR_SUB, 2),
    BOTH(PHSUBD, HORIZONTAL, IR_SUB, 4),
    BOTH(HADDPS, HORIZONTAL, IR_FADD, 4),
    BOTH(HADDPD, HORIZONTAL, IR_FADD, 8),
    BOTH(HSUBPS, HORIZONTAL, IR_FSUB, 4),
    BOTH(HSUBPD, HORIZONTAL, IR_FSUB, 8),
};

static Vector horizontal(IrInstruction *ir, Operation operation, Vector a, Vector b) {
    Vector result = {0};
    for (unsigned i = 0; i < a.count; i += 2) {
        Vector low = vector_slice(a, i, 2), high = vector_slice(b, i, 2);
        Vector even = vector_stride(ir, operation.lane, low, high, 0, 2);
        Vector odd = vector_stride(ir, operation.lane, low, high, 1, 2);
        result = vector_join(result, vector_binary(ir, operation.op, operation.lane, even, odd));
    }
    return result;
}

/* The product of one half of each lane of a and b, extended to the whole lane. */
static Vector multiply_halves(IrInstruction *ir, unsigned lane, unsigned half, bool is_signed,
                              Vector a, Vector b) {
    IrValue products[VECTOR_MAX_LANES];
    for (unsigned i = 0; i < vector_lane_count(a, lane); i++) {
        IrValue left = ir_resize(ir, vector_lane(ir, a, lane / 2, 2 * i + half), lane, is_signed);
        IrValue right = ir_resize(ir, vector_lane(ir, b, lane / 2, 2 * i + half), lane, is_signed);
        products[i] = ir_binary(ir, IR_MUL, left, right);
    }
    return vector_of_lanes(ir, products, vector_lane_count(a, lane));
}

static Vector sum_differences(IrInstruction *ir, Vector a, Vector b) {
    Vector larger = vector_binary(ir, IR_UMAX, 1, a, b);
    Vector distances = vector_binary(ir, IR_SUB, 1, larger, vector_binary(ir, IR_UMIN, 1, a, b));
    for (unsigned i = 0; i < a.count; i++) {
        Vector wide = vector_widen(ir, vector_slice(distances, i, 1), 1, 4, false, 4);
        a.parts[i] = ir_resize(ir, vector_reduce(ir, IR_ADD, 4, wide), 8, false);
    }
    return a;
}

static Vector apply(X86Lifter *x, Operation operation) {
    IrInstruction *ir = x->ir;
    unsigned first = x86_first_source(x), lane = operation.lane;
    Vector a = x86_read_vector(x, first);
    if (operation.shape == SHIFT) {
        IrValue count = x86_is_immediate(x, first + 1) ? ir_const(ir, 1, x86_last_immediate(x))
                                                       : x86_read_scalar(x, first + 1, 8);
        return vector_shift(ir, operation.op, lane, a, count);
    }
    /* These make zeros or ones, and do not depend on the register. */
    if (x86_are_same_register(x, first, first + 1) && operation.shape == PLAIN &&
        (operation.op == IR_XOR || operation.op == IR_SUB || operation.op == IR_EQ)) {
        return vector_constant(ir, 8, operation.op == IR_EQ ? UINT64_MAX : 0, a.count);
    }
    Vector b = x86_read_vector(x, first + 1);
    switch ((Shape)operation.shape) {
    case SWAPPED: return vector_binary(ir, operation.op, lane, b, a);
    case AND_NOT: return vector_binary(ir, IR_AND, 8, vector_unary(ir, IR_NOT, 8, a, 0), b);
    case SATURATE_SIGNED: return vector_saturating(ir, operation.op, lane, true, a, b);
    case SATURATE_UNSIGNED: return vector_saturating(ir, operation.op, lane, false, a, b);
    case AVERAGE: return vector_average(ir, lane, a, b);
    case HORIZONTAL: return horizontal(ir, operation, a, b);
    case WIDE_UNSIGNED: return multiply_halves(ir, lane, 0, false, a, b);
    case WIDE_SIGNED: return multiply_halves(ir, lane, 0, true, a, b);
    case MULTIPLY_ADD: {
        Vector even = multiply_halves(ir, lane, 0, true, a, b);
        return vector_binary(ir, IR_ADD, lane, even, multiply_halves(ir, lane, 1, true, a, b));
    }
    case SUM_DIFFERENCES: return sum_differences(ir, a, b);
    default: return vector_binary(ir, operation.op, lane, a, b);
    }
}

static void lift_sign_mask(X86Lifter *x, unsigned lane) {
    IrInstruction *ir = x->ir;
    Vector source = x86_read_vector(x, 1);
    IrValue mask = ir_const(ir, 4, 0);
    for (unsigned i = 0; i < vector_lane_count(source, lane == 1 ? 8 : lane); i++) {
        IrValue bits = lane == 1 ? ir_convert(ir, IR_SIGN_BITS, 1, source.parts[i], 0)
                                 : ir_with_const(ir, IR_SLT, vector_lane(ir, source, lane, i), 0);
        bits = ir_with_const(ir, IR_SHL, ir_resize(ir, bits, 4, false), lane == 1 ? 8 * i : i);
        mask = ir_binary(ir, IR_OR, mask, bits);
    }
    x86_write(x, 0, mask);
}

static IrValue have_no_common_bit(IrInstruction *ir, Vector a, Vector b) {
    IrValue common = vector_reduce(ir, IR_OR, 8, vector_binary(ir, IR_AND, 8, a, b));
    return ir_with_const(ir, IR_EQ, common, 0);
}

static void lift_absolute(X86Lifter *x, unsigned lane) {
    x86_write_vector(x, 0, vector_unary(x->ir, IR_ABS, lane, x86_read_vector(x, 1), 0));
}

bool x86_lift_vector(X86Lifter *x) {
    IrInstruction *ir = x->ir;
    switch (x->decoded.mnemonic) {
    case SSE(PABSB): lift_absolute(x, 1); break;
    case SSE(PABSW): lift_absolute(x, 2); break;
    case SSE(PABSD): lift_absolute(x, 4); break;
    case SSE(PMOVMSKB): lift_sign_mask(x, 1); break;
    case SSE(MOVMSKPS): lift_sign_mask(x, 4); break;
    case SSE(MOVMSKPD): lift_sign_mask(x, 8); break;
    case SSE(PTEST): {
        Vector a = x86_read_vector(x, 0), b = x86_read_vector(x, 1);
        IrValue zero = have_no_common_bit(ir, a, b);
        x86_set_carry_and_zero(x, have_no_common_bit(ir, vector_unary(ir, IR_NOT, 8, a, 0), b),
                               zero);
        break;
    }
    case MNEMONIC(VZEROUPPER):
    case MNEMONIC(VZEROALL):
        for (unsigned part = 0; part < 8 * x->word_size; part++) {
            if (part % 4 >= 2 || x->decoded.mnemonic == MNEMONIC(VZEROALL)) {
                ir_put(ir, X86_VECTORS + part, ir_const(ir, 8, 0));
            }
        }
        break;
    default:
        if (!operations[x->decoded.mnemonic].shape) return false;
        x86_write_vector(x, 0, apply(x, operations[x->decoded.mnemonic]));
    }
    return true;
}
