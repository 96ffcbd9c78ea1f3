/* Compilers reuse a variable for unrelated values. The assignments that can reach one use belong
 * together, and each such web becomes a variable. */
#include "engine/csharp/simplify/simplify.h"

typedef struct {
    Expr *expr;
    Node *node;
    bool is_set;
    uint32_t web;
    uint64_t address;
} Mention;

typedef VEC(Mention) MentionVec;

typedef struct {
    Routine *routine;
    MentionVec *mentions; /* By variable, in the order of nodes and of evaluation. */
    Node *node;
    uint64_t address;
    IndexVec parents;
    /* By node, and good where the stamp is that of the variable. */
    uint32_t *last_set, *set_stamps, *on_entry, *entry_stamps;
    NodeVec todo;
} Splitter;

static void mention(Splitter *splitter, Expr *expr, bool is_set) {
    Local *local = cs_local(expr);
    if (local->routine != splitter->routine || local->kind > LOCAL_NAMED ||
        local->kind == LOCAL_TEMPORARY)
        return;
    for (const Zone *zone = splitter->node->zone; is_set && zone; zone = zone->outer)
        local->is_set_in_handler |= zone->kind >= ZONE_FINALLY;
    vec_push(splitter->routine->arena, &splitter->mentions[local->index],
             {expr, splitter->node, is_set, .address = splitter->address});
}

static bool is_out(const Splitter *splitter, const Expr *call, uint32_t operand) {
    uint32_t first = call->kind == CS_CALL && call->member->has_this;
    return (call->kind == CS_CALL || call->kind == CS_NEW) && operand >= first &&
           operand - first < call->member->parameters.count &&
           cs_passing(splitter->routine->job->csharp, call->member, operand - first) == PASS_OUT;
}

/* The address of a variable is harmless while it is only passed to what uses it at once. */
static void visit(Splitter *splitter, Expr *expr, bool may_keep_address) {
    if (expr->kind == CS_LOCAL) mention(splitter, expr, false);
    if (expr->kind == CS_ADDRESS && may_keep_address) {
        const Expr *place = expr->in[0];
        while (place->kind == CS_FIELD && place->count && place->in[0]->kind == CS_ADDRESS)
            place = place->in[0]->in[0];
        if (cs_local(place)) cs_local(place)->is_shared = true;
    }
    bool sets = cs_is_store(expr) && cs_local(expr->in[0]);
    bool only_uses = expr->kind == CS_FIELD || expr->kind == CS_TARGET || expr->kind == CS_AWAIT ||
                     expr->kind == CS_PROPERTY ||
                     ((expr->kind == CS_CALL || expr->kind == CS_NEW) &&
                      !(may_keep_address && expr->type->kind == ELEMENT_REFERENCE));
    for (uint32_t i = sets; i < expr->count; i++) {
        Expr *operand = expr->in[i];
        if (operand->kind != CS_ADDRESS || !cs_local(operand->in[0]) || !is_out(splitter, expr, i))
            visit(splitter, operand, !only_uses);
    }
    for (uint32_t i = 0; i < expr->count; i++) {
        Expr *operand = expr->in[i];
        if (operand->kind == CS_ADDRESS && cs_local(operand->in[0]) && is_out(splitter, expr, i))
            mention(splitter, operand->in[0], true);
    }
    if (sets) mention(splitter, expr->in[0], true);
}

static uint32_t new_web(Splitter *splitter) {
    vec_push(splitter->routine->arena, &splitter->parents, splitter->parents.count);
    return splitter->parents.count - 1;
}

static uint32_t root_of(Splitter *splitter, uint32_t web) {
    uint32_t *parents = splitter->parents.items;
    while (parents[web] != web) web = parents[web] = parents[parents[web]];
    return web;
}

static void unite(Splitter *splitter, uint32_t a, uint32_t b) {
    splitter->parents.items[root_of(splitter, a)] = root_of(splitter, b);
}

static uint32_t web_on_entry(Splitter *splitter, Node *node, uint32_t stamp) {
    if (splitter->entry_stamps[node->index] != stamp) {
        splitter->entry_stamps[node->index] = stamp;
        splitter->on_entry[node->index] = new_web(splitter);
        vec_push(splitter->routine->arena, &splitter->todo, node);
    }
    return splitter->on_entry[node->index];
}

