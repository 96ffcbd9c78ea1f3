/* A 32-bit processor carries a double or a 64-bit number around a loop in two registers. Where two
 * phis are put together again, and were taken apart before, one phi takes their place. */
#include "engine/decompile/simplify/rules.h"

static bool is_live_phi(const Value *value) {
    return value->op == SSA_PHI && value->size == 4 && !value->replacement;
}

static bool comes_from_wide(const Value *high, unsigned depth) {
    for (uint32_t i = 0; i < MIN(high->count, 8); i++) {
        const Value *operand = high->in[i];
        if (operand->op == IR_EXTRACT && operand->immediate == 4) return true;
        if (operand->op == SSA_PHI && depth && comes_from_wide(operand, depth - 1)) return true;
    }
    return false;
}

static Value *part_of(Ssa *ssa, Value *whole, unsigned offset) {
    Value *part = ssa_emit(ssa, IR_EXTRACT, 4, whole, NULL, NULL);
    part->immediate = offset;
    return part;
}

static void join(Ssa *ssa, Value *low, Value *high) {
    Node *node = low->node;
    Value *whole = ssa_new_phi(ssa, node, 8);
    whole->is_joined = true;
    ssa->address = low->address;
    ValueVec old = ssa_reopen(ssa, node);
    ssa_replace(ssa, low, part_of(ssa, whole, 0));
    ssa_replace(ssa, high, part_of(ssa, whole, 4));
    vec_each (value, &old) ssa_append(ssa, *value);
    ssa_spend(ssa, old.count);
    for (uint32_t i = 0; i < whole->count; i++) {
        ssa->cursor = node->predecessors.items[i];
        Value *widened = ssa_emit(ssa, IR_ZEXT, 8, low->in[i], NULL, NULL);
        whole->in[i] = ssa_emit(ssa, IR_INSERT, 8, widened, high->in[i], NULL);
        whole->in[i]->immediate = 4;
    }
}

void simplify_pairs(Ssa *ssa) {
    if (!ssa->is_swept) ssa_sweep(ssa);
    for (uint32_t i = 0, count = ssa->values.count; i < count; i++) {
        const Value *pair = ssa->values.items[i];
        if (pair->size != 8 || !rules_is_pair(pair) || pair->in[0]->op != IR_ZEXT) continue;
        Value *low = pair->in[0]->in[0], *high = pair->in[1];
        if (is_live_phi(low) && is_live_phi(high) && low != high && low->node == high->node &&
            comes_from_wide(high, 2))
            join(ssa, low, high);
    }
    if (!ssa->is_swept) ssa_sweep(ssa);
}
