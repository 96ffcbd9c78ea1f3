#include "engine/decompile/ssa/verify.h"

#include <inttypes.h>

typedef struct {
    const Ssa *ssa;
    Map positions; /* Of each value in its node. Phis are at 0, and the end is last. */
} Verifier;

static const Value *resolved(const Value *value) {
    while (value && value->replacement) value = value->replacement;
    return value;
}

static unsigned occurrences(const NodeVec *nodes, const Node *node) {
    unsigned count = 0;
    vec_each (item, nodes) count += *item == node;
    return count;
}

static bool is_listed(const Ssa *ssa, const Node *node) {
    return node->index < ssa->nodes.count && ssa->nodes.items[node->index] == node;
}

/* A tree in which each node's parent is above all its predecessors claims no false dominance. */
static const char *fault_in_edges(const Ssa *ssa, const Node *node) {
    if (!is_listed(ssa, node)) return "is not where its index says";
    if (!node->index != !node->predecessors.count) return "has no predecessor, or is the entry";
    if (node->index && (!node->dominator || !graph_dominates(node->dominator, node)))
        return "is not below its dominator";
    vec_each (from, &node->predecessors) {
        if (!is_listed(ssa, *from)) return "has a predecessor that is not in the graph";
        if (occurrences(&(*from)->successors, node) != 1)
            return "is not once among a predecessor's successors";
        if (!graph_dominates(node->dominator, *from)) return "can be reached around its dominator";
    }
    vec_each (to, &node->successors) {
        if (!is_listed(ssa, *to)) return "has a successor that is not in the graph";
        if (occurrences(&(*to)->predecessors, node) != 1)
            return "is not once among a successor's predecessors";
    }
    return NULL;
}

static const char *fault_in_end(const Ssa *ssa, const Node *node) {
    uint32_t ways = node->successors.count;
    if (!node->end) return ways > 1 ? "has several successors and no choice" : NULL;
    if (node->end->op == IR_BRANCH) return ways == 2 ? NULL : "branches, but not two ways";
    if (node->end->op == SSA_UNWIND) return ways ? NULL : "unwinds to nowhere";
    if (node->end->op != SSA_SWITCH) return ways ? "has a successor after its return" : NULL;
    if (node->fallback && !occurrences(&node->successors, node->fallback))
        return "has a default that is no successor";
    Map targets = {0};
    vec_each (label, &node->cases) {
        uint32_t earlier = map_get(&targets, label->value);
        if (!occurrences(&node->successors, label->target))
            return "has a case that is no successor";
        if (earlier != NONE && earlier != label->target->index) return "sends one case two ways";
        map_put(ssa->arena, &targets, label->value, label->target->index);
    }
    return NULL;
}

/* Whether the operation's operand has the size of the first one. */
static bool is_sized_alike(const Value *value, uint32_t operand) {
    if (value->op == IR_SELECT || value->op == IR_INSERT || value->op == IR_FROM_EXTENDED)
        return false;
    return !operand || !ir_is_shift(value->op);
}

static const char *fault_in_sizes(const Value *value) {
    if (!ssa_is_pure(value)) return NULL;
    if (value->count != ir_ops[value->op].operand_count) return "has too many or too few operands";
    unsigned first = resolved(value->in[0])->size,
             last = resolved(value->in[value->count - 1])->size;
    for (uint32_t i = 0; i < value->count; i++) {
        if (is_sized_alike(value, i) && resolved(value->in[i])->size != first)
            return "has operands of different sizes";
    }
    bool fits = true;
    if (value->op == IR_ZEXT || value->op == IR_SEXT) {
        fits = first <= value->size;
    } else if (value->op == IR_EXTRACT) {
        fits = value->immediate + value->size <= first;
    } else if (value->op == IR_INSERT) {
        fits = first == value->size && value->immediate + last <= first;
    } else if (value->op == IR_SELECT) {
        fits = first == 1 && last == value->size && resolved(value->in[1])->size == last;
    } else if (value->op >= IR_ADD && value->op <= IR_BIT_REVERSE) {
        fits = first == value->size;
    }
    return fits ? NULL : "has a size that does not fit its operands";
}

static const char *fault_in_value(const Verifier *verifier, const Node *node, const Value *value) {
    bool is_phi = value->op == SSA_PHI;
    uint32_t position = map_get(&verifier->positions, (uintptr_t)value);
    if (value->node != node) return "does not know its node";
    if (is_phi != !position) return "is a phi among the other values, or the reverse";
    if (is_phi && value->count != node->predecessors.count)
        return "has not one operand for each predecessor";
    for (uint32_t i = 0; i < value->count; i++) {
        const Value *operand = resolved(value->in[i]);
        if (!operand) return "lacks an operand";
        if (is_phi && operand->size != value->size) return "merges values of another size";
        if (ssa_is_leaf(operand)) continue;
        uint32_t defined_at = map_get(&verifier->positions, (uintptr_t)operand);
        if (defined_at == NONE) return "uses a value that is in no node";
        const Node *user = is_phi ? node->predecessors.items[i] : node;
        if (!graph_dominates(operand->node, user))
            return "uses a value that not every path defines";
        if (!is_phi && operand->node == node && defined_at >= position)
            return "uses a value before it is defined";
    }
    return fault_in_sizes(value);
}

/* Its phis, its values and its end, in order; NULL after those. */
static const Value *nth_value(const Node *node, uint32_t n) {
    if (n < node->phis.count) return node->phis.items[n];
    n -= node->phis.count;
    return n < node->values.count    ? node->values.items[n]
           : n == node->values.count ? node->end
                                     : NULL;
}

static const char *blame(const Ssa *ssa, const Node *node, const Value *value, const char *fault) {
    return arena_format(ssa->arena, "the %s at 0x%" PRIx64 " in b%u %s", ssa_op_name(value->op),
                        value->address, node->index, fault);
}

const char *ssa_verify(const Ssa *ssa) {
    Verifier verifier = {ssa};
    const Value *value;
    vec_each (node, &ssa->nodes) {
        const char *fault = fault_in_edges(ssa, *node);
        if (!fault) fault = fault_in_end(ssa, *node);
        if (fault)
            return arena_format(ssa->arena, "b%u at 0x%" PRIx64 " %s", (*node)->index,
                                (*node)->address, fault);
        for (uint32_t n = 0; (value = nth_value(*node, n)); n++) {
            if (value->replacement) continue;
            if (map_get(&verifier.positions, (uintptr_t)value) != NONE)
                return blame(ssa, *node, value, "is defined twice");
            map_put(ssa->arena, &verifier.positions, (uintptr_t)value,
                    n < (*node)->phis.count ? 0 : n + 1);
        }
    }
    vec_each (node, &ssa->nodes) {
        for (uint32_t n = 0; (value = nth_value(*node, n)); n++) {
            const char *fault = value->replacement ? NULL : fault_in_value(&verifier, *node, value);
            if (fault) return blame(ssa, *node, value, fault);
        }
    }
    return NULL;
}