/* A handler may see any value that was set in the zones beside it. True if its filter sets one. */
static bool join_guarded(Splitter *splitter, const MentionVec *mentions, const Node *entry) {
    bool is_filtered = false;
    work_spend(&splitter->routine->job->work, mentions->count);
    vec_each (item, mentions) {
        const Zone *zone = item->node->zone;
        while (zone && zone->guard != entry->zone->guard) zone = zone->outer;
        if (!item->is_set || !zone || zone == entry->zone ||
            (zone->kind == ZONE_CATCH && entry->zone->kind <= ZONE_CATCH))
            continue;
        unite(splitter, item->web, splitter->on_entry[entry->index]);
        is_filtered |= zone->kind == ZONE_FILTER && zone->clause == entry->zone->clause;
    }
    return is_filtered;
}

static void find_webs(Splitter *splitter, MentionVec *mentions, uint32_t stamp) {
    splitter->parents.count = 0;
    vec_each (item, mentions) {
        uint32_t at = item->node->index;
        item->web = item->is_set                        ? new_web(splitter)
                    : splitter->set_stamps[at] == stamp ? splitter->last_set[at]
                                                        : web_on_entry(splitter, item->node, stamp);
        if (!item->is_set) continue;
        splitter->set_stamps[at] = stamp;
        splitter->last_set[at] = item->web;
    }
    while (splitter->todo.count) {
        const Node *node = vec_pop(&splitter->todo);
        work_spend(&splitter->routine->job->work, node->predecessors.count);
        if (zone_is_entry(node) && node->zone->kind != ZONE_TRY &&
            join_guarded(splitter, mentions, node))
            continue;
        vec_each (from, &node->predecessors) {
            uint32_t at = (*from)->index, web = splitter->set_stamps[at] == stamp
                                                    ? splitter->last_set[at]
                                                    : web_on_entry(splitter, *from, stamp);
            unite(splitter, web, splitter->on_entry[node->index]);
        }
    }
}

static bool is_in_clause(const Zone *zone, const Expr *clause) {
    while (zone && zone->clause != clause) zone = zone->outer;
    return zone;
}

static void find_outliving(Splitter *splitter, const MentionVec *mentions) {
    Map clauses = {0};
    for (uint32_t i = 0; i < mentions->count; i++) {
        const Mention *item = &mentions->items[i];
        const Zone *zone = item->node->zone;
        if (item->is_set && zone && zone->clause)
            map_put(splitter->routine->arena, &clauses, item->expr->local->index, i);
    }
    vec_each (item, mentions) {
        uint32_t set = map_get(&clauses, item->expr->local->index);
        if (set != NONE && !is_in_clause(item->node->zone, mentions->items[set].node->zone->clause))
            item->expr->local->outlives_handler = true;
    }
}

static void split(Splitter *splitter, Local *local) {
    Routine *routine = splitter->routine;
    MentionVec *mentions = &splitter->mentions[local->index];
    uint32_t stamp = local->index + 1;
    find_webs(splitter, mentions, stamp);
    uint32_t unset =
        splitter->entry_stamps[0] == stamp ? root_of(splitter, splitter->on_entry[0]) : NONE;
    if (local->is_shared || local->is_set_in_handler || local->type->is_pinned) {
        local->is_unset = unset != NONE;
        return;
    }
    Local **by_web = arena_new(routine->arena, Local *, splitter->parents.count);
    vec_each (item, mentions) {
        uint32_t web = root_of(splitter, item->web);
        if (!by_web[web]) {
            by_web[web] = item == mentions->items ? local
                                                  : cs_new_local(routine, local->kind, local->type,
                                                                 item->address, local->number);
            by_web[web]->hint = local->hint;
            by_web[web]->is_hoisted = local->is_hoisted;
            by_web[web]->is_unset = web == unset;
        }
        item->expr->local = by_web[web];
    }
}

void cs_split_locals(Routine *routine) {
    uint32_t count = routine->locals.count, nodes = routine->nodes.count;
    uint32_t *tables = arena_new(routine->arena, uint32_t, 4 * nodes);
    Splitter splitter = {routine,
                         arena_new(routine->arena, MentionVec, count),
                         .last_set = tables,
                         tables + nodes,
                         tables + 2 * nodes,
                         tables + 3 * nodes};
    vec_each (node, &routine->nodes) {
        splitter.node = *node;
        vec_each (statement, &(*node)->body->statements) {
            splitter.address = (*statement)->address;
            if ((*statement)->value) visit(&splitter, (*statement)->value, true);
        }
        if ((*node)->body->test) visit(&splitter, (*node)->body->test, true);
    }
    for (uint32_t i = 0; i < count; i++) {
        if (splitter.mentions[i].count) split(&splitter, routine->locals.items[i]);
        find_outliving(&splitter, &splitter.mentions[i]);
    }
}
