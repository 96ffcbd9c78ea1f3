#include "engine/source/layout.h"

/* An arm with more statements than this is worth a goto, to keep it out of a loop. */
enum { HEAVY = 48 };

uint32_t layout_count_edges(Workspace *work, const Node *from, const Node *to) {
    uint32_t count = 0;
    work_spend(work, to ? to->predecessors.count / 8 : 0);
    for (uint32_t i = 0; to && i < to->predecessors.count; i++) {
        const Node *source = to->predecessors.items[i];
        count += graph_dominates(from, source) &&
                 (!graph_dominates(to, source) || graph_dominates(to, from));
    }
    return count;
}

uint32_t layout_count_entries(const Node *node) {
    uint32_t count = 0;
    vec_each (from, &node->predecessors) {
        if (graph_dominates(node, *from)) continue;
        if ((*from)->index > node->index) return 0;
        count++;
    }
    return count;
}

bool zone_is_entry(const Node *node) {
    for (uint32_t i = 0; node->zone && i < node->predecessors.count; i++) {
        if (node->predecessors.items[i]->body->is_guard) return true;
    }
    return false;
}

static void place(const Structurer *structurer, Spot *spots, Node *node) {
    Spot *spot = &spots[node->index];
    uint32_t entries = 0, latches = 0;
    vec_each (from, &node->predecessors) {
        bool is_back = graph_dominates(node, *from);
        if (is_back) spot->latch = latches++ ? NULL : *from;
        entries += !is_back;
    }
    spot->anchor = node->dominator;
    if (zone_is_entry(node)) {
        node->zone->guard = node->dominator;
        return;
    }
    spot->is_placed = zone_is_end(node);
    if (spot->is_placed) return;
    while (spot->anchor->zone != node->zone) {
        work_spend(structurer->work, 1);
        /* Some edge enters a zone from the side. */
        if (!spot->anchor->zone) longjmp(*structurer->work->abandon, 1);
        spot->anchor = spot->anchor->zone->guard;
    }
    Node *left = NULL;
    for (Node *loop = spot->anchor->loop; !graph_loop_holds(loop, node) && loop->zone == node->zone;
         loop = loop->outer_loop) {
        work_spend(structurer->work, 1);
        left = loop;
    }
    spot->is_placed = entries > 1 || spot->anchor != node->dominator;
    if (!spot->is_placed && !left) return;
    NodeVec *list = !spot->is_placed ? &spots[node->dominator->loop->index].exits
                    : left           ? &spots[left->index].after_loop
                                     : &spots[spot->anchor->index].merges;
    vec_push(structurer->work->arena, list, node);
}

Spot *layout_find(const Structurer *structurer) {
    const NodeVec *nodes = structurer->nodes;
    Spot *spots = arena_new(structurer->work->arena, Spot, nodes->count);
    /* For each node: the least depth that an edge from what it dominates escapes to. */
    uint32_t *escapes = memset(arena_new(structurer->work->arena, uint32_t, nodes->count), 0xff,
                               nodes->count * sizeof *escapes);
    for (uint32_t i = 1; i < nodes->count; i++) place(structurer, spots, nodes->items[i]);
    for (uint32_t i = nodes->count; i--;) {
        const Node *node = nodes->items[i];
        vec_each (next, &node->successors) {
            bool is_stop = !(*next)->successors.count && (*next)->body->statements.count <= 1;
            if (!is_stop)
                escapes[i] = MIN(escapes[i], (*next)->depth - !graph_dominates(*next, node));
        }
        spots[i].is_open = escapes[i] < node->depth;
        spots[i].weight += node->body->statements.count + (node->body->test != NULL);
        if (!i) break;
        spots[node->dominator->index].weight += spots[i].weight;
        escapes[node->dominator->index] = MIN(escapes[node->dominator->index], escapes[i]);
    }
    return spots;
}

static uint64_t claim_of(const Spot *spots, const Node *header, const Node *exit) {
    const Spot *spot = &spots[exit->index];
    bool is_at_an_end = exit->dominator == header || exit->dominator == spots[header->index].latch;
    bool goes_on = header->outer_loop && graph_loop_holds(header->outer_loop, exit);
    return (uint64_t)goes_on << 34 | (uint64_t)spot->is_open << 33 |
           (spot->weight + (is_at_an_end ? 8 : 0));
}

void layout_choose_exit(Workspace *work, Spot *spots, Node *header, const Node *follow) {
    Spot *spot = &spots[header->index];
    Node *best = NULL;
    vec_each (exit, &spot->exits) {
        if (!best || claim_of(spots, header, *exit) > claim_of(spots, header, best)) best = *exit;
    }
    if (!best) return;
    const Node *rival = spot->after_loop.count ? spot->after_loop.items[0] : follow;
    uint32_t lost = layout_count_edges(work, header, rival) - layout_count_edges(work, best, rival);
    bool is_stop = rival && !rival->successors.count && rival->body->statements.count <= 1;
    if (lost > (spots[best->index].weight > HEAVY) && !(is_stop && spots[best->index].weight > 2))
        return;
    NodeVec row = {0};
    spots[best->index].is_placed = true;
    vec_push(work->arena, &row, best);
    vec_each (merge, &spot->after_loop) vec_push(work->arena, &row, *merge);
    spot->after_loop = row;
}
