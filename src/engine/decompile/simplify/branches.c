/* Simplifies the graph itself. Each step looks at one node and its neighbours. */
#include "engine/decompile/simplify/rules.h"

enum { MAX_HOISTED = 3 };

static Value *condition_of(const Node *node) {
    return node->end && node->end->op == IR_BRANCH ? ssa_resolve(node->end->in[0]) : NULL;
}

static void keep_successor(Node *node, unsigned kept) {
    ssa_remove_edge(node, node->successors.items[!kept]);
    node->end = NULL;
}

/* A check of the canary is taken to pass. */
static bool fold_branch(Node *node) {
    const Value *condition = condition_of(node);
    if (!condition) return false;
    if (ssa_is_const(condition)) {
        keep_successor(node, !condition->immediate);
        return true;
    }
    bool checks_canary = (condition->op == IR_EQ || condition->op == IR_NE) &&
                         (condition->in[0]->op == SSA_CANARY || condition->in[1]->op == SSA_CANARY);
    if (checks_canary) keep_successor(node, condition->op == IR_NE);
    return checks_canary;
}

static bool is_live(const Value *value) {
    return !value->replacement;
}

static void move_values(Ssa *ssa, Node *from, Node *to) {
    ssa->cursor = to;
    vec_each (phi, &from->phis) {
        if (is_live(*phi)) ssa_replace(ssa, *phi, (*phi)->in[0]);
    }
    vec_each (value, &from->values) ssa_append(ssa, *value);
    ssa_spend(ssa, from->values.count);
    from->values.count = from->phis.count = 0;
}

static bool join_successor(Ssa *ssa, Node *node) {
    Node *next = !node->end && node->successors.count ? node->successors.items[0] : NULL;
    if (!next || next == node || next->predecessors.count != 1) return false;
    move_values(ssa, next, node);
    next->predecessors.count = 0;
    ssa_move_successors(next, node);
    return true;
}

/* Whether a node's few values can as well be computed before the branch that leads to it. */
static bool can_hoist(const Node *node) {
    unsigned count = 0;
    if (node->predecessors.count != 1 || node->values.count > 4 * MAX_HOISTED) return false;
    vec_each (item, &node->values) {
        const Value *value = *item;
        bool may_trap = value->op >= IR_UDIV && value->op <= IR_SREM_WIDE &&
                        !ssa_is_const(value->in[value->count - 1]);
        if (!ssa_is_pure(value) || may_trap) return false;
        count += value->op != IR_ZEXT && value->op != IR_EXTRACT;
    }
    return count <= MAX_HOISTED;
}

/* The phis of `join` that tell two predecessors apart: how many, and the last. */
static unsigned differing_phis(Ssa *ssa, const Node *join, const Node *a, const Node *b,
                               Value **last) {
    uint32_t from_a = graph_position(&join->predecessors, a);
    uint32_t from_b = graph_position(&join->predecessors, b), count = 0;
    ssa_spend(ssa, join->phis.count + join->predecessors.count / 8);
    vec_each (phi, &join->phis) {
        if (!is_live(*phi) || ssa_resolve((*phi)->in[from_a]) == ssa_resolve((*phi)->in[from_b]))
            continue;
        *last = *phi;
        count++;
    }
    return count;
}

static bool is_arm(const Node *node) {
    return !node->end && node->successors.count == 1 && can_hoist(node);
}

/* Two ways that only choose one value. */
static bool make_select(Ssa *ssa, Node *node) {
    Value *condition = condition_of(node), *phi = NULL;
    if (!condition) return false;
    Node *ends[2], *joins[2];
    for (unsigned side = 0; side < 2; side++) {
        Node *next = node->successors.items[side];
        ends[side] = is_arm(next) ? next : node;
        joins[side] = is_arm(next) ? next->successors.items[0] : next;
    }
    Node *join = joins[0];
    if (join != joins[1] || differing_phis(ssa, join, ends[0], ends[1], &phi) > 1) return false;
    Value *choices[2];
    for (unsigned side = 0; side < 2; side++) {
        if (phi)
            choices[side] = ssa_resolve(phi->in[graph_position(&join->predecessors, ends[side])]);
        /* Chains of ?: read worse than the ifs that they were. */
        if (phi && choices[side]->op == IR_SELECT && choices[side]->node == ends[side])
            return false;
    }
    for (unsigned side = 0; side < 2; side++) {
        if (ends[side] != node) move_values(ssa, ends[side], node);
    }
    ssa->cursor = node;
    ssa->address = node->end->address;
    if (phi) {
        Value *select = ssa_emit(ssa, IR_SELECT, phi->size, condition, choices[0], choices[1]);
        phi->in[graph_position(&join->predecessors, ends[0])] = select;
    }
    keep_successor(node, 0);
    return true;
}

