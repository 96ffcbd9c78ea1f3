/* A jump through a table starts out as a switch on the target address. Undoing the steps that
 * computed it, one by one and on the case values too, leads back to the source's own variable. The
 * switch is right after each step, so an odd table only costs the looks. */
#include <inttypes.h>

#include "engine/decompile/simplify/rules.h"

enum { MAX_DEPTH = 8 };

/* The one load that a target is computed from. */
static Value *find_load(Value *value) {
    for (unsigned depth = 0; depth < MAX_DEPTH && ssa_is_pure(value) && value->count; depth++) {
        if (value->count > 2) return NULL;
        value = value->in[value->count == 2 && ssa_is_leaf(value->in[0])];
    }
    return value->op == IR_LOAD ? value : NULL;
}

static bool evaluate(const Value *value, const Value *load, uint64_t loaded, uint64_t *result) {
    *result = value == load ? loaded : value->immediate;
    if (value == load || value->op == SSA_ADDRESS || ssa_is_const(value)) return true;
    if (!ssa_is_pure(value)) return false;
    IrOperand operands[3] = {0};
    for (uint32_t i = 0; i < value->count; i++) {
        operands[i].size = value->in[i]->size;
        bool is_on_path = ssa_is_leaf(value->in[i]) || find_load(value->in[i]) == load;
        if (!is_on_path || !evaluate(value->in[i], load, loaded, &operands[i].value)) return false;
    }
    IrNode node = {value->op, value->size, value->lane, .immediate = value->immediate};
    *result = ir_evaluate(&node, operands);
    return true;
}

typedef VEC(Case) CaseVec;

/* From values that are loaded from a table of `count` entries to the addresses of those entries. */
static bool undo_load(Ssa *ssa, Node *node, uint64_t table, uint64_t count) {
    Value *selector = node->end->in[0], *load = find_load(selector);
    if (!load || !image_is_constant(ssa->image, table)) return false;
    Map by_value = {0};
    CaseVec cases = {0};
    for (uint32_t i = 0; i < node->cases.count; i++) {
        map_put(ssa->arena, &by_value, node->cases.items[i].value, i);
    }
    ssa_spend(ssa, count);
    for (uint64_t at = table, loaded, value; count--; at += load->size) {
        if (!image_read(ssa->image, at, load->size, &loaded)) return false;
        if (!evaluate(selector, load, loaded, &value)) return false;
        uint32_t found = map_get(&by_value, value);
        if (found == NONE) return false;
        vec_push(ssa->arena, &cases, {at, node->cases.items[found].target});
    }
    node->cases.items = cases.items;
    node->cases.count = node->cases.capacity = cases.count;
    node->end->in[0] = load->in[0];
    return true;
}

/* Undoes one operation that loses no information. */
static bool undo_step(Node *node) {
    Value *value = node->end->in[0];
    if (!value->count || value->lane) return false;
    Multiple multiple = rules_multiple(value);
    Value *operand = value->in[0];
    bool is_offset =
        value->op == IR_ADD && (ssa_is_const(value->in[1]) || value->in[1]->op == SSA_ADDRESS);
    bool is_scaled = multiple.x != value && multiple.factor && multiple.factor <= 16;
    if (!is_offset && !is_scaled && value->op != IR_ZEXT && value->op != IR_SEXT) return false;
    vec_each (label, &node->cases) {
        if (is_scaled && label->value % multiple.factor) return false;
        if (value->op == IR_ZEXT && label->value > ir_mask(operand->size)) return false;
    }
    vec_each (label, &node->cases) {
        if (is_offset) label->value -= value->in[1]->immediate;
        if (is_scaled) label->value /= multiple.factor;
        label->value &= ir_mask(operand->size);
    }
    node->end->in[0] = operand;
    return true;
}

/* The range check before a switch. */
typedef struct {
    Node *node, *fallback;
    Value *tested;
    uint64_t count; /* How many values, from 0, pass it. */
} Guard;

static Guard find_guard(const Node *node) {
    Node *before = node->predecessors.count == 1 ? node->predecessors.items[0] : NULL;
    if (!before || !before->end || before->end->op != IR_BRANCH) return (Guard){0};
    const Value *test = before->end->in[0];
    if (!ssa_is(test, IR_ULT) && !ssa_is(test, IR_ULE)) return (Guard){0};
    bool if_false = before->successors.items[1] == node;
    const Value *limit = test->in[!if_false];
    if (!ssa_is_const(limit)) return (Guard){0};
    uint64_t count = limit->immediate + ((test->op == IR_ULE) != if_false);
    return (Guard){before, before->successors.items[!if_false], test->in[if_false], count};
}

/* At -O0 the guard and the switch each load the variable. */
static bool are_same(const Value *a, const Value *b, unsigned depth) {
    if (a == b) return true;
    if (!depth || a->op != b->op || a->size != b->size || a->immediate != b->immediate)
        return false;
    if (a->op == IR_LOAD) {
        /* The switch's node has no effect, so only the guard's can have one between the loads. */
        bool is_after = false;
        if (b->node->successors.count != 2 || b->node->values.count > 64) return false;
        vec_each (value, &b->node->values) {
            if (is_after && ssa_has_effect(*value)) return false;
            is_after |= *value == b;
        }
        return a->in[0] == b->in[0] && graph_position(&b->node->successors, a->node) != NONE;
    }
    return ssa_is_pure(a) && a->count && (a->count == 1 || a->in[1] == b->in[1]) && a->count < 3 &&
           are_same(a->in[0], b->in[0], depth - 1);
}

