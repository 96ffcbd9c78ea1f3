/* Bitwise operations, shifts and rotations. */
#include "engine/decompile/simplify/rules.h"

/* The c of "all ones if c, else zero", or NULL. */
static Value *mask_condition(const Value *value) {
    if (!ssa_is(value, IR_NEG)) return NULL;
    Value *one = value->in[0]->op == IR_ZEXT ? value->in[0]->in[0] : value->in[0];
    return ssa_is_bool(one) ? one : NULL;
}

/* The same operation on narrower operands, where that shows what they are. */
static Value *on_unextended(Ssa *ssa, IrOp op, Value *a, Value *b) {
    if (a->op != IR_ZEXT) return NULL;
    Value *narrow_a = a->in[0], *narrow_b = rules_unextended(ssa, b, narrow_a->size, IR_ZEXT);
    if (!narrow_b || !(narrow_a->size == 4 || (ssa_is_bool(narrow_a) && ssa_is_bool(narrow_b)))) {
        return NULL;
    }
    return ssa_resize(ssa, ssa_binary(ssa, op, narrow_a, narrow_b), a->size, false);
}

static Value *and_constant(Ssa *ssa, Value *a, uint64_t mask) {
    if (!(a->possible & ~mask)) return a;
    if (a->size == 8 && mask == UINT32_MAX)
        return ssa_resize(ssa, ssa_extract(ssa, a, 0, 4), 8, false);
    /* Aligning the stack: the frame is taken to start on a page, less the return address. */
    if (a->op == SSA_FRAME && rules_is_power_of_two(-mask & ir_mask(a->size))) {
        uint64_t pushed = ssa->convention->return_address_size;
        uint64_t aligned = (a->immediate - pushed) & (uint64_t)ir_signed(mask, a->size);
        return ssa_leaf(ssa, SSA_FRAME, a->size, aligned + pushed);
    }
    /* (x | y) & k = x & k, if y has no bit of k */
    for (unsigned side = 0; side < 2 && (ssa_is(a, IR_OR) || ssa_is(a, IR_XOR)); side++) {
        if (!(a->in[side]->possible & mask)) return ssa_with_const(ssa, IR_AND, a->in[!side], mask);
    }
    if (a->op == IR_INSERT) {
        uint64_t part = ir_mask(a->in[1]->size) << 8 * a->immediate;
        if (!(mask & part)) return ssa_with_const(ssa, IR_AND, a->in[0], mask);
        if (!a->immediate && !(mask & ~part)) {
            return ssa_with_const(ssa, IR_AND, ssa_resize(ssa, a->in[1], a->size, false), mask);
        }
    }
    /* A mask that hides the copies of the sign. */
    if (a->op == IR_SEXT && mask <= ir_mask(a->in[0]->size)) {
        return ssa_with_const(ssa, IR_AND, ssa_resize(ssa, a->in[0], a->size, false), mask);
    }
    return NULL;
}

/* A shift count without its extensions, and without a mask that a rotation makes redundant. */
static const Value *bare_count(const Value *count, unsigned bits) {
    for (unsigned depth = 0; depth < 6; depth++) {
        bool is_mask =
            ssa_is_by_const(count, IR_AND) && (~count->in[1]->immediate & (bits - 1)) == 0;
        if (!is_mask && count->op != IR_ZEXT && !(count->op == IR_EXTRACT && !count->immediate))
            break;
        count = count->in[0];
    }
    return count;
}

static bool is_negative_of(const Value *a, const Value *b, unsigned bits) {
    bool is_difference =
        ssa_is(a, IR_SUB) && ssa_is_const(a->in[0]) && a->in[0]->immediate % bits == 0;
    return (is_difference || ssa_is(a, IR_NEG)) && bare_count(a->in[a->count - 1], bits) == b;
}

