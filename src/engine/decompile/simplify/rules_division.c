/* Division. Compilers divide by a constant by multiplying with its reciprocal (Granlund and
 * Montgomery, 1994). The many shapes of that all compute floor(x * multiplier / 2^shift), so the
 * rule reads off those three, and then proves that they divide every possible x exactly. */
#include "engine/decompile/simplify/rules.h"

typedef __int128 Wide;

typedef struct {
    Value *x; /* NULL if the value has no such form. */
    Wide multiplier;
    unsigned shift;
} Scaled;

static Scaled as_scaled(Value *value, bool is_signed, unsigned depth);

static Scaled as_product(Value *value, bool is_signed) {
    Value *x = value->in[0], *by = value->in[1];
    unsigned bits = 8 * value->size;
    Wide multiplier = is_signed ? (Wide)ssa_signed(by) : (Wide)by->immediate;
    if (value->op != IR_MUL) return (Scaled){x, multiplier, bits};
    if (is_signed && x->op != IR_SEXT) return (Scaled){0};
    unsigned x_bits = is_signed ? 8u * x->in[0]->size : rules_bit_count(x->possible);
    uint64_t magnitude = (uint64_t)(multiplier < 0 ? -multiplier : multiplier);
    bool overflows = x_bits + rules_bit_count(magnitude) > bits;
    return (Scaled){overflows ? NULL : is_signed ? x->in[0] : x, multiplier};
}

static bool is_same_number(const Value *x, const Value *other) {
    return x == other || (x->op == IR_ZEXT && x->in[0] == other);
}

/* A multiplier that needs one bit more than a register: t + x, or t + (x - t) / 2. */
static Scaled as_corrected(Value *t, Value *other, bool is_signed, unsigned depth) {
    Scaled scaled = as_scaled(t, is_signed, depth);
    if (!scaled.x || scaled.shift != 8u * t->size) return (Scaled){0};
    if (is_signed) {
        if (scaled.x != other || scaled.multiplier >= 0) return (Scaled){0};
    } else {
        if (!ssa_is(other, IR_SHR) || !ssa_is_number(other->in[1], 1)) return (Scaled){0};
        Value *difference = other->in[0];
        if (!ssa_is(difference, IR_SUB) || difference->in[1] != t) return (Scaled){0};
        if (!is_same_number(scaled.x, difference->in[0])) return (Scaled){0};
    }
    scaled.multiplier += (Wide)1 << scaled.shift;
    scaled.shift += !is_signed;
    return scaled;
}

static Scaled as_scaled(Value *value, bool is_signed, unsigned depth) {
    Scaled scaled = {0};
    if (!depth-- || value->lane) return scaled;
    if (ssa_is_by_const(value, IR_MUL) ||
        ssa_is_by_const(value, is_signed ? IR_SMUL_HIGH : IR_UMUL_HIGH)) {
        return as_product(value, is_signed);
    }
    if (ssa_is_by_const(value, is_signed ? IR_SAR : IR_SHR) && value->in[1]->immediate < 64) {
        scaled = as_scaled(value->in[0], is_signed, depth);
        scaled.shift += (unsigned)value->in[1]->immediate;
    } else if (value->op == IR_EXTRACT) {
        /* Cutting keeps the number if the product was shifted by the width of what is cut off. */
        scaled = as_scaled(value->in[0], is_signed, depth);
        scaled.shift += 8 * (unsigned)value->immediate;
        bool fits = is_signed
                        ? scaled.shift >= 8u * (value->in[0]->size - value->size)
                        : value->in[0]->possible >> 8 * value->immediate <= ir_mask(value->size);
        if (!fits || (is_signed && scaled.x && scaled.x->size > value->size)) scaled.x = NULL;
    } else if (value->op == IR_ZEXT && !is_signed) {
        scaled = as_scaled(value->in[0], false, depth);
    } else if (value->op == IR_ADD) {
        scaled = as_corrected(value->in[0], value->in[1], is_signed, depth);
        if (!scaled.x) scaled = as_corrected(value->in[1], value->in[0], is_signed, depth);
    }
    return scaled;
}