static bool has_effects(const Node *node) {
    vec_each (value, &node->values) {
        if (ssa_has_effect(*value)) return true;
    }
    return false;
}

/* Makes the guard's other way the default. What the switch's node loads must be dead by now, or
 * it would run for values that are out of range. */
static void absorb_guard(Ssa *ssa, Node *node, Guard guard) {
    Node *fallback = guard.fallback;
    if (!fallback) return;
    vec_each (value, &node->values) {
        if (!ssa_is_pure(*value) || ((*value)->op >= IR_UDIV && (*value)->op <= IR_SREM_WIDE))
            return;
    }
    uint32_t from_guard = graph_position(&fallback->predecessors, guard.node);
    uint32_t from_switch = graph_position(&fallback->predecessors, node);
    vec_each (phi, &fallback->phis) {
        if (from_switch != NONE && (*phi)->in[from_guard] != (*phi)->in[from_switch]) return;
    }
    if (from_switch == NONE) {
        ssa_add_edge(ssa, node, fallback);
        vec_each (phi, &fallback->phis) (*phi)->in[(*phi)->count - 1] = (*phi)->in[from_guard];
    }
    ssa_remove_edge(guard.node, fallback);
    guard.node->end = NULL;
    node->fallback = fallback;
}

/* Whether the guard tests the selector plus a constant, which the table's address has absorbed. */
static bool guards_with_offset(const Node *node, Guard guard) {
    const Value *tested = guard.tested;
    if (!guard.node || !ssa_is_by_const(tested, IR_ADD) || tested->in[0] != node->end->in[0])
        return false;
    vec_each (label, &node->cases) {
        if (((label->value + tested->in[1]->immediate) & ir_mask(tested->size)) >= guard.count)
            return false;
    }
    return guard.count == node->cases.count;
}

/* True if the guard before the switch admits exactly its cases. */
static bool recover_switch(Ssa *ssa, Node *node) {
    if (node->end->immediate && !undo_load(ssa, node, node->end->immediate, node->cases.count))
        return false;
    Guard guard = has_effects(node) ? (Guard){0} : find_guard(node);
    bool is_guarded = false;
    for (unsigned depth = 0; depth < 2 * MAX_DEPTH; depth++) {
        Value *selector = node->end->in[0];
        if (guard.node && are_same(selector, guard.tested, 3) && guard.count == node->cases.count) {
            node->end->in[0] = guard.tested;
            is_guarded = true;
        }
        is_guarded |= guards_with_offset(node, guard);
        if (undo_step(node)) continue;
        /* MSVC maps the variable to a case's number through a table of bytes. */
        const Value *address = selector->op == IR_LOAD ? selector->in[0] : selector;
        bool is_table =
            selector->op == IR_LOAD && ssa_is(address, IR_ADD) && address->in[1]->op == SSA_ADDRESS;
        if (is_guarded || !is_table || !guard.node || guard.count > 4096) break;
        if (!undo_load(ssa, node, address->in[1]->immediate, guard.count)) break;
    }
    return is_guarded;
}

/* Analysis may have bounded a table by only some of the paths that lead to it. */
static void warn_of_missing_case(Ssa *ssa, const Node *node) {
    const Value *selector = node->end ? node->end->in[0] : NULL;
    if (!selector || selector->op != SSA_PHI || node->fallback) return;
    for (uint32_t i = 0; selector->node == node && i < selector->count; i++) {
        if (!ssa_is_const(selector->in[i])) continue;
        bool has_case = false;
        ssa_spend(ssa, node->cases.count);
        vec_each (label, &node->cases) has_case |= label->value == selector->in[i]->immediate;
        if (has_case) continue;
        ssa_warn(ssa, "the switch at 0x%" PRIx64 " has cases that analysis did not find",
                 node->end->address);
    }
}

/* A table may hold a target many times, and C takes each case once. */
static void drop_repeated_cases(Ssa *ssa, Node *node) {
    Map seen = {0};
    uint32_t kept = 0;
    vec_each (label, &node->cases) {
        if (map_get(&seen, label->value) == NONE) node->cases.items[kept++] = *label;
        map_put(ssa->arena, &seen, label->value, 0);
    }
    node->cases.count = kept;
}

void simplify_switches(Ssa *ssa) {
    NodeVec guarded = {0};
    bool found = false;
    vec_each (node, &ssa->nodes) {
        if (!(*node)->end || (*node)->end->op != SSA_SWITCH) continue;
        if (recover_switch(ssa, *node)) {
            vec_push(ssa->arena, &guarded, *node);
        } else {
            drop_repeated_cases(ssa, *node);
            warn_of_missing_case(ssa, *node);
        }
        found = true;
    }
    if (!found) return;
    ssa_sweep(ssa);
    vec_each (node, &guarded) absorb_guard(ssa, *node, find_guard(*node));
    ssa_order(ssa);
    simplify(ssa, 1);
}
