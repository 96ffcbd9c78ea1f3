/* 64-bit arithmetic on a 32-bit processor. Each rule recognises the upper half of a result, and
 * makes it the upper half of one wide operation. When that meets its lower half again in a pair,
 * the pair is the wide operation. */
#include "engine/decompile/simplify/rules.h"

static Value *wide(Ssa *ssa, Value *low, Value *high) {
    return ssa_insert(ssa, ssa_resize(ssa, low, 8, false), 4, high);
}

static Value *upper_half(Ssa *ssa, IrOp op, Value *a, Value *b) {
    return ssa_extract(ssa, ssa_binary(ssa, op, a, b), 4, 4);
}

/* The x < y that a carry or a borrow is, or NULL. */
static Value *as_carry(const Value *value) {
    bool is_carry = value->op == IR_ZEXT && ssa_is(value->in[0], IR_ULT);
    return is_carry && value->in[0]->in[0]->size == 4 ? value->in[0] : NULL;
}

/* high + carry, or high - borrow, where `high` may itself be the sum of the upper halves. */
static Value *with_carry(Ssa *ssa, IrOp op, Value *high, const Value *carry) {
    Value *low_a = carry->in[0], *low_b = carry->in[1];
    if (op == IR_ADD) { /* The carry is a + b < a. */
        const Value *sum = carry->in[0];
        low_a = carry->in[1];
        if (!ssa_is(sum, IR_ADD) || (sum->in[0] != low_a && sum->in[1] != low_a)) return NULL;
        low_b = sum->in[sum->in[0] == low_a];
    }
    Value *high_a = ssa_is(high, op) ? high->in[0] : high;
    Value *high_b = ssa_is(high, op) ? high->in[1] : ssa_const(ssa, 4, 0);
    /* `adc eax, 0` also counts carries. Only an upper half that has a partner shows a pair. */
    if (high_a == high && high->op != IR_EXTRACT) return NULL;
    Value *a = wide(ssa, low_a, high_a);
    return upper_half(ssa, op, a, wide(ssa, low_b, high_b));
}

/* shld: high << n | low >> (32 - n) */
static Value *double_shift(Ssa *ssa, const Value *up, const Value *down) {
    if (!ssa_is_by_const(up, IR_SHL) || !ssa_is_by_const(down, IR_SHR)) return NULL;
    uint64_t count = up->in[1]->immediate;
    if (count >= 32 || count + down->in[1]->immediate != 32) return NULL;
    Value *whole = wide(ssa, down->in[0], up->in[0]);
    return rules_is_pair(whole) ? NULL : upper_half(ssa, IR_SHL, whole, ssa_const(ssa, 8, count));
}

static Value *product(Ssa *ssa, const Value *high) {
    bool is_signed = high->op == IR_SMUL_HIGH;
    Value *a = ssa_resize(ssa, high->in[0], 8, is_signed);
    return ssa_binary(ssa, IR_MUL, a, ssa_resize(ssa, high->in[1], 8, is_signed));
}

/* Whether `low` is the lower half of a wide value, although it was computed on its own. */
static bool is_lower_half(Ssa *ssa, const Value *low, Value *whole) {
    if (whole->lane || whole->count != 2) return false;
    bool works_upwards = whole->op == IR_ADD || whole->op == IR_SUB || whole->op == IR_MUL ||
                         (whole->op >= IR_AND && whole->op <= IR_SHL);
    if (!works_upwards) return false;
    Value *a = ssa_extract(ssa, whole->in[0], 0, 4);
    Value *b = whole->op == IR_SHL ? whole->in[1] : ssa_extract(ssa, whole->in[1], 0, 4);
    return low == ssa_binary(ssa, whole->op, a, b);
}

static Value *pair(Ssa *ssa, Value *low, Value *high) {
    Value *whole = NULL;
    if (high->op == IR_EXTRACT && high->immediate == 4) whole = high->in[0];
    if (ssa_is(high, IR_UMUL_HIGH) || ssa_is(high, IR_SMUL_HIGH)) whole = product(ssa, high);
    if (whole) return is_lower_half(ssa, low, whole) ? whole : NULL;
    if (high->lane || high->op != low->op || high->op < IR_AND || high->op > IR_XOR) return NULL;
    Value *a = wide(ssa, low->in[0], high->in[0]);
    return rules_is_pair(a) ? NULL
                            : ssa_binary(ssa, high->op, a, wide(ssa, low->in[1], high->in[1]));
}

Value *rules_pairs(Ssa *ssa, Value *value) {
    Value *a = value->in[0], *b = value->in[1];
    if (value->size == 8)
        return rules_is_pair(value) ? pair(ssa, ssa_extract(ssa, a, 0, 4), b) : NULL;
    if (value->size != 4) return NULL;
    if (value->op == IR_OR) {
        Value *shifted = double_shift(ssa, a, b);
        return shifted ? shifted : double_shift(ssa, b, a);
    }
    const Value *carry = value->op == IR_ADD || value->op == IR_SUB ? as_carry(b) : NULL;
    return carry ? with_carry(ssa, value->op, a, carry) : NULL;
}
