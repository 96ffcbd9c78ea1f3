/* Values of 4 bytes are computed as doubles and then rounded. For + - * / and square roots that
 * gives the same result as rounding once; the operations for which it would not are done apart. */
#include "engine/ir/evaluate_float.h"

#include <math.h>
#include <string.h>

enum { EXTENDED_BIAS = 16383, EXTENDED_INFINITE = 0x7fff, EXTENDED_SIGN = 0x8000 };

double ir_float_value(uint64_t bits, unsigned size) {
    float single;
    double value;
    memcpy(&single, &bits, sizeof single);
    memcpy(&value, &bits, sizeof value);
    return size == 4 ? single : value;
}

uint64_t ir_float_bits(double value, unsigned size) {
    uint64_t bits = 0;
    float single = (float)value;
    memcpy(&bits, size == 4 ? (void *)&single : (void *)&value, size == 4 ? 4 : 8);
    return bits;
}

static double round_as(double value, IrRounding rounding) {
    switch (rounding) {
    case IR_ROUND_DOWN: return floor(value);
    case IR_ROUND_UP: return ceil(value);
    case IR_ROUND_TO_ZERO: return trunc(value);
    case IR_ROUND_AWAY: return round(value);
    default: return nearbyint(value);
    }
}

static uint64_t to_signed(double value, unsigned size, bool has_indefinite) {
    double limit = ldexp(1, 8 * (int)size - 1);
    value = trunc(value);
    if (value >= -limit && value < limit) return (uint64_t)(int64_t)value;
    if (has_indefinite || value < 0) return ir_sign_bit(size);
    return isnan(value) ? 0 : ir_sign_bit(size) - 1;
}

static uint64_t to_unsigned(double value, unsigned size) {
    if (value >= ldexp(1, 8 * (int)size)) return UINT64_MAX;
    return value >= 1 ? (uint64_t)value : 0;
}

static double from_extended(uint64_t significand, unsigned sign_and_exponent) {
    int exponent = (int)(sign_and_exponent & EXTENDED_INFINITE);
    double magnitude = exponent != EXTENDED_INFINITE
                           ? ldexp((double)significand, exponent - EXTENDED_BIAS - 63)
                       : significand << 1 ? NAN
                                          : INFINITY;
    return sign_and_exponent & EXTENDED_SIGN ? -magnitude : magnitude;
}

static uint64_t extended_significand(double value) {
    if (!isfinite(value)) return (uint64_t)(isnan(value) ? 3 : 2) << 62;
    int exponent;
    return (uint64_t)ldexp(frexp(fabs(value), &exponent), 64);
}

static uint64_t extended_exponent(double value) {
    unsigned sign = signbit(value) ? EXTENDED_SIGN : 0;
    if (!isfinite(value)) return sign | EXTENDED_INFINITE;
    return value == 0 ? sign : sign | (unsigned)(ilogb(value) + EXTENDED_BIAS);
}

uint64_t ir_evaluate_float(const IrNode *node, const IrOperand operands[3]) {
    unsigned from = operands[0].size, size = node->size;
    uint64_t bits = operands[0].value;
    double a = ir_float_value(bits, from), b = ir_float_value(operands[1].value, from);
    double c = ir_float_value(operands[2].value, from);

    switch ((IrOp)node->op) {
    case IR_FADD: return ir_float_bits(a + b, size);
    case IR_FSUB: return ir_float_bits(a - b, size);
    case IR_FMUL: return ir_float_bits(a * b, size);
    case IR_FDIV: return ir_float_bits(a / b, size);
    case IR_FMA:
        return ir_float_bits(size == 4 ? fmaf((float)a, (float)b, (float)c) : fma(a, b, c), size);
    case IR_FNEG: return bits ^ ir_sign_bit(size);
    case IR_FABS: return bits & ~ir_sign_bit(size);
    case IR_FSQRT: return ir_float_bits(sqrt(a), size);
    /* C leaves open which of two zeros fmin gives; -0 counts as the smaller here. */
    case IR_FMIN: return a == b ? bits | operands[1].value : ir_float_bits(fmin(a, b), size);
    case IR_FMAX: return a == b ? bits & operands[1].value : ir_float_bits(fmax(a, b), size);
    case IR_FROUND: return ir_float_bits(round_as(a, (IrRounding)node->immediate), size);
    case IR_FEQ: return a == b;
    case IR_FLT: return a < b;
    case IR_FLE: return a <= b;
    case IR_FUNORDERED: return isunordered(a, b);
    case IR_FRESIZE: return ir_float_bits(a, size);
    case IR_SINT_TO_FLOAT: {
        int64_t number = ir_signed(bits, from);
        return ir_float_bits(size == 4 ? (float)number : (double)number, size);
    }
    case IR_UINT_TO_FLOAT: return ir_float_bits(size == 4 ? (float)bits : (double)bits, size);
    case IR_FLOAT_TO_SINT: return to_signed(a, size, node->immediate);
    case IR_FLOAT_TO_UINT: return to_unsigned(a, size);
    case IR_FROM_EXTENDED:
        return ir_float_bits(from_extended(bits, (unsigned)operands[1].value), size);
    case IR_EXTENDED_SIGNIFICAND: return extended_significand(a);
    case IR_EXTENDED_EXPONENT: return extended_exponent(a);
    default: return 0;
    }
}
