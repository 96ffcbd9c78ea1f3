/* Turns the graph into nested statements. Any jump may be a goto, so the result is right whatever
 * the graph; the work is in seeing that it need not be one. Compilers merge equal tails, and a
 * short one is written out again rather than jumped to. */
#include "base/map.h"
#include "engine/source/layout.h"

enum { MAX_COPIED = 5, MAX_STEPS = 3 };

/* The nodes that can be reached from here without a goto. */
typedef struct {
    Node *follow, *break_to, *continue_to;
    Statement *breakable, *loop;
    unsigned depth;
    const Zone *zone;
} Context;

typedef struct {
    const Structurer *structurer;
    Workspace *work;
    Spot *spots;
    NodeVec deferred; /* Too deep to nest: they go to the end of the function, or of the zone. */
} Nester;

static void write_from(Nester *nester, StatementVec *out, Node *node, Context context);

static Statement *add(Nester *nester, StatementVec *out, StatementKind kind, uint64_t address,
                      Expr *value) {
    work_spend(nester->work, 1);
    vec_push(nester->work->arena, out, statement_new(nester->work->arena, kind, address, value));
    return vec_last(out);
}

static void add_all(Nester *nester, StatementVec *out, const StatementVec *more) {
    work_spend(nester->work, more->count / 4);
    vec_each (statement, more) vec_push(nester->work->arena, out, *statement);
}

static Context followed_by(Context context, Node *follow) {
    context.follow = follow;
    return context;
}

static bool is_free(const Node *node, Context context) {
    return node == context.follow || node == context.break_to || node == context.continue_to;
}

/* Whether all from here on fits in the budget of statements, and needs no goto. */
static bool can_copy(const Node *node, Context context, int *budget) {
    if (is_free(node, context)) return true;
    *budget -= (int)MIN(node->body->statements.count, MAX_COPIED + 1) +
               (node->body->test ? 2 : !node->body->statements.count);
    if (*budget < 0 || node->loop == node || node->cases.count || node->body->is_guard ||
        (node->zone != context.zone && !node->body->fits_any_zone) || zone_is_end(node))
        return false;
    vec_each (next, &node->successors) {
        if (!can_copy(*next, context, budget)) return false;
    }
    return true;
}

/* Adds the if, and after it whichever arm needs no else. */
static void add_if(Nester *nester, StatementVec *out, const Node *node, StatementVec arms[2],
                   unsigned first) {
    if (!arms[first].count ||
        (!statements_are_closed(&arms[first]) && statements_are_closed(&arms[!first])))
        first = !first;
    Expr *test = first ? structure_negate(nester->structurer, node->body->test) : node->body->test;
    Statement *statement = add(nester, out, STATEMENT_IF, node->body->test_address, test);
    statement->body = arms[first];
    if (statements_are_closed(&arms[first])) {
        add_all(nester, out, &arms[!first]);
    } else {
        statement->other = arms[!first];
    }
}

static void add_jump(Nester *nester, StatementVec *out, const Node *from, Node *to,
                     Context context) {
    uint64_t address = from->body->test ? from->body->test_address : from->address;
    int budget = MAX_COPIED;
    if (to == context.follow) return;
    if (to == context.continue_to) {
        add(nester, out, STATEMENT_CONTINUE, address, NULL);
        context.loop->continues++;
    } else if (to == context.break_to) {
        add(nester, out, STATEMENT_BREAK, address, NULL);
        context.breakable->breaks++;
    } else if (!can_copy(to, context, &budget)) {
        add(nester, out, STATEMENT_GOTO, address, NULL)->node = to;
    } else {
        vec_each (original, &to->body->statements)
            *add(nester, out, STATEMENT_DO, 0, NULL) = **original;
        if (to->successors.count == 1) add_jump(nester, out, to, to->successors.items[0], context);
        if (to->successors.count < 2) return;
        StatementVec arms[2] = {0};
        for (unsigned i = 0; i < 2; i++)
            add_jump(nester, &arms[i], to, to->successors.items[i], context);
        add_if(nester, out, to, arms, arms[1].count < arms[0].count);
    }
}

static bool is_inline(const Nester *nester, const Node *from, const Node *to) {
    return !nester->spots[to->index].is_placed && !graph_dominates(to, from);
}

