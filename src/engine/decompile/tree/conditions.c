/* Shrinks the graph before it is structured: empty nodes go, and tests that share a target join
 * with && and ||. */
#include "engine/decompile/tree/expr.h"

enum { MAX_JOINED = 24, MAX_COMPARED = 12 };

static bool is_branch(const Node *node) {
    return node->end && node->end->op == IR_BRANCH;
}

static unsigned count_tests(const Expr *test) {
    bool is_joined = expr_is_sign(test, EXPR_BINARY, "&&") || expr_is_sign(test, EXPR_BINARY, "||");
    return is_joined ? count_tests(test->in[0]) + count_tests(test->in[1]) : 1;
}

static void skip_if_empty(Ssa *ssa, Node *node) {
    if (!node->index || node->end || node->body->statements.count || !node->successors.count)
        return;
    Node *to = node->successors.items[0];
    for (uint32_t i = node->predecessors.count; i-- && to != node;) {
        Node *from = node->predecessors.items[i];
        if (graph_position(&from->successors, to) == NONE) graph_redirect(ssa, from, node, to);
    }
    if (!node->predecessors.count) graph_remove_edge(node, to);
}

static bool join_next_test(Tree *tree, Node *node) {
    for (unsigned side = 0; is_branch(node) && side < 2; side++) {
        Node *next = node->successors.items[side], *shared = node->successors.items[!side];
        if (next == node || next->predecessors.count != 1 || !is_branch(next) ||
            next->body->statements.count)
            continue;
        uint32_t at = graph_position(&next->successors, shared);
        if (at == NONE ||
            count_tests(node->body->test) + count_tests(next->body->test) > MAX_JOINED)
            continue;
        /* The first test keeps its sense: `a && b` if it leads on when true, else `a || b`. */
        Expr *second = at == side ? expr_not(tree, next->body->test) : next->body->test;
        Node *other = next->successors.items[!at];
        node->body->test =
            expr_binary(tree, side ? "||" : "&&", &type_bool, node->body->test, second);
        graph_remove_edge(next, shared);
        graph_remove_edge(next, other);
        graph_redirect(tree->ssa, node, next, other);
        next->end = NULL;
        return true;
    }
    return false;
}

static bool join_successor(Tree *tree, Node *node) {
    Node *next = !node->end && node->successors.count ? node->successors.items[0] : NULL;
    if (!next || next == node || next->predecessors.count != 1) return false;
    ssa_spend(tree->ssa, next->body->statements.count);
    vec_each (statement, &next->body->statements)
        vec_push(tree->arena, &node->body->statements, *statement);
    node->body->test = next->body->test;
    node->body->test_address = next->body->test_address;
    next->predecessors.count = 0;
    graph_move_successors(next, node);
    return true;
}

static bool ends_alike(Tree *tree, const Node *a, const Node *b) {
    if (a == b || !is_branch(a) || !is_branch(b) || a->loop != b->loop) return false;
    bool is_negated = a->successors.items[0] != b->successors.items[0];
    if (a->successors.items[0] != b->successors.items[is_negated] ||
        a->successors.items[1] != b->successors.items[!is_negated])
        return false;
    return expr_equal(a->body->test, is_negated ? expr_not(tree, b->body->test) : b->body->test);
}

/* Compilers copy a test into each path that leads to it. Sharing it again spares the gotos. */
static bool share_test(Tree *tree, const Node *target) {
    Ssa *ssa = tree->ssa;
    uint32_t count = MIN(target->predecessors.count, MAX_COMPARED);
    for (uint32_t i = 0; i < count * count; i++) {
        Node *first = target->predecessors.items[i / count],
             *second = target->predecessors.items[i % count];
        if (i / count >= i % count || !ends_alike(tree, first, second)) continue;
        Node *shared = graph_new_node(ssa, first->body->test_address);
        shared->loop = first->loop;
        shared->body = arena_copy(
            tree->arena,
            &(Body){.test = first->body->test, .test_address = first->body->test_address},
            sizeof(Body));
        graph_move_successors(first, shared);
        while (second->successors.count) graph_remove_edge(second, second->successors.items[0]);
        second->end = NULL;
        first->body->test = second->body->test = NULL;
        graph_add_edge(ssa, first, shared);
        graph_add_edge(ssa, second, shared);
        return true;
    }
    return false;
}

void tree_join_conditions(Tree *tree) {
    Ssa *ssa = tree->ssa;
    vec_each (node, &ssa->nodes) (*node)->phis.count = 0;
    vec_each (node, &ssa->nodes) skip_if_empty(ssa, *node);
    for (uint32_t i = ssa->nodes.count; i--;) {
        while (share_test(tree, ssa->nodes.items[i])) ssa_spend(ssa, MAX_COMPARED);
    }
    vec_each (node, &ssa->nodes) skip_if_empty(ssa, *node);
    graph_order(ssa);
    vec_each (node, &ssa->nodes) {
        while (join_successor(tree, *node)) continue;
    }
    for (unsigned round = 0, changed = true; changed && round < 4; round++) {
        changed = false;
        for (uint32_t i = ssa->nodes.count; i--;) {
            while (join_next_test(tree, ssa->nodes.items[i])) changed = true;
        }
    }
    graph_order(ssa);
}
