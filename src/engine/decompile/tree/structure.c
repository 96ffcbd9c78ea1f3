/* Turns the graph into nested statements. Any jump may be a goto, so the result is right whatever
 * the graph; the work is in seeing that it need not be one. Compilers merge equal tails, and a
 * short one is written out again rather than jumped to. */
#include "engine/decompile/tree/expr.h"
#include "engine/decompile/tree/layout.h"

enum { MAX_NESTING = 48, MAX_COPIED = 5, MAX_STEPS = 3 };

/* The nodes that can be reached from here without a goto. */
typedef struct {
    Node *follow, *break_to, *continue_to;
    Statement *breakable, *loop;
    unsigned depth;
} Context;

typedef struct {
    Tree *tree;
    Spot *spots;
    NodeVec deferred; /* Too deep to nest: they go to the end of the function. */
} Structurer;

static void write_from(Structurer *structurer, StatementVec *out, Node *node, Context context);

static Statement *add(Structurer *structurer, StatementVec *out, StatementKind kind,
                      uint64_t address, Expr *value) {
    ssa_spend(structurer->tree->ssa, 1);
    vec_push(structurer->tree->arena, out,
             tree_new_statement(structurer->tree, kind, address, value));
    return vec_last(out);
}

static void add_all(Structurer *structurer, StatementVec *out, const StatementVec *more) {
    ssa_spend(structurer->tree->ssa, more->count / 4);
    vec_each (statement, more) vec_push(structurer->tree->arena, out, *statement);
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
    if (*budget < 0 || node->loop == node || node->cases.count) return false;
    vec_each (next, &node->successors) {
        if (!can_copy(*next, context, budget)) return false;
    }
    return true;
}

/* Adds the if, and after it whichever arm needs no else. */
static void add_if(Structurer *structurer, StatementVec *out, const Node *node,
                   StatementVec arms[2], unsigned first) {
    if (!arms[first].count || (!tree_is_closed(&arms[first]) && tree_is_closed(&arms[!first])))
        first = !first;
    Expr *test = first ? expr_not(structurer->tree, node->body->test) : node->body->test;
    Statement *statement = add(structurer, out, STATEMENT_IF, node->body->test_address, test);
    statement->body = arms[first];
    if (tree_is_closed(&arms[first])) {
        add_all(structurer, out, &arms[!first]);
    } else {
        statement->other = arms[!first];
    }
}

static void add_jump(Structurer *structurer, StatementVec *out, const Node *from, Node *to,
                     Context context) {
    uint64_t address = from->body->test ? from->body->test_address : from->address;
    int budget = MAX_COPIED;
    if (to == context.follow) return;
    if (to == context.continue_to) {
        add(structurer, out, STATEMENT_CONTINUE, address, NULL);
        context.loop->continues++;
    } else if (to == context.break_to) {
        add(structurer, out, STATEMENT_BREAK, address, NULL);
        context.breakable->breaks++;
    } else if (!can_copy(to, context, &budget)) {
        add(structurer, out, STATEMENT_GOTO, address, NULL)->node = to;
    } else {
        vec_each (original, &to->body->statements)
            *add(structurer, out, STATEMENT_DO, 0, NULL) = **original;
        if (to->successors.count == 1)
            add_jump(structurer, out, to, to->successors.items[0], context);
        if (to->successors.count < 2) return;
        StatementVec arms[2] = {0};
        for (unsigned i = 0; i < 2; i++)
            add_jump(structurer, &arms[i], to, to->successors.items[i], context);
        add_if(structurer, out, to, arms, arms[1].count < arms[0].count);
    }
}

static bool is_inline(const Structurer *structurer, const Node *from, const Node *to) {
    return !structurer->spots[to->index].is_placed && !graph_dominates(to, from);
}

/* Takes an edge. Gives the node if it is still to be written here. */
static Node *take_edge(Structurer *structurer, StatementVec *out, const Node *from, Node *to,
                       Context context) {
    uint32_t *awaited = &structurer->spots[to->index].awaited;
    if (is_inline(structurer, from, to) ||
        (*awaited && !graph_dominates(to, from) && !--*awaited)) {
        if (context.depth < MAX_NESTING) return to;
        vec_push(structurer->tree->arena, &structurer->deferred, to);
    }
    add_jump(structurer, out, from, to, context);
    return NULL;
}

static void write_edge(Structurer *structurer, StatementVec *out, const Node *from, Node *to,
                       Context context) {
    context.depth++;
    write_from(structurer, out, take_edge(structurer, out, from, to, context), context);
}