/* Takes an edge. Gives the node if it is still to be written here. */
static Node *take_edge(Nester *nester, StatementVec *out, const Node *from, Node *to,
                       Context context) {
    uint32_t *awaited = &nester->spots[to->index].awaited;
    if (is_inline(nester, from, to) || (*awaited && !graph_dominates(to, from) && !--*awaited)) {
        if (context.depth < nester->structurer->syntax->max_nesting) return to;
        vec_push(nester->work->arena, &nester->deferred, to);
    }
    add_jump(nester, out, from, to, context);
    return NULL;
}

static void write_edge(Nester *nester, StatementVec *out, const Node *from, Node *to,
                       Context context) {
    context.depth++;
    write_from(nester, out, take_edge(nester, out, from, to, context), context);
}

static Node *write_branch(Nester *nester, StatementVec *out, const Node *node, Context context) {
    Node **next = node->successors.items;
    uint32_t weights[2];
    for (unsigned i = 0; i < 2; i++) {
        weights[i] = is_inline(nester, node, next[i]) ? 2 + nester->spots[next[i]->index].weight
                                                      : next[i] == context.follow;
    }
    unsigned light = weights[1] < weights[0];
    StatementVec arms[2] = {0};
    write_edge(nester, &arms[light], node, next[light], context);
    if (statements_are_closed(&arms[light])) {
        add_if(nester, out, node, arms, light);
        return take_edge(nester, out, node, next[!light], context);
    }
    write_edge(nester, &arms[!light], node, next[!light], context);
    add_if(nester, out, node, arms, next[1]->address < next[0]->address);
    return NULL;
}

static bool is_cheap(const Node *node, Context context) {
    int budget = MAX_COPIED;
    return can_copy(node, context, &budget);
}

static bool may_leave_row(const Nester *nester, const Node *merge, bool is_worth_gotos,
                          Context context) {
    for (uint32_t i = 0; i < merge->predecessors.count; i++) {
        if (merge->predecessors.items[i]->zone != merge->zone) return false;
    }
    /* One that leads nowhere can be copied to any jump, so no goto to it is left. */
    if (!nester->structurer->syntax->lets_goto_enter_blocks)
        return !merge->successors.count && is_cheap(merge, followed_by(context, NULL));
    return is_worth_gotos || is_cheap(merge, context);
}

/* A merge in the row makes a goto of every jump past it. Where that costs more than the gotos to it
 * would, it leaves the row, and is written at the last jump to it. */
static void thin_row(Nester *nester, NodeVec *row, const Node *owner, Context context) {
    Workspace *work = nester->work;
    uint32_t first = row->count;
    for (uint32_t i = row->count; i--;) {
        Node *merge = row->items[i], *next = context.follow;
        uint32_t entries = layout_count_entries(merge);
        uint32_t skips =
            !next || is_cheap(next, followed_by(context, NULL))
                ? 0
                : layout_count_edges(work, owner, next) - layout_count_edges(work, merge, next);
        if (entries && skips && skips <= next->predecessors.count &&
            may_leave_row(nester, merge, entries <= skips, context)) {
            nester->spots[merge->index].awaited = entries;
        } else {
            context.follow = row->items[--first] = merge;
        }
    }
    if (first) *row = (NodeVec){row->items + first, row->count - first, row->count - first};
}

/* Writes all but the last of the nodes, which it gives. */
static Node *write_row(Nester *nester, StatementVec *out, const NodeVec *nodes, Context context) {
    context.depth++;
    for (uint32_t i = 0; i + 1 < nodes->count; i++) {
        write_from(nester, out, nodes->items[i], followed_by(context, nodes->items[i + 1]));
    }
    return nodes->count ? vec_last(nodes) : NULL;
}

static int by_index(const void *a, const void *b) {
    return COMPARE((*(Node *const *)a)->index, (*(Node *const *)b)->index);
}

static int by_target(const void *a, const void *b) {
    const Case *left = a, *right = b;
    return left->target != right->target ? COMPARE(left->target->index, right->target->index)
                                         : COMPARE(left->value, right->value);
}

static void add_case_labels(Nester *nester, StatementVec *out, const Node *node, const Node *target,
                            uint32_t *next) {
    for (; *next < node->cases.count && node->cases.items[*next].target == target; ++*next) {
        if (target != node->fallback)
            add(nester, out, STATEMENT_CASE, target->address, node->cases.items[*next].label);
    }
    if (target == node->fallback) add(nester, out, STATEMENT_CASE, target->address, NULL);
}