/* x << n | x >> (width - n) */
static Value *rotation(Ssa *ssa, IrOp op, Value *a, Value *b) {
    Value *left = ssa_is(a, IR_SHL) ? a : b, *right = left == a ? b : a;
    if (!ssa_is(left, IR_SHL) || !ssa_is(right, IR_SHR) || left->in[0] != right->in[0]) return NULL;
    Value *x = left->in[0], *up = left->in[1], *down = right->in[1];
    unsigned bits = 8 * x->size;
    if (up->possible >= bits || down->possible >= bits) return NULL;
    if (ssa_is_const(up) && ssa_is_const(down)) {
        return up->immediate + down->immediate == bits ? ssa_binary(ssa, IR_ROL, x, up) : NULL;
    }
    if (op != IR_OR) return NULL;
    const Value *bare_up = bare_count(up, bits), *bare_down = bare_count(down, bits);
    if (is_negative_of(bare_down, bare_up, bits)) return ssa_binary(ssa, IR_ROL, x, up);
    return is_negative_of(bare_up, bare_down, bits) ? ssa_binary(ssa, IR_ROR, x, down) : NULL;
}

/* (c ? x : 0) | (c ? 0 : y) = c ? x : y */
static Value *blend(Ssa *ssa, Value *a, Value *b) {
    if (a->op != IR_SELECT || b->op != IR_SELECT) return NULL;
    bool is_same = a->in[0] == b->in[0];
    if (!is_same && ssa_not(ssa, a->in[0]) != b->in[0]) return NULL;
    Value *if_true = b->in[2 - is_same], *if_false = b->in[1 + is_same];
    if (ssa_is_number(a->in[2], 0) && ssa_is_number(if_true, 0)) {
        return ssa_select(ssa, a->in[0], a->in[1], if_false);
    }
    bool is_swapped = ssa_is_number(a->in[1], 0) && ssa_is_number(if_false, 0);
    return is_swapped ? ssa_select(ssa, a->in[0], if_true, a->in[2]) : NULL;
}

static Value *bitwise(Ssa *ssa, IrOp op, Value *a, Value *b) {
    if (a == b) return op == IR_XOR ? ssa_const(ssa, a->size, 0) : a;
    if (ssa_is_const(b)) {
        if (op != IR_AND && !b->immediate) return a;
        if (op == IR_OR && !(a->possible & ~b->immediate)) return b;
        if (op == IR_XOR && ssa_is_number(b, UINT64_MAX)) return ssa_unary(ssa, IR_NOT, a);
        if (ssa_is_by_const(a, op)) {
            return ssa_binary(ssa, op, a->in[0], ssa_binary(ssa, op, a->in[1], b));
        }
        Value *masked = op == IR_AND ? and_constant(ssa, a, b->immediate) : NULL;
        if (masked) return masked;
    }
    if (ssa_is_bool(a) && ssa_is_bool(b)) {
        return ssa_binary(ssa, op == IR_AND ? IR_BOOL_AND : op == IR_OR ? IR_BOOL_OR : IR_NE, a, b);
    }
    /* (x ^ y) ^ y = x */
    for (unsigned side = 0; op == IR_XOR && side < 2; side++) {
        if (ssa_is(a, IR_XOR) && a->in[side] == b) return a->in[!side];
        if (ssa_is(b, IR_XOR) && b->in[side] == a) return b->in[!side];
    }
    /* mask & x = c ? x : 0, and mask | k = c ? -1 : k */
    for (unsigned side = 0; op != IR_XOR && side < 2; side++) {
        Value *condition = mask_condition(side ? b : a), *other = side ? a : b;
        if (condition && op == IR_AND)
            return ssa_select(ssa, condition, other, ssa_const(ssa, a->size, 0));
        if (condition && ssa_is_const(other)) {
            return ssa_select(ssa, condition, ssa_const(ssa, a->size, UINT64_MAX), other);
        }
    }
    Value *found = op == IR_AND ? NULL : rotation(ssa, op, a, b);
    if (!found && op == IR_OR) found = blend(ssa, a, b);
    return found ? found : on_unextended(ssa, op, a, b);
}

