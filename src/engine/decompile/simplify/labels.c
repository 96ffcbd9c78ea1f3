/* Computed gotos. A compiler copies the jump of a threaded interpreter to the end of every case.
 * They are lifted as jumps to one switch, which is then taken back to the number of the case. */
#include "engine/decompile/simplify/rules.h"

enum { MAX_STEPS = 8 };

/* Code only ever compares a label or jumps to it, and the cases that it meets are numbers. */
static void make_labels_numbers(Ssa *ssa, const Map *labels) {
    vec_each (item, &ssa->values) {
        Value *user = *item;
        for (uint32_t i = user->op == IR_LOAD || user->op == IR_CALL; i < user->count; i++) {
            const Value *operand = user->in[i];
            if (operand->op == SSA_ADDRESS && map_get(labels, operand->immediate) != NONE)
                user->in[i] = ssa_const(ssa, operand->size, operand->immediate);
        }
    }
}

static bool are_alike(const Value *a, const Value *b) {
    if (a->op != b->op || a->size != b->size || a->lane || b->lane || a->immediate != b->immediate)
        return false;
    if (a->op != IR_LOAD && (!ssa_is_pure(a) || !a->count || a->count > 2)) return false;
    return a->in[0]->size == b->in[0]->size &&
           (a->count == 1 || (a->in[1] == b->in[1] && ssa_is_leaf(a->in[1])));
}

static bool reads_constants(const Ssa *ssa, const Value *load) {
    const Value *address = load->in[0];
    return ssa_is(address, IR_ADD) && address->in[1]->op == SSA_ADDRESS &&
           image_is_constant(ssa->image, address->in[1]->immediate);
}

/* If each operand of a phi is the same operation, does that once, after a phi of their operands. */
static Value *pull_through(Ssa *ssa, Value *phi, ValueVec *pulled) {
    const Value *first = phi->in[0];
    for (uint32_t i = 0; i < phi->count; i++) {
        if (!are_alike(first, phi->in[i])) return NULL;
        if (first->op == IR_LOAD && !reads_constants(ssa, phi->in[i])) return NULL;
    }
    Value *inner = ssa_new_phi(ssa, phi->node, first->in[0]->size);
    for (uint32_t i = 0; i < phi->count; i++) inner->in[i] = phi->in[i]->in[0];
    Value *outer = ssa_new(ssa, first->op, first->size, first->count);
    outer->in[0] = inner;
    outer->in[1] = first->in[first->count - 1];
    outer->immediate = first->immediate;
    vec_push(ssa->arena, pulled, outer);
    ssa_replace(ssa, phi, outer);
    return inner;
}

static void find_selector(Ssa *ssa, Node *node) {
    ValueVec pulled = {0};
    Value *phi = node->end->in[0];
    ssa->address = node->end->address;
    while (phi && phi->op == SSA_PHI && phi->node == node && pulled.count < MAX_STEPS)
        phi = pull_through(ssa, phi, &pulled);
    if (!pulled.count) return;
    ValueVec old = ssa_reopen(ssa, node);
    while (pulled.count) ssa_append(ssa, vec_pop(&pulled));
    vec_each (value, &old) ssa_append(ssa, *value);
}

/* A goto may be handed the address of a label outright. */
static void take_known_case(Node *node) {
    const Value *selector = node->end->in[0];
    Node *target = NULL;
    vec_each (label, &node->cases) {
        if (ssa_is_number(selector, label->value)) target = label->target;
    }
    if (!target) return;
    while (node->successors.count > 1)
        ssa_remove_edge(node, node->successors.items[node->successors.items[0] == target]);
    node->end = NULL;
    node->cases.count = 0;
}

void simplify_labels(Ssa *ssa) {
    Map labels = {0};
    NodeVec switches = {0};
    vec_each (node, &ssa->nodes) {
        if (!(*node)->end || (*node)->end->op != SSA_SWITCH) continue;
        vec_push(ssa->arena, &switches, *node);
        vec_each (label, &(*node)->cases) {
            if (program_function_at(ssa->program, label->value) == NONE)
                map_put(ssa->arena, &labels, label->value, 0);
        }
    }
    if (!switches.count) return;
    make_labels_numbers(ssa, &labels);
    vec_each (node, &switches) {
        take_known_case(*node);
        if ((*node)->end) find_selector(ssa, *node);
    }
    ssa_order(ssa);
    ssa_sweep(ssa);
}