/* The divisor, if the error of the reciprocal stays below one step for every x up to `largest`. */
static uint64_t exact_divisor(Scaled scaled, uint64_t largest) {
    if (!scaled.x || scaled.multiplier <= 1 || scaled.shift > 125 || !largest) return 0;
    Wide one = (Wide)1 << scaled.shift, divisor = (one + scaled.multiplier - 1) / scaled.multiplier;
    Wide error = scaled.multiplier * divisor - one;
    return divisor >= 3 && divisor <= largest && error && error <= (one - 1) / largest
               ? (uint64_t)divisor
               : 0;
}

static Value *unsigned_quotient(Ssa *ssa, Value *value) {
    Scaled scaled = as_scaled(value, false, 6);
    uint64_t divisor = scaled.x ? exact_divisor(scaled, scaled.x->possible) : 0;
    if (!divisor) return NULL;
    return ssa_resize(ssa, ssa_with_const(ssa, IR_UDIV, scaled.x, divisor), value->size, false);
}

/* Whether the value is 1 if x is negative and else 0, read off x or off a product of it. */
static bool is_sign_bit_of(Value *value, const Value *x) {
    if (value->op == IR_EXTRACT && !value->immediate) value = value->in[0];
    if (!ssa_is(value, IR_SHR) || !ssa_is_number(value->in[1], 8 * value->size - 1)) return false;
    Scaled scaled = as_scaled(value->in[0], true, 6);
    return value->in[0] == x || (scaled.x == x && scaled.multiplier > 0);
}

/* The floor, plus one if x is negative. */
static Value *signed_quotient(Ssa *ssa, IrOp op, Value *floor, Value *correction) {
    Scaled scaled = as_scaled(floor, true, 6);
    if (!scaled.x || scaled.x->size != floor->size) return NULL;
    if (!(op == IR_SUB ? rules_is_sign_of(correction, scaled.x)
                       : is_sign_bit_of(correction, scaled.x))) {
        return NULL;
    }
    /* For the most negative x the error may reach a whole step, which rounding up then absorbs. */
    uint64_t divisor = exact_divisor(scaled, ir_sign_bit(floor->size) - 1);
    Wide one = (Wide)1 << scaled.shift % 126;
    if (!divisor || scaled.multiplier * divisor - one > one >> (8 * floor->size - 1)) return NULL;
    return ssa_with_const(ssa, IR_SDIV, scaled.x, divisor);
}

/* Whether the value is 2^k - 1 if x is negative, and else 0. */
static bool is_bias_of(const Value *value, const Value *x, unsigned k) {
    if (!ssa_is(value, IR_SHR) || !ssa_is_number(value->in[1], 8 * x->size - k)) return false;
    return rules_is_sign_of(value->in[0], x) || (k == 1 && value->in[0] == x);
}

/* The x of "x, plus 2^k - 1 if it is negative", or NULL. */
static Value *unbiased(Value *value, unsigned k) {
    Value **in = value->in;
    if (k == 0 || k > 8u * value->size - 2) return NULL;
    if (ssa_is(value, IR_ADD)) {
        return is_bias_of(in[1], in[0], k) ? in[0] : is_bias_of(in[0], in[1], k) ? in[1] : NULL;
    }
    if (value->op != IR_SELECT) return NULL;
    const Value *test = in[0];
    bool if_negative = ssa_is(test, IR_SLT) && ssa_is_number(test->in[1], 0);
    if (!if_negative && !(ssa_is(test, IR_SLE) && ssa_is_number(test->in[0], 0))) return NULL;
    Value *x = test->in[!if_negative], *sum = in[2 - if_negative];
    bool is_biased =
        ssa_is(sum, IR_ADD) && sum->in[0] == x && ssa_is_number(sum->in[1], ((uint64_t)1 << k) - 1);
    return is_biased && in[1 + if_negative] == x ? x : NULL;
}

static Value *remainder_by_mask(Ssa *ssa, Value *a, Value *b) {
    /* ((x + bias) & mask) - bias */
    if (ssa_is_by_const(a, IR_AND) && rules_is_power_of_two(a->in[1]->immediate + 1)) {
        unsigned k = rules_bit_count(a->in[1]->immediate);
        Value *x = unbiased(a->in[0], k);
        if (x && is_bias_of(b, x, k)) return ssa_with_const(ssa, IR_SREM, x, (uint64_t)1 << k);
    }
    /* x - ((x + bias) & ~mask) */
    if (!ssa_is_by_const(b, IR_AND)) return NULL;
    uint64_t divisor = -b->in[1]->immediate & ir_mask(b->size);
    if (!rules_is_power_of_two(divisor)) return NULL;
    bool matches = unbiased(b->in[0], (unsigned)__builtin_ctzll(divisor)) == a;
    return matches ? ssa_with_const(ssa, IR_SREM, a, divisor) : NULL;
}