static Node *write_branch(Structurer *structurer, StatementVec *out, const Node *node,
                          Context context) {
    Node **next = node->successors.items;
    uint32_t weights[2];
    for (unsigned i = 0; i < 2; i++) {
        weights[i] = is_inline(structurer, node, next[i])
                         ? 2 + structurer->spots[next[i]->index].weight
                         : next[i] == context.follow;
    }
    unsigned light = weights[1] < weights[0];
    StatementVec arms[2] = {0};
    write_edge(structurer, &arms[light], node, next[light], context);
    if (tree_is_closed(&arms[light])) {
        add_if(structurer, out, node, arms, light);
        return take_edge(structurer, out, node, next[!light], context);
    }
    write_edge(structurer, &arms[!light], node, next[!light], context);
    add_if(structurer, out, node, arms, next[1]->address < next[0]->address);
    return NULL;
}

static bool is_cheap(const Node *node, Context context) {
    int budget = MAX_COPIED;
    return can_copy(node, context, &budget);
}

/* A merge in the row makes a goto of every jump past it. Where that costs more than the gotos to it
 * would, it leaves the row, and is written at the last jump to it. */
static void thin_row(Structurer *structurer, NodeVec *row, const Node *owner, Context context) {
    Ssa *ssa = structurer->tree->ssa;
    uint32_t first = row->count;
    for (uint32_t i = row->count; i--;) {
        Node *merge = row->items[i], *next = context.follow;
        uint32_t entries = layout_count_entries(merge);
        uint32_t skips =
            !next || is_cheap(next, followed_by(context, NULL))
                ? 0
                : layout_count_edges(ssa, owner, next) - layout_count_edges(ssa, merge, next);
        if (entries && skips && skips <= next->predecessors.count &&
            (entries <= skips || is_cheap(merge, context))) {
            structurer->spots[merge->index].awaited = entries;
        } else {
            context.follow = row->items[--first] = merge;
        }
    }
    if (first) *row = (NodeVec){row->items + first, row->count - first, row->count - first};
}

