/* Shrinks the graph before it is structured: empty nodes go, and tests that share a target join
 * with && and ||. */
#include "engine/source/structure.h"

enum { MAX_COMPARED = 12 };

static bool is_branch(const Node *node) {
    return node->body->test && node->successors.count == 2 && !node->cases.count;
}

static bool is_jump(const Node *node) {
    return !node->body->test && node->successors.count == 1;
}

static void skip_if_empty(Workspace *work, Node *node) {
    if (!node->index || !is_jump(node) || node->body->statements.count || zone_is_entry(node))
        return;
    Node *to = node->successors.items[0];
    for (uint32_t i = node->predecessors.count; i-- && to != node;) {
        Node *from = node->predecessors.items[i];
        if (graph_position(&from->successors, to) == NONE) graph_redirect(work, from, node, to);
    }
    if (!node->predecessors.count) graph_remove_edge(node, to);
}

static bool join_next_test(const Structurer *structurer, Node *node) {
    const Syntax *syntax = structurer->syntax;
    for (unsigned side = 0; is_branch(node) && side < 2; side++) {
        Node *next = node->successors.items[side], *shared = node->successors.items[!side];
        if (next == node || next->predecessors.count != 1 || !is_branch(next) ||
            next->zone != node->zone || next->body->statements.count)
            continue;
        uint32_t at = graph_position(&next->successors, shared);
        if (at == NONE ||
            syntax->count_tests(node->body->test) + syntax->count_tests(next->body->test) >
                syntax->most_joined)
            continue;
        /* The first test keeps its sense: `a && b` if it leads on when true, else `a || b`. */
        Expr *second =
            at == side ? structure_negate(structurer, next->body->test) : next->body->test;
        Node *other = next->successors.items[!at];
        node->body->test = syntax->join(structurer->context, side, node->body->test, second);
        graph_remove_edge(next, shared);
        graph_remove_edge(next, other);
        graph_redirect(structurer->work, node, next, other);
        next->body->test = NULL;
        return true;
    }
    return false;
}

static bool join_successor(const Structurer *structurer, Node *node) {
    Node *next = is_jump(node) ? node->successors.items[0] : NULL;
    if (!next || next == node || next->predecessors.count != 1 || next->zone != node->zone ||
        zone_is_end(next))
        return false;
    work_spend(structurer->work, next->body->statements.count);
    vec_each (statement, &next->body->statements)
        vec_push(structurer->work->arena, &node->body->statements, *statement);
    node->body->test = next->body->test;
    node->body->test_address = next->body->test_address;
    node->body->is_guard = next->body->is_guard;
    next->body->test = NULL;
    next->predecessors.count = 0;
    graph_move_successors(next, node);
    return true;
}

static bool ends_alike(const Structurer *structurer, const Node *a, const Node *b) {
    if (a == b || !is_branch(a) || !is_branch(b) || a->loop != b->loop || a->zone != b->zone)
        return false;
    bool is_negated = a->successors.items[0] != b->successors.items[0];
    if (a->successors.items[0] != b->successors.items[is_negated] ||
        a->successors.items[1] != b->successors.items[!is_negated])
        return false;
    return structurer->syntax->are_equal(
        a->body->test, is_negated ? structure_negate(structurer, b->body->test) : b->body->test);
}

/* Compilers copy a test into each path that leads to it. Sharing it again spares the gotos. */
static bool share_test(const Structurer *structurer, const Node *target) {
    Workspace *work = structurer->work;
    uint32_t count = MIN(target->predecessors.count, MAX_COMPARED);
    for (uint32_t i = 0; i < count * count; i++) {
        Node *first = target->predecessors.items[i / count],
             *second = target->predecessors.items[i % count];
        if (i / count >= i % count || !ends_alike(structurer, first, second)) continue;
        Node *shared = graph_new_node(work, structurer->nodes, first->body->test_address);
        shared->loop = first->loop;
        shared->zone = first->zone;
        shared->body = arena_copy(
            structurer->work->arena,
            &(Body){.test = first->body->test, .test_address = first->body->test_address},
            sizeof(Body));
        graph_move_successors(first, shared);
        while (second->successors.count) graph_remove_edge(second, second->successors.items[0]);
        first->body->test = second->body->test = NULL;
        graph_add_edge(work, first, shared);
        graph_add_edge(work, second, shared);
        return true;
    }
    return false;
}

void structure_join_conditions(const Structurer *structurer) {
    NodeVec *nodes = structurer->nodes;
    Workspace *work = structurer->work;
    vec_each (node, nodes) skip_if_empty(work, *node);
    for (uint32_t i = nodes->count; i--;) {
        while (share_test(structurer, nodes->items[i])) work_spend(work, MAX_COMPARED);
    }
    vec_each (node, nodes) skip_if_empty(work, *node);
    graph_order(work, nodes, NULL, NULL);
    vec_each (node, nodes) {
        while (join_successor(structurer, *node)) continue;
    }
    for (unsigned round = 0, changed = true; changed && round < 4; round++) {
        changed = false;
        for (uint32_t i = nodes->count; i--;) {
            while (join_next_test(structurer, nodes->items[i])) changed = true;
        }
    }
    graph_order(work, nodes, NULL, NULL);
}