/* The merge with the most ways in ends the switch. Those before it are shared tails of cases. */
static NodeVec take_inner_merges(Nester *nester, const Node *node, Context context) {
    NodeVec *merges = &nester->spots[node->index].merges, inner = {0};
    uint32_t end = merges->count, most = layout_count_edges(nester->work, node, context.follow);
    for (uint32_t i = merges->count; i--;) {
        uint32_t count = merges->items[i]->predecessors.count;
        if (count <= most) continue;
        most = count;
        end = i;
    }
    for (uint32_t i = 0; i < end; i++) vec_push(nester->work->arena, &inner, merges->items[i]);
    if (end) *merges = (NodeVec){merges->items + end, merges->count - end};
    return inner;
}

static void write_switch(Nester *nester, StatementVec *out, Node *node, NodeVec items,
                         Context context) {
    Workspace *work = nester->work;
    Statement *statement =
        add(nester, out, STATEMENT_SWITCH, node->body->test_address, node->body->test);
    Map is_inner = {0};
    vec_each (item, &items) map_put(work->arena, &is_inner, (*item)->index, 0);
    vec_each (next, &node->successors) {
        if (map_get(&is_inner, (*next)->index) == NONE) vec_push(work->arena, &items, *next);
    }
    vec_sort(&items, by_index);
    vec_sort(&node->cases, by_target);
    context.break_to = context.follow;
    context.breakable = statement;
    context.depth++;
    for (uint32_t i = 0, next_case = 0; i < items.count; i++) {
        Node *item = items.items[i], *next = i + 1 < items.count ? items.items[i + 1] : NULL;
        StatementVec unwanted = {0};
        bool is_implied = item == node->fallback && item == context.break_to;
        add_case_labels(nester, is_implied ? &unwanted : &statement->body, node, item, &next_case);
        statement->breaks += is_implied;
        if (is_implied) continue;
        bool is_own = map_get(&is_inner, item->index) != NONE;
        bool falls = next && map_get(&is_inner, next->index) != NONE &&
                     (is_own || is_inline(nester, node, item)) &&
                     layout_count_edges(work, item, next);
        Context inner = falls ? followed_by(context, next) : context;
        write_from(nester, &statement->body,
                   is_own ? item : take_edge(nester, &statement->body, node, item, inner), inner);
        if (falls || statements_are_closed(&statement->body)) continue;
        add(nester, &statement->body, STATEMENT_BREAK, item->address, NULL);
        statement->breaks++;
    }
    statement->ends_flow = !statement->breaks;
}

/* All of a function, or of a zone. */
static void write_whole(Nester *nester, StatementVec *out, Node *entry, Context context) {
    uint32_t first = nester->deferred.count;
    write_from(nester, out, entry, context);
    if (first < nester->deferred.count && context.follow && !statements_are_closed(out))
        add(nester, out, STATEMENT_GOTO, entry->address, NULL)->node = context.follow;
    for (uint32_t i = first; i < nester->deferred.count; i++) {
        Node *node = nester->deferred.items[i];
        nester->spots[node->index].is_placed = true;
        write_from(nester, out, node, (Context){.depth = context.depth, .zone = context.zone});
    }
    nester->deferred.count = first;
}

static void write_try(Nester *nester, StatementVec *out, const Node *guard, Context context) {
    Statement *whole = add(nester, out, STATEMENT_TRY, guard->successors.items[0]->address, NULL);
    whole->ends_flow = true;
    /* Zones can only nest. */
    if (context.depth >= 2 * nester->structurer->syntax->max_nesting)
        longjmp(*nester->work->abandon, 1);
    vec_each (entry, &guard->successors) {
        Zone *zone = (*entry)->zone;
        Statement *part = zone->kind == ZONE_TRY ? whole
                                                 : add(nester, &whole->other, STATEMENT_HANDLER,
                                                       (*entry)->address, NULL);
        bool goes_on = zone->kind == ZONE_TRY || zone->kind == ZONE_CATCH;
        Context inner = goes_on ? context : (Context){zone->end};
        inner.depth = context.depth + 1;
        inner.zone = part->zone = zone;
        write_whole(nester, &part->body, *entry, inner);
        if (zone->end && zone->end->index != NONE)
            add(nester, &part->body, STATEMENT_LABEL, zone->end->address, NULL)->node = zone->end;
        if (goes_on && !statements_are_closed(&part->body)) whole->ends_flow = false;
    }
}