/* Writes all but the last of the nodes, which it gives. */
static Node *write_row(Structurer *structurer, StatementVec *out, const NodeVec *nodes,
                       Context context) {
    context.depth++;
    for (uint32_t i = 0; i + 1 < nodes->count; i++) {
        write_from(structurer, out, nodes->items[i], followed_by(context, nodes->items[i + 1]));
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

static void add_case_labels(Structurer *structurer, StatementVec *out, const Node *node,
                            const Node *target, uint32_t *next) {
    Tree *tree = structurer->tree;
    const Expr *selector = node->body->test;
    unsigned size = node->end->in[0]->size;
    for (; *next < node->cases.count && node->cases.items[*next].target == target; ++*next) {
        uint64_t number = node->cases.items[*next].value;
        bool is_named = selector->type->size == size && selector->type->kind == TYPE_INTEGER &&
                        !(number & ir_sign_bit(size));
        Expr *label = is_named ? expr_constant(tree, number, selector->type)
                               : expr_number(tree, number, size, selector->may_be_negative);
        if (target != node->fallback) add(structurer, out, STATEMENT_CASE, target->address, label);
    }
    if (target == node->fallback) add(structurer, out, STATEMENT_CASE, target->address, NULL);
}

/* The merge with the most ways in ends the switch. Those before it are shared tails of cases. */
static NodeVec take_inner_merges(Structurer *structurer, const Node *node, Context context) {
    NodeVec *merges = &structurer->spots[node->index].merges, inner = {0};
    uint32_t end = merges->count,
             most = layout_count_edges(structurer->tree->ssa, node, context.follow);
    for (uint32_t i = merges->count; i--;) {
        uint32_t count = merges->items[i]->predecessors.count;
        if (count <= most) continue;
        most = count;
        end = i;
    }
    for (uint32_t i = 0; i < end; i++) vec_push(structurer->tree->arena, &inner, merges->items[i]);
    if (end) *merges = (NodeVec){merges->items + end, merges->count - end};
    return inner;
}

static void write_switch(Structurer *structurer, StatementVec *out, Node *node, NodeVec items,
                         Context context) {
    Ssa *ssa = structurer->tree->ssa;
    Statement *statement =
        add(structurer, out, STATEMENT_SWITCH, node->body->test_address, node->body->test);
    Map is_inner = {0};
    vec_each (item, &items) map_put(ssa->arena, &is_inner, (*item)->index, 0);
    vec_each (next, &node->successors) {
        if (map_get(&is_inner, (*next)->index) == NONE) vec_push(ssa->arena, &items, *next);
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
        add_case_labels(structurer, is_implied ? &unwanted : &statement->body, node, item,
                        &next_case);
        statement->breaks += is_implied;
        if (is_implied) continue;
        bool is_own = map_get(&is_inner, item->index) != NONE;
        bool falls = next && map_get(&is_inner, next->index) != NONE &&
                     (is_own || is_inline(structurer, node, item)) &&
                     layout_count_edges(ssa, item, next);
        Context inner = falls ? followed_by(context, next) : context;
        write_from(structurer, &statement->body,
                   is_own ? item : take_edge(structurer, &statement->body, node, item, inner),
                   inner);
        if (falls || tree_is_closed(&statement->body)) continue;
        add(structurer, &statement->body, STATEMENT_BREAK, item->address, NULL);
        statement->breaks++;
    }
    statement->ends_flow = !statement->breaks;
}

/* A node and its merges. Gives what is to be written next, in the same context. */
static Node *write_node(Structurer *structurer, StatementVec *out, Node *node, Context context) {
    NodeVec cases = node->cases.count ? take_inner_merges(structurer, node, context) : (NodeVec){0};
    NodeVec *merges = &structurer->spots[node->index].merges;
    if (!node->cases.count) thin_row(structurer, merges, node, context);
    Context inner = merges->count ? followed_by(context, merges->items[0]) : context;
    Node *next = NULL;
    add_all(structurer, out, &node->body->statements);
    if (node->cases.count) {
        write_switch(structurer, out, node, cases, inner);
    } else if (node->successors.count == 2) {
        next = write_branch(structurer, out, node, inner);
    } else if (node->successors.count) {
        next = take_edge(structurer, out, node, node->successors.items[0], inner);
    }
    if (!merges->count) return next;
    inner.depth++;
    write_from(structurer, out, next, inner);
    return write_row(structurer, out, merges, context);
}

/* A short latch that several paths reach becomes the loop's steps, so that they can `continue`. */
static Node *take_latch(Structurer *structurer, Statement *loop, Node *header,
                        const Node *break_to) {
    Node *latch = structurer->spots[header->index].latch;
    if (!latch || latch == header || latch->loop != header || latch->cases.count) return NULL;
    NodeVec *merges = &structurer->spots[latch->dominator->index].merges;
    uint32_t at = graph_position(merges, latch);
    if (at == NONE || latch->body->statements.count > MAX_STEPS) return NULL;
    if (latch->body->test) {
        bool repeats_if_true = latch->successors.items[0] == header;
        if (latch->successors.items[repeats_if_true] != break_to) return NULL;
        loop->kind = STATEMENT_DO_WHILE;
        loop->value =
            repeats_if_true ? latch->body->test : expr_not(structurer->tree, latch->body->test);
        loop->address = latch->body->test_address;
    }
    memmove(merges->items + at, merges->items + at + 1, (--merges->count - at) * sizeof latch);
    loop->steps = latch->body->statements;
    return latch;
}

static Node *write_loop(Structurer *structurer, StatementVec *out, Node *header, Context context) {
    NodeVec *after = &structurer->spots[header->index].after_loop;
    thin_row(structurer, after, header, context);
    layout_choose_exit(structurer->tree, structurer->spots, header, context.follow);
    Statement *loop = add(structurer, out, STATEMENT_WHILE, header->address, NULL);
    Node *break_to = after->count ? after->items[0] : context.follow;
    Node *latch = take_latch(structurer, loop, header, break_to), *again = latch ? latch : header;
    Context inner = {again, break_to, again, loop, loop, context.depth + 1};
    write_from(structurer, &loop->body, write_node(structurer, &loop->body, header, inner), inner);
    if (latch) add(structurer, &loop->body, STATEMENT_LABEL, latch->address, NULL)->node = latch;
    loop->ends_flow = !loop->value && !loop->breaks;
    return write_row(structurer, out, after, context);
}

static void write_from(Structurer *structurer, StatementVec *out, Node *node, Context context) {
    while (node) {
        if (structurer->spots[node->index].is_placed || node->loop == node) {
            add(structurer, out, STATEMENT_LABEL, node->address, NULL)->node = node;
        }
        node = node->loop == node ? write_loop(structurer, out, node, context)
                                  : write_node(structurer, out, node, context);
    }
}

void tree_structure(Tree *tree) {
    Structurer structurer = {tree, layout_find(tree)};
    write_from(&structurer, &tree->statements, tree->ssa->nodes.items[0], (Context){0});
    for (uint32_t i = 0; i < structurer.deferred.count; i++) {
        Node *node = structurer.deferred.items[i];
        structurer.spots[node->index].is_placed = true;
        write_from(&structurer, &tree->statements, node, (Context){0});
    }
}