static bool compares_floats(const Value *value, unsigned depth) {
    if (value->op >= IR_FEQ && value->op <= IR_FUNORDERED) return true;
    bool is_connective = value->op >= IR_BOOL_NOT && value->op <= IR_BOOL_OR;
    return depth && is_connective && compares_floats(value->in[0], depth - 1);
}

/* One comparison of floats takes two branches on x86, because of NaNs. */
static bool join_float_tests(Ssa *ssa, Node *node) {
    Value *first = condition_of(node), *phi;
    for (unsigned side = 0; first && side < 2 && compares_floats(first, 2); side++) {
        Node *next = node->successors.items[side], *shared = node->successors.items[!side];
        Value *second = condition_of(next);
        uint32_t at = graph_position(&next->successors, shared);
        if (!second || at == NONE || !can_hoist(next) || !compares_floats(second, 2)) continue;
        if (differing_phis(ssa, shared, node, next, &phi)) continue;
        ssa->cursor = next;
        ssa->address = next->end->address;
        /* The second branch now decides for both. Its first successor is the one for "true". */
        Value *skips = side ? first : ssa_emit(ssa, IR_BOOL_NOT, 1, first, NULL, NULL);
        if (at) skips = ssa_emit(ssa, IR_BOOL_NOT, 1, skips, NULL, NULL);
        next->end->in[0] = ssa_emit(ssa, at ? IR_BOOL_AND : IR_BOOL_OR, 1, skips, second, NULL);
        keep_successor(node, side);
        return true;
    }
    return false;
}

/* Sends the edge from `from` past `node` to `to`, whose phis get what they got from `node`. */
static void bypass(Ssa *ssa, Node *from, Node *node, Node *to) {
    uint32_t through = graph_position(&to->predecessors, node);
    ssa_redirect(ssa, from, node, to);
    vec_each (phi, &to->phis) (*phi)->in[(*phi)->count - 1] = (*phi)->in[through];
}

static bool skip_empty(Ssa *ssa, Node *node) {
    if (node->end || node->values.count || node->phis.count || node->successors.count != 1)
        return false;
    Node *to = node->successors.items[0];
    bool changed = false;
    for (uint32_t i = node->predecessors.count; i-- && to != node;) {
        Node *from = node->predecessors.items[i];
        if (graph_position(&from->successors, to) != NONE) continue;
        bypass(ssa, from, node, to);
        changed = true;
    }
    return changed;
}

/* A node that only tests a flag which its predecessors set to constants: `a && b` at -O0, or an
 * inlined predicate. Those predecessors know where they are going. */
static bool thread_flag(Ssa *ssa, Node *node) {
    Value *test = condition_of(node);
    if (!test || node->phis.count != 1 || node->values.count > 1 || node->loop == node)
        return false;
    Value *phi = node->phis.items[0];
    bool is_direct = test == phi && !node->values.count;
    bool is_compared = node->values.count && test == node->values.items[0] && test->uses == 1 &&
                       test->count == 2 && ssa_is_pure(test) && test->in[0] == phi &&
                       ssa_is_const(test->in[1]);
    if (!is_live(phi) || phi->uses != 1 || !(is_direct || is_compared)) return false;
    bool changed = false;
    for (uint32_t i = phi->count; i-- && phi->count > 1;) {
        const Value *known = ssa_resolve(phi->in[i]);
        if (!ssa_is_const(known)) continue;
        uint64_t holds = known->immediate;
        if (is_compared) {
            IrOperand operands[3] = {{holds, phi->size},
                                     {test->in[1]->immediate, test->in[1]->size}};
            holds = ir_evaluate(&(IrNode){test->op, test->size, test->lane}, operands);
        }
        Node *from = node->predecessors.items[i], *to = node->successors.items[!holds];
        if (graph_position(&from->successors, to) != NONE) from = ssa_split_edge(ssa, from, node);
        bypass(ssa, from, node, to);
        changed = true;
    }
    return changed;
}

void simplify_branches(Ssa *ssa) {
    /* Threading relies on exact counts of uses, so it comes before any other edit. */
    if (!ssa->is_swept) ssa_sweep(ssa);
    bool changed = false;
    for (uint32_t i = 0; i < ssa->nodes.count; i++)
        changed |= thread_flag(ssa, ssa->nodes.items[i]);
    for (uint32_t i = 0; i < ssa->nodes.count; i++) {
        Node *node = ssa->nodes.items[i];
        if (i && !node->predecessors.count) continue;
        while (fold_branch(node) || join_successor(ssa, node) || join_float_tests(ssa, node) ||
               make_select(ssa, node)) {
            changed = true;
        }
        changed |= skip_empty(ssa, node);
    }
    if (changed) ssa_order(ssa);
    ssa->changed |= changed;
}
