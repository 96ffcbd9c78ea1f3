#include "engine/decompile/ssa/tested.h"

enum { MAX_LOOKED_AT = 16 };

static void add_finding(Ssa *ssa, Tested *tested, const Value *value, const Node *from,
                        unsigned side, uint64_t number) {
    vec_push(ssa->arena, &tested->findings,
             {from, from->successors.items[side], number, tested->latest[value->id]});
    tested->latest[value->id] = tested->findings.count;
}

Tested tested_find(Ssa *ssa) {
    Tested tested = {.latest = arena_new(ssa->arena, uint32_t, ssa->values.count),
                     .value_count = ssa->values.count};
    vec_each (item, &ssa->nodes) {
        const Node *node = *item;
        if (!node->end || node->end->op != IR_BRANCH) continue;
        const Value *test = node->end->in[0];
        add_finding(ssa, &tested, test, node, 1, 0);
        if (ssa_is_by_const(test, IR_EQ) || ssa_is_by_const(test, IR_NE))
            add_finding(ssa, &tested, test->in[0], node, test->op == IR_NE, test->in[1]->immediate);
    }
    return tested;
}

const Finding *tested_at(const Tested *tested, const Value *value, const Node *from,
                         const Node *to) {
    if (value->op == IR_ZEXT) value = value->in[0];
    uint32_t next =
        value->id < tested->value_count && value->op != IR_CONST ? tested->latest[value->id] : 0;
    for (unsigned count = 0; next && count < MAX_LOOKED_AT; count++) {
        const Finding *finding = &tested->findings.items[next - 1];
        if ((finding->from == from && finding->to == to) ||
            (finding->to->predecessors.count == 1 && graph_dominates(finding->to, from)))
            return finding;
        next = finding->earlier;
    }
    return NULL;
}