/* x - x / d * d. `sign` is 1 if the product is subtracted, and -1 if its negative is added. */
static Value *remainder_by_product(Ssa *ssa, Value *x, Value *product, uint64_t sign) {
    /* Bytes are often multiplied in whole registers. */
    if (product->op == IR_EXTRACT && !product->immediate && x->size < 4 &&
        product->in[0]->size == 4) {
        Value *wide = remainder_by_product(ssa, ssa_resize(ssa, x, 4, false), product->in[0], sign);
        return wide ? ssa_extract(ssa, wide, 0, x->size) : NULL;
    }
    Multiple multiple = rules_multiple(product);
    for (unsigned side = 0; side < 2; side++) {
        bool is_variable = multiple.x == product && ssa_is(product, IR_MUL) && sign == 1;
        Value *quotient = is_variable ? product->in[side] : multiple.x;
        if (quotient->op == IR_ZEXT && x->op == IR_ZEXT) {
            quotient = quotient->in[0];
            x = x->in[0];
        }
        if (!(ssa_is(quotient, IR_UDIV) || ssa_is(quotient, IR_SDIV)) || quotient->in[0] != x)
            continue;
        Value *divisor = quotient->in[1];
        if (x->size != product->size && quotient->op == IR_SDIV) return NULL;
        uint64_t factor = sign * multiple.factor & ir_mask(product->size);
        if (is_variable ? product->in[!side] == divisor
                        : ssa_is_const(divisor) && divisor->immediate == factor) {
            Value *left = ssa_binary(ssa, quotient->op == IR_UDIV ? IR_UREM : IR_SREM, x, divisor);
            return ssa_resize(ssa, left, product->size, false);
        }
    }
    return NULL;
}

static Value *plain_division(Ssa *ssa, const Value *value) {
    Value *a = value->in[0], *b = value->in[1];
    bool is_signed = value->op == IR_SDIV || value->op == IR_SREM;
    /* (x >> k) / d = x / (d << k) */
    if (value->op == IR_UDIV && ssa_is_const(b) && ssa_is_by_const(a, IR_SHR) &&
        rules_bit_count(b->immediate) + a->in[1]->immediate <= 8 * (uint64_t)a->size) {
        return ssa_with_const(ssa, IR_UDIV, a->in[0], b->immediate << a->in[1]->immediate % 64);
    }
    Value *narrow_a = is_signed || a->size < 8 ? NULL : rules_unextended(ssa, a, 4, IR_ZEXT);
    Value *narrow_b = narrow_a ? rules_unextended(ssa, b, 4, IR_ZEXT) : NULL;
    return narrow_b ? ssa_resize(ssa, ssa_binary(ssa, value->op, narrow_a, narrow_b), 8, false)
                    : NULL;
}

/* The upper half is only the extension of the lower. */
static Value *wide_division(Ssa *ssa, const Value *value) {
    Value *high = value->in[0], *low = value->in[1];
    bool is_signed = value->op == IR_SDIV_WIDE || value->op == IR_SREM_WIDE;
    bool is_positive = !(low->possible & ir_sign_bit(low->size));
    Value *sign = is_signed && !is_positive ? ssa_with_const(ssa, IR_SAR, low, 8 * low->size - 1)
                                            : ssa_const(ssa, low->size, 0);
    bool is_extension = high == sign || (is_signed && rules_is_sign_of(high, low));
    if (!is_extension) return NULL;
    return ssa_binary(ssa, value->op - IR_UDIV_WIDE + IR_UDIV, low, value->in[2]);
}