static Value *shift_by_constant(Ssa *ssa, IrOp op, Value *a, uint64_t count) {
    unsigned bits = 8 * a->size;
    if (!count) return a;
    if (count >= bits) return op == IR_SAR ? ssa_with_const(ssa, IR_SAR, a, bits - 1) : NULL;
    uint64_t inner = ir_is_shift(a->op) && ssa_is_const(a->in[1]) ? a->in[1]->immediate : UINT8_MAX;
    if (ssa_is(a, op) && inner < bits) return ssa_with_const(ssa, op, a->in[0], count + inner);
    if (op == IR_SHL && ssa_is_by_const(a, IR_MUL)) {
        return ssa_with_const(ssa, IR_MUL, a, (uint64_t)1 << count);
    }
    /* Shifting there and back only clears bits, or extends a part. */
    if (inner == count && op == IR_SHL && (ssa_is(a, IR_SHR) || ssa_is(a, IR_SAR))) {
        return ssa_with_const(ssa, IR_AND, a->in[0], UINT64_MAX << count);
    }
    if (inner == count && op == IR_SHR && ssa_is(a, IR_SHL)) {
        return ssa_with_const(ssa, IR_AND, a->in[0], ir_mask(a->size) >> count);
    }
    if (inner == count && op == IR_SAR && ssa_is(a, IR_SHL) && count % 8 == 0 &&
        rules_is_power_of_two(bits - count)) {
        return ssa_resize(ssa, ssa_extract(ssa, a->in[0], 0, (bits - count) / 8), a->size, true);
    }
    /* Only a zero has as many leading zeros as bits. */
    if (op == IR_SHR && ssa_is(a, IR_CLZ) && (uint64_t)1 << count == bits)
        return ssa_resize(ssa, ssa_with_const(ssa, IR_EQ, a->in[0], 0), a->size, false);
    /* Only the sign is left, which an arithmetic shift did not change. */
    if (op == IR_SHR && count == bits - 1 && ssa_is(a, IR_SAR)) {
        return ssa_with_const(ssa, IR_SHR, a->in[0], count);
    }
    return NULL;
}

static Value *shift(Ssa *ssa, const Value *value) {
    IrOp op = value->op;
    Value *a = value->in[0], *count = value->in[1];
    unsigned bits = 8 * a->size;
    if (count->op == IR_ZEXT) return ssa_binary(ssa, op, a, count->in[0]);
    if (op >= IR_ROL) {
        if (ssa_is_by_const(count, IR_AND) && (~count->in[1]->immediate & (bits - 1)) == 0) {
            return ssa_binary(ssa, op, a, count->in[0]);
        }
        if (!ssa_is_const(count)) return NULL;
        unsigned by = count->immediate % bits;
        if (a->size == 2 && by == 8) return ssa_unary(ssa, IR_BSWAP, a);
        return !by             ? a
               : by > bits / 2 ? ssa_with_const(ssa, IR_ROL + IR_ROR - op, a, bits - by)
                               : NULL;
    }
    if (op == IR_SAR && !(a->possible & ir_sign_bit(a->size)))
        return ssa_binary(ssa, IR_SHR, a, count);
    if (op == IR_SHR && a->op == IR_ZEXT && a->in[0]->size == 4 && count->possible < 32) {
        return ssa_resize(ssa, ssa_binary(ssa, IR_SHR, a->in[0], count), a->size, false);
    }
    if (!ssa_is_const(count)) return NULL;
    Value *found = shift_by_constant(ssa, op, a, count->immediate);
    /* One size for counts, so that equal shifts are shared. */
    if (found || count->size == a->size || count->immediate > UINT8_MAX) return found;
    return ssa_with_const(ssa, op, a, count->immediate);
}

Value *rules_bits(Ssa *ssa, Value *value) {
    Value *a = value->in[0];
    if (ir_is_shift(value->op)) return shift(ssa, value);
    if (value->op != IR_NOT) return bitwise(ssa, value->op, a, value->in[1]);
    Value *condition = mask_condition(a);
    if (condition)
        return ssa_unary(ssa, IR_NEG, ssa_resize(ssa, ssa_not(ssa, condition), a->size, false));
    return ssa_is(a, IR_NOT) ? a->in[0] : NULL;
}
