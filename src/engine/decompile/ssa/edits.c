/* Edits to the graph that keep each phi's operands in the order of its node's predecessors. */
#include "engine/decompile/ssa/ssa.h"

static void add_operands(Ssa *ssa, Node *to) {
    vec_each (item, &to->phis) {
        Value *phi = *item, **old = phi->in;
        ssa_spend(ssa, phi->count);
        phi->in = arena_new(ssa->arena, Value *, phi->count + 1);
        memcpy(phi->in, old, phi->count++ * sizeof *old);
    }
}

static void remove_operands(Node *to, uint32_t at) {
    vec_each (phi, &to->phis) (*phi)->in[at] = (*phi)->in[--(*phi)->count];
}

Node *ssa_new_node(Ssa *ssa, uint64_t address) {
    return graph_new_node(&ssa->work, &ssa->nodes, address);
}

void ssa_add_edge(Ssa *ssa, Node *from, Node *to) {
    graph_add_edge(&ssa->work, from, to);
    add_operands(ssa, to);
}

void ssa_remove_edge(Node *from, Node *to) {
    remove_operands(to, graph_remove_edge(from, to));
}

void ssa_redirect(Ssa *ssa, Node *from, Node *old, Node *to) {
    remove_operands(old, graph_redirect(&ssa->work, from, old, to));
    add_operands(ssa, to);
}

Node *ssa_split_edge(Ssa *ssa, Node *from, Node *to) {
    return graph_split_edge(&ssa->work, &ssa->nodes, from, to);
}

void ssa_move_successors(Node *from, Node *to) {
    graph_move_successors(from, to);
    to->end = from->end;
    if (to->end) to->end->node = to;
    from->end = NULL;
}

/* A call with no arguments that does not return is how a check of the canary fails. */
void ssa_note_dropped(Ssa *ssa, const Node *node) {
    if (!ssa->parameters) return;
    vec_each (item, &node->values) {
        const Value *value = *item;
        bool is_check =
            value->op == IR_CALL && value->count == 1 && !node->successors.count && !node->end;
        if (is_check ||
            (value->op != IR_CALL && (value->op != IR_STORE || value->in[0]->op == SSA_FRAME)))
            continue;
        vec_push(ssa->arena, &ssa->dropped, value->address);
        return;
    }
}

static void drop(void *context, Node *node) {
    Ssa *ssa = context;
    ssa_note_dropped(ssa, node);
    while (node->successors.count) ssa_remove_edge(node, node->successors.items[0]);
}

void ssa_order(Ssa *ssa) {
    ssa->is_swept = false;
    ssa->is_irreducible |= graph_order(&ssa->work, &ssa->nodes, drop, ssa);
}
