/* ARM code sets a register under a condition, and then branches on the same one. Past that branch,
 * the choice is made. */
#include "engine/decompile/simplify/rules.h"

/* The side that a select has taken once control goes from `from` to `to`; or the value itself. */
static Value *chosen(Value *value, const Node *from, const Node *to) {
    const Node *home = value->node;
    if (value->op != IR_SELECT || !home->end || home->end->op != IR_BRANCH) return value;
    const Value *test = ssa_resolve(home->end->in[0]), *condition = ssa_resolve(value->in[0]);
    bool is_opposite = rules_are_opposite(test, condition);
    for (unsigned side = 0; side < 2 && (is_opposite || test == condition); side++) {
        const Node *next = home->successors.items[side];
        if (from == home ? to == next
                         : next->predecessors.count == 1 && graph_dominates(next, from))
            return ssa_resolve(value->in[1 + (side != is_opposite)]);
    }
    return value;
}

static void choose(Ssa *ssa, Value **operand, const Node *from, const Node *to) {
    Value *side = chosen(ssa_resolve(*operand), from, to);
    if (side == ssa_resolve(*operand)) return;
    *operand = side;
    ssa->changed = true;
    ssa->is_swept = false;
}

void simplify_choices(Ssa *ssa) {
    vec_each (item, &ssa->nodes) {
        Node *node = *item;
        vec_each (phi, &node->phis) {
            for (uint32_t i = 0; i < (*phi)->count; i++)
                choose(ssa, &(*phi)->in[i], node->predecessors.items[i], node);
        }
        vec_each (value, &node->values) {
            for (uint32_t i = 0; i < (*value)->count; i++)
                choose(ssa, &(*value)->in[i], node, NULL);
        }
        for (uint32_t i = 0; node->end && i < node->end->count; i++)
            choose(ssa, &node->end->in[i], node, NULL);
    }
}