/* v & ~(2^k - 1), where v >> k is a quotient: that quotient, shifted back. */
static Value *doubled_quotient(Ssa *ssa, const Value *value) {
    uint64_t step =
        ssa_is_const(value->in[1]) ? -value->in[1]->immediate & ir_mask(value->size) : 0;
    if (!rules_is_power_of_two(step) || value->in[0]->op != IR_UMUL_HIGH) return NULL;
    Scaled scaled = as_scaled(value->in[0], false, 6);
    scaled.shift += (unsigned)__builtin_ctzll(step);
    uint64_t divisor = scaled.x ? exact_divisor(scaled, scaled.x->possible) : 0;
    if (!divisor) return NULL;
    return ssa_with_const(ssa, IR_MUL, ssa_with_const(ssa, IR_UDIV, scaled.x, divisor), step);
}

/* Modulo 2^64. Each step doubles the bits that are right. */
static uint64_t inverse_of(uint64_t odd) {
    uint64_t inverse = odd;
    for (unsigned step = 0; step < 5; step++) inverse *= 2 - odd * inverse;
    return inverse;
}

/* x % (d << k) == 0 is tested as ror(x * inverse(d) + bias, k) <= limit, with a bias if x is signed
 * (Warren, Hacker's Delight, 10-17). */
Value *rules_divisibility(Ssa *ssa, const Value *test) {
    bool is_negated = ssa_is_const(test->in[0]);
    Value *value = test->in[is_negated], *bound = test->in[!is_negated];
    if ((test->op != IR_ULT && test->op != IR_ULE) || !ssa_is_const(bound)) return NULL;
    uint64_t limit = bound->immediate - ((test->op == IR_ULT) != is_negated), bias = 0;
    uint64_t mask = ir_mask(value->size), bits = 8 * (uint64_t)value->size, k = 0;
    if (ssa_is_by_const(value, IR_ROR) || ssa_is_by_const(value, IR_ROL)) {
        k = (value->op == IR_ROR ? value->in[1]->immediate : -value->in[1]->immediate) % bits;
        value = value->in[0];
    }
    if (ssa_is_by_const(value, IR_ADD)) {
        bias = value->in[1]->immediate;
        value = value->in[0];
    }
    if (!ssa_is_by_const(value, IR_MUL) || !(value->in[1]->immediate & 1)) return NULL;
    uint64_t odd = inverse_of(value->in[1]->immediate) & mask;
    if (odd == 1 || odd > mask >> 1 >> k) return NULL;
    bool fits = bias ? bias == (mask >> 1) / odd >> k << k && limit == 2 * bias >> k
                     : limit == mask / (odd << k);
    if (!fits) return NULL;
    Value *rest = ssa_with_const(ssa, bias ? IR_SREM : IR_UREM, value->in[0], odd << k);
    return ssa_with_const(ssa, is_negated ? IR_NE : IR_EQ, rest, 0);
}

Value *rules_division(Ssa *ssa, Value *value) {
    Value *a = value->in[0], *b = value->in[1], *found;
    switch ((IrOp)value->op) {
    case IR_SHR:
    case IR_EXTRACT:
    case IR_UMUL_HIGH: return unsigned_quotient(ssa, value);
    case IR_AND: return doubled_quotient(ssa, value);
    case IR_SAR: {
        Value *x =
            ssa_is_const(b) && b->immediate < 64 ? unbiased(a, (unsigned)b->immediate) : NULL;
        return x ? ssa_with_const(ssa, IR_SDIV, x, (uint64_t)1 << b->immediate) : NULL;
    }
    case IR_SUB:
        if ((found = signed_quotient(ssa, IR_SUB, a, b))) return found;
        if ((found = remainder_by_mask(ssa, a, b))) return found;
        return remainder_by_product(ssa, a, b, 1);
    case IR_ADD:
        if (ssa_is_const(b)) return NULL;
        if ((found = signed_quotient(ssa, IR_ADD, a, b))) return found;
        if ((found = signed_quotient(ssa, IR_ADD, b, a))) return found;
        if ((found = remainder_by_product(ssa, a, b, UINT64_MAX))) return found;
        return remainder_by_product(ssa, b, a, UINT64_MAX);
    case IR_UDIV:
    case IR_UREM: return plain_division(ssa, value);
    case IR_UDIV_WIDE:
    case IR_SDIV_WIDE:
    case IR_UREM_WIDE:
    case IR_SREM_WIDE: return wide_division(ssa, value);
    default: return NULL;
    }
}