/* A node and its merges. Gives what is to be written next, in the same context. */
static Node *write_node(Nester *nester, StatementVec *out, Node *node, Context context) {
    NodeVec cases = node->cases.count ? take_inner_merges(nester, node, context) : (NodeVec){0};
    NodeVec *merges = &nester->spots[node->index].merges;
    if (!node->cases.count) thin_row(nester, merges, node, context);
    Context inner = merges->count ? followed_by(context, merges->items[0]) : context;
    Node *next = NULL;
    add_all(nester, out, &node->body->statements);
    if (node->body->is_guard) {
        write_try(nester, out, node, inner);
    } else if (node->cases.count) {
        write_switch(nester, out, node, cases, inner);
    } else if (node->successors.count == 2) {
        next = write_branch(nester, out, node, inner);
    } else if (node->successors.count) {
        next = take_edge(nester, out, node, node->successors.items[0], inner);
    }
    if (!merges->count) return next;
    inner.depth++;
    write_from(nester, out, next, inner);
    return write_row(nester, out, merges, context);
}

/* A short latch that several paths reach becomes the loop's steps, so that they can `continue`. */
static Node *take_latch(Nester *nester, Statement *loop, Node *header, const Node *break_to) {
    Node *latch = nester->spots[header->index].latch;
    if (!latch || latch == header || latch->loop != header || latch->cases.count ||
        latch->zone != header->zone)
        return NULL;
    NodeVec *merges = &nester->spots[nester->spots[latch->index].anchor->index].merges;
    uint32_t at = graph_position(merges, latch);
    if (at == NONE || latch->body->statements.count > MAX_STEPS) return NULL;
    bool (*is_step)(const Statement *) = nester->structurer->syntax->is_step;
    vec_each (statement, &latch->body->statements) {
        if (is_step && !is_step(*statement)) return NULL;
    }
    if (latch->body->test) {
        bool repeats_if_true = latch->successors.items[0] == header;
        if (latch->successors.items[repeats_if_true] != break_to ||
            (latch->body->statements.count && !nester->structurer->syntax->has_comma_operator))
            return NULL;
        loop->kind = STATEMENT_DO_WHILE;
        loop->value = repeats_if_true ? latch->body->test
                                      : structure_negate(nester->structurer, latch->body->test);
        loop->address = latch->body->test_address;
    }
    memmove(merges->items + at, merges->items + at + 1, (--merges->count - at) * sizeof latch);
    loop->steps = latch->body->statements;
    return latch;
}

static Node *write_loop(Nester *nester, StatementVec *out, Node *header, Context context) {
    NodeVec *after = &nester->spots[header->index].after_loop;
    thin_row(nester, after, header, context);
    layout_choose_exit(nester->work, nester->spots, header, context.follow);
    Statement *loop = add(nester, out, STATEMENT_WHILE, header->address, NULL);
    Node *break_to = after->count ? after->items[0] : context.follow;
    Node *latch = take_latch(nester, loop, header, break_to), *again = latch ? latch : header;
    Context inner = {again, break_to, again, loop, loop, context.depth + 1, context.zone};
    write_from(nester, &loop->body, write_node(nester, &loop->body, header, inner), inner);
    if (latch) add(nester, &loop->body, STATEMENT_LABEL, latch->address, NULL)->node = latch;
    loop->ends_flow = !loop->value && !loop->breaks;
    return write_row(nester, out, after, context);
}

static void write_from(Nester *nester, StatementVec *out, Node *node, Context context) {
    while (node) {
        if (nester->spots[node->index].is_placed || node->loop == node) {
            add(nester, out, STATEMENT_LABEL, node->address, NULL)->node = node;
        }
        node = node->loop == node ? write_loop(nester, out, node, context)
                                  : write_node(nester, out, node, context);
    }
}

StatementVec structure_nest(const Structurer *structurer) {
    Nester nester = {structurer, structurer->work, layout_find(structurer)};
    StatementVec statements = {0};
    write_whole(&nester, &statements, structurer->nodes->items[0], (Context){0});
    return statements;
}
