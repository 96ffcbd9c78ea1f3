/* Gathers the sites that share a handler into a try, the outermost first. Where the code between
 * them makes a call that the handler does not cover, they get several, which share it by a goto. */
#include "engine/decompile/exceptions/exceptions.h"
#include "engine/decompile/tree/expr.h"

enum { MOST_HOISTED_NODES = 4 };

/* A node of the graph, while its `end` says that it has the edges of exceptions. */
typedef struct {
    Node *node;
    Unwind left;     /* The landings that no try has taken yet. */
    NodeVec targets; /* Where each leads. */
} Site;

typedef struct {
    Tree *tree;
    Workspace *work;
    NodeVec *nodes;
    VEC(Site) sites;
} Zoner;

typedef VEC(Site *) SiteVec;

static bool has_kind(const Expr *expr, bool (*is_it)(const Expr *)) {
    for (uint32_t i = 0; expr && i < expr->count; i++) {
        if (has_kind(expr->in[i], is_it)) return true;
    }
    return expr && is_it(expr);
}

static bool is_call(const Expr *expr) {
    return expr->kind == EXPR_CALL;
}

/* C's functions and operator delete throw nothing, unless they are given a function that does. */
static bool never_throws(const ApiFunction *api) {
    if (!api || strcasestr(api->name, "throw") || text_starts_with(api->name, "_Zn") ||
        text_starts_with(api->name, "_Unwind") || text_starts_with(api->name, "__cxa_bad"))
        return false;
    for (uint32_t i = 0; i < api->type->count; i++) {
        const Type *type = api->type->members[i].type;
        if (type->kind == TYPE_POINTER && type->target->kind == TYPE_FUNCTION) return false;
    }
    return !text_starts_with(api->name, "_Z") || text_starts_with(api->name, "_Zd");
}

/* Nor does a call that Itanium's table leaves out. Under a __try, any may fault. */
static bool may_throw(const Ssa *ssa, const Expr *expr) {
    for (uint32_t i = 0; expr && i < expr->count; i++) {
        if (may_throw(ssa, expr->in[i])) return true;
    }
    const Regions *regions = &ssa->exceptions->regions;
    return expr && is_call(expr) &&
           (regions->kind == TABLE_SCOPES || !never_throws(expr->call->call->api)) &&
           (regions->kind != TABLE_ITANIUM || regions_at(regions, expr->call->address));
}

static bool is_fragile(const Expr *expr) {
    return expr->kind == EXPR_CALL || expr->kind == EXPR_OPAQUE || expr->kind == EXPR_GLOBAL ||
           expr->kind >= EXPR_TARGET || (expr->kind == EXPR_VARIABLE && expr->variable->object) ||
           (expr->kind == EXPR_HELPER && !expr->count);
}

static bool mentions(const Statement *statement, const Variable *variable) {
    return (statement->value && expr_count_reads(statement->value, variable)) ||
           (statement->place && expr_count_reads(statement->place, variable));
}

static Variable *variable_set(const Statement *statement) {
    const Expr *place = statement->place;
    return place && place->kind == EXPR_VARIABLE && !place->variable->object ? place->variable
                                                                             : NULL;
}

/* Whether some path from a site, other than that through `spared`, reads what a variable holds. */
static bool is_live(Zoner *zoner, const Node *site, const Node *spared, const Variable *variable) {
    NodeVec work = {0};
    Map seen = {0};
    vec_each (next, &site->successors) {
        if (*next != spared) vec_push(zoner->work->arena, &work, *next);
    }
    while (work.count) {
        const Node *node = vec_pop(&work);
        if (map_get(&seen, (uintptr_t)node) != NONE) continue;
        map_put(zoner->work->arena, &seen, (uintptr_t)node, 0);
        work_spend(zoner->work, 1 + node->body->statements.count / 4);
        const Statement *first = NULL;
        vec_each (statement, &node->body->statements) {
            if (!first && mentions(*statement, variable)) first = *statement;
        }
        if (first && (variable_set(first) != variable || expr_count_reads(first->value, variable)))
            return true;
        if (first) continue;
        if (node->body->test && expr_count_reads(node->body->test, variable)) return true;
        vec_each (next, &node->successors) vec_push(zoner->work->arena, &work, *next);
    }
    return false;
}

/* Where a site's own statements start: at its call, or wherever its code does. */
static uint32_t start_of(const Site *site, bool is_call_alone) {
    const StatementVec *list = &site->node->body->statements;
    uint32_t at = list->count;
    for (; at; at--) {
        const Statement *statement = list->items[at - 1];
        if (statement->address - site->left.code.address >= site->left.code.size) break;
        if (has_kind(statement->value, is_call) && is_call_alone) return at - 1;
    }
    return is_call_alone ? list->count : at;
}

static bool is_same_copy(const Statement *a, const Statement *b) {
    return variable_set(a) == variable_set(b) && expr_equal(a->value, b->value);
}

/* Whether every path to a statement has made a copy already, and changed neither of its sides. */
static bool is_done_before(Zoner *zoner, const Node *start, uint32_t at, const Statement *copy) {
    NodeVec work = {0};
    Map seen = {0};
    for (const Node *node = start;; node = vec_pop(&work), at = node->body->statements.count) {
        const Statement *last = NULL;
        work_spend(zoner->work, 1 + at / 4);
        while (at-- && !last) {
            const Variable *set = variable_set(node->body->statements.items[at]);
            if (set && mentions(copy, set)) last = node->body->statements.items[at];
        }
        if (last ? !is_same_copy(last, copy) : !node->predecessors.count) return false;
        vec_each (from, &node->predecessors) {
            if (last || map_get(&seen, (uintptr_t)*from) != NONE) continue;
            map_put(zoner->work->arena, &seen, (uintptr_t)*from, 0);
            vec_push(zoner->work->arena, &work, *from);
        }
        if (!work.count) return true;
    }
}

static bool can_hoist(Zoner *zoner, const Site *site, const Node *edge, uint32_t at) {
    const StatementVec *list = &site->node->body->statements;
    if (edge->body->test || edge->successors.count != 1 ||
        (edge->end && edge->end->op == SSA_UNWIND) ||
        graph_position(&site->node->successors, edge->successors.items[0]) != NONE)
        return false;
    vec_each (copy, &edge->body->statements) {
        const Variable *variable = variable_set(*copy);
        if (!variable || has_kind((*copy)->value, is_fragile) ||
            expr_count_reads((*copy)->value, variable))
            return false;
        for (uint32_t i = at; i < list->count; i++) {
            const Variable *set = variable_set(list->items[i]);
            if (mentions(list->items[i], variable) || (set && mentions(*copy, set))) return false;
        }
        if (!is_done_before(zoner, site->node, at, *copy) &&
            is_live(zoner, site->node, edge, variable))
            return false;
    }
    return true;
}

static bool is_shared_by_all(const Zoner *zoner, const Landing *landing, const Node *target) {
    work_spend(zoner->work, zoner->sites.count);
    vec_each (site, &zoner->sites) {
        for (uint32_t i = 0; i < site->targets.count; i++) {
            if (site->left.landings.items[i]->identity == landing->identity &&
                site->targets.items[i] != target)
                return false;
        }
    }
    return true;
}

/* What an edge gives to the variables of a handler is given before the call instead, so that the
 * edges of many sites lead to one place. */
static void hoist_copies(Zoner *zoner, Site *site, uint32_t index) {
    Node *edge = site->targets.items[index];
    uint32_t at = start_of(site, true);
    if (is_shared_by_all(zoner, site->left.landings.items[index], edge) ||
        !can_hoist(zoner, site, edge, at))
        return;
    /* Only what all sites reach is the handler's own. */
    const Node *next = edge->successors.items[0];
    if (next->predecessors.count < 2 && edge->body->statements.count) return;
    StatementVec *list = &site->node->body->statements;
    vec_each (original, &edge->body->statements) {
        if (is_done_before(zoner, site->node, at, *original)) continue;
        Statement *copy = arena_copy(zoner->work->arena, *original, sizeof *copy);
        copy->address = site->left.code.address;
        vec_reserve(zoner->work->arena, list, 1);
        memmove(list->items + at + 1, list->items + at, (list->count++ - at) * sizeof copy);
        list->items[at++] = copy;
    }
    site->targets.items[index] = edge->successors.items[0];
    graph_redirect(zoner->work, site->node, edge, site->targets.items[index]);
    if (!edge->predecessors.count) graph_remove_edge(edge, site->targets.items[index]);
}

static Node *new_node(Zoner *zoner, uint64_t address, Zone *zone) {
    Node *node = graph_new_node(zoner->work, zoner->nodes, address);
    node->body = arena_new(zoner->work->arena, Body, 1);
    node->zone = zone;
    return node;
}

/* Gives a new node the first statements of another, and its predecessors. */
static Node *split_before(Zoner *zoner, Node *node, uint32_t count) {
    Node *head = new_node(zoner, node->address, node->zone);
    StatementVec *list = &node->body->statements;
    head->body->statements = (StatementVec){list->items, count, count};
    if (count)
        *list = (StatementVec){list->items + count, list->count - count, list->count - count};
    if (node == zoner->nodes->items[0]) {
        zoner->nodes->items[0] = head;
        vec_last(zoner->nodes) = node;
    }
    while (node->predecessors.count)
        graph_redirect(zoner->work, node->predecessors.items[0], node, head);
    graph_add_edge(zoner->work, head, node);
    vec_each (site, &zoner->sites) {
        vec_each (target, &site->targets) *target = *target == node ? head : *target;
    }
    work_spend(zoner->work, zoner->sites.count);
    return head;
}

static bool may_fault(const Expr *expr) {
    return is_fragile(expr) || expr_is_sign(expr, EXPR_BINARY, "/") ||
           expr_is_sign(expr, EXPR_BINARY, "%");
}

static bool is_idle(const Site *site) {
    const StatementVec *list = &site->node->body->statements;
    for (uint32_t i = start_of(site, false); i < list->count; i++) {
        if (has_kind(list->items[i]->value, may_fault) ||
            has_kind(list->items[i]->place, may_fault))
            return false;
    }
    return site->left.goes_on;
}

/* Nothing is left of some sites. One is kept all the same if its handler has no other. */
static void drop_idle_sites(Zoner *zoner) {
    Map served = {0};
    for (unsigned round = 0; round < 2; round++) {
        vec_each (site, &zoner->sites) {
            if (is_idle(site) != round) continue;
            bool is_needed = !round;
            vec_each (landing, &site->left.landings) {
                is_needed |= map_get(&served, (*landing)->identity) == NONE;
                map_put(zoner->work->arena, &served, (*landing)->identity, 0);
            }
            while (!is_needed && site->targets.count)
                graph_remove_edge(site->node, vec_pop(&site->targets));
            if (!is_needed) site->node->end = NULL;
        }
    }
    graph_order(zoner->work, zoner->nodes, NULL, NULL);
    vec_each (site, &zoner->sites) {
        if (site->node->index == NONE) site->targets.count = 0;
    }
}

static void find_sites(Zoner *zoner) {
    Arena *arena = zoner->work->arena;
    vec_each (item, zoner->nodes) {
        Node *node = *item;
        if (!node->end || node->end->op != SSA_UNWIND) continue;
        Site site = {node, *node->end->unwind};
        for (uint32_t i = site.left.goes_on; i < node->successors.count; i++)
            vec_push(arena, &site.targets, node->successors.items[i]);
        vec_push(arena, &zoner->sites, site);
    }
    drop_idle_sites(zoner);
    for (unsigned round = 0; round < MOST_HOISTED_NODES; round++) {
        vec_each (site, &zoner->sites) {
            for (uint32_t i = 0; i < site->targets.count; i++) hoist_copies(zoner, site, i);
        }
    }
    /* What came before a site is not protected for having joined its node. */
    bool anything_faults = zoner->tree->ssa->exceptions->regions.kind == TABLE_SCOPES;
    vec_each (site, &zoner->sites) {
        uint32_t at = start_of(site, !anything_faults);
        if (at && site->targets.count) split_before(zoner, site->node, at);
    }
}

static bool share_outermost(const Site *a, const Site *b) {
    return a->targets.count && b->targets.count && a->node->zone == b->node->zone &&
           vec_last(&a->targets) == vec_last(&b->targets) &&
           a->left.landings.items[a->targets.count - 1]->identity ==
               b->left.landings.items[b->targets.count - 1]->identity;
}

/* By the index of each node. */
typedef struct {
    bool *is_in;
    bool *is_member; /* A site of the try that is being made. */
    bool *is_open;   /* A site that has landings left. */
} Marks;

static bool is_quiet(const Zoner *zoner, const Marks *marks, const Node *node) {
    const Ssa *ssa = zoner->tree->ssa;
    vec_each (statement, &node->body->statements) {
        if (may_throw(ssa, (*statement)->value) || may_throw(ssa, (*statement)->place))
            return false;
    }
    return !marks->is_open[node->index] && !node->body->is_guard &&
           !may_throw(ssa, node->body->test);
}

static Marks new_marks(Zoner *zoner) {
    uint32_t count = zoner->nodes->count;
    bool *all = arena_new(zoner->work->arena, bool, 3 * (size_t)count);
    Marks marks = {all, all + count, all + 2 * (size_t)count};
    work_spend(zoner->work, count / 8 + zoner->sites.count);
    vec_each (site, &zoner->sites) {
        if (site->targets.count) marks.is_open[site->node->index] = true;
    }
    return marks;
}

/* Marks all that lies between the sites and their common dominator, which it gives. NULL if a try
 * cannot hold that. */
static Node *enclose(Zoner *zoner, const SiteVec *sites, Marks *marks) {
    *marks = new_marks(zoner);
    Node *head = sites->items[0]->node;
    const Zone *zone = head->zone;
    NodeVec work = {0};
    vec_each (site, sites) {
        while (!graph_dominates(head, (*site)->node)) head = head->dominator;
        marks->is_member[(*site)->node->index] = true;
        vec_push(zoner->work->arena, &work, (*site)->node);
    }
    while (work.count) {
        Node *node = vec_pop(&work);
        if (marks->is_in[node->index]) continue;
        marks->is_in[node->index] = true;
        work_spend(zoner->work, 1 + node->body->statements.count);
        if (node->zone != zone || (node != head && node == vec_last(&sites->items[0]->targets)))
            return NULL;
        /* The statements of the head can stay before the try. */
        bool is_plain_head = node == head && !marks->is_open[node->index] &&
                             !node->body->is_guard &&
                             !may_throw(zoner->tree->ssa, node->body->test);
        if (!marks->is_member[node->index] && !is_plain_head && !is_quiet(zoner, marks, node))
            return NULL;
        for (uint32_t i = 0; node != head && i < node->predecessors.count; i++)
            vec_push(zoner->work->arena, &work, node->predecessors.items[i]);
    }
    return head;
}

static bool has_only_marked_ways_in(const Marks *marks, const Node *node) {
    vec_each (from, &node->predecessors) {
        if (!marks->is_in[(*from)->index]) return false;
    }
    return true;
}

/* The ways out that nothing else shares and that cannot throw read better inside. */
static void add_quiet_exits(Zoner *zoner, Marks *marks, const Node *head, const SiteVec *sites) {
    Map handlers = {0};
    vec_each (site, sites) {
        vec_each (target, &(*site)->targets)
            map_put(zoner->work->arena, &handlers, (*target)->index, 0);
    }
    for (uint32_t i = head->index + 1; i < zoner->nodes->count; i++) {
        const Node *node = zoner->nodes->items[i];
        if (marks->is_in[i] || !graph_dominates(head, node) || node->zone != head->zone) continue;
        bool is_last = node->predecessors.count == 1 && marks->is_member[node->dominator->index] &&
                       node->dominator == vec_last(sites)->node && node->successors.count > 1;
        marks->is_in[i] = !is_last && map_get(&handlers, i) == NONE &&
                          has_only_marked_ways_in(marks, node) && is_quiet(zoner, marks, node);
    }
}

static Zone *new_zone(Zoner *zoner, ZoneKind kind, Zone *outer) {
    return arena_copy(zoner->work->arena, &(Zone){kind, outer}, sizeof(Zone));
}

static bool is_within(const Zone *zone, const Zone *outer) {
    while (zone && zone != outer) zone = zone->outer;
    return zone == outer;
}

/* A handler gets all that only it leads to, but for what has left an outer try and may throw. */
static void fill_handler(Zoner *zoner, Node *entry) {
    Marks marks = new_marks(zoner);
    Zone *zone = entry->zone;
    marks.is_in[entry->index] = true;
    for (uint32_t i = entry->index + 1; i < zoner->nodes->count; i++) {
        const Node *node = zoner->nodes->items[i];
        marks.is_in[i] = graph_dominates(entry, node) && !node->body->is_guard &&
                         (node->zone == zone->outer ||
                          (is_within(zone->outer, node->zone) && is_quiet(zoner, &marks, node)));
    }
    for (bool again = true; again;) {
        again = false;
        work_spend(zoner->work, zoner->nodes->count / 4);
        for (uint32_t i = entry->index + 1; i < zoner->nodes->count; i++) {
            if (!marks.is_in[i] || has_only_marked_ways_in(&marks, zoner->nodes->items[i]))
                continue;
            marks.is_in[i] = false;
            again = true;
        }
    }
    vec_each (node, zoner->nodes) {
        if (marks.is_in[(*node)->index]) (*node)->zone = zone;
    }
}

static bool all_share_outermost(const Zoner *zoner, const SiteVec *sites) {
    uint32_t count = 0;
    vec_each (site, sites) {
        if (!share_outermost(sites->items[0], *site)) return false;
    }
    vec_each (site, &zoner->sites) count += share_outermost(sites->items[0], site);
    return count == sites->count;
}

/* Takes the outermost landing from each site, and gives the entry of its handler. */
static Node *take_handler(Zoner *zoner, const SiteVec *sites, Zone *outer) {
    const Site *first = sites->items[0];
    Node *target = vec_last(&first->targets);
    Zone *zone = new_zone(zoner, ZONE_CATCH, outer);
    zone->clause = expr_new(zoner->tree, EXPR_NUMBER, &type_void, NULL, NULL);
    zone->clause->landing = first->left.landings.items[first->targets.count - 1];
    Node *entry = new_node(zoner, target->address, zone);
    graph_add_edge(zoner->work, entry, target);
    vec_each (site, sites) graph_remove_edge((*site)->node, vec_pop(&(*site)->targets));
    return entry;
}

static ClauseKind kind_of(const Node *entry) {
    return entry->zone->clause->landing->clause.kind;
}

/* A __try has one handler, with its filter. */
static bool takes_another(const Zoner *zoner, const SiteVec *sites, const Node *latest) {
    const Site *first = sites->items[0];
    if (!first->targets.count || vec_last(&first->targets)->zone == first->node->zone) return false;
    if (first->left.landings.items[first->targets.count - 1]->clause.kind == CLAUSE_FILTER) {
        vec_each (site, sites) {
            if (!share_outermost(first, *site)) return false;
        }
        return true;
    }
    return kind_of(latest) <= CLAUSE_CATCH && all_share_outermost(zoner, sites);
}

static void make_try(Zoner *zoner, const SiteVec *sites, Marks *marks, Node *head) {
    Zone *outer = head->zone, *zone = new_zone(zoner, ZONE_TRY, outer);
    add_quiet_exits(zoner, marks, head, sites);
    NodeVec inside = {0}, entries = {0};
    vec_each (node, zoner->nodes) {
        if (marks->is_in[(*node)->index]) vec_push(zoner->work->arena, &inside, *node);
    }
    Node *guard =
        split_before(zoner, head, marks->is_member[head->index] ? 0 : head->body->statements.count);
    guard->body->is_guard = true;
    vec_each (node, &inside) (*node)->zone = zone;
    do {
        Node *entry = take_handler(zoner, sites, outer);
        vec_push(zoner->work->arena, &entries, entry);
    } while (takes_another(zoner, sites, vec_last(&entries)));
    /* Only a guard may lead to a zone's entry, and an inner try may start at the head. */
    graph_split_edge(zoner->work, zoner->nodes, guard, head)->body =
        arena_new(zoner->work->arena, Body, 1);
    guard->successors.items[0]->zone = zone;
    for (uint32_t i = entries.count; i--;) graph_add_edge(zoner->work, guard, entries.items[i]);
    graph_order(zoner->work, zoner->nodes, NULL, NULL);
    vec_each (entry, &entries) fill_handler(zoner, *entry);
}

static int by_position(const void *a, const void *b) {
    return COMPARE((*(Site *const *)a)->node->index, (*(Site *const *)b)->node->index);
}

/* False if no site is left. */
static bool make_next_try(Zoner *zoner) {
    Site *first = NULL;
    vec_each (site, &zoner->sites) {
        if (site->targets.count && (!first || site->node->index < first->node->index)) first = site;
    }
    if (!first) return false;
    SiteVec sites = {0};
    vec_each (site, &zoner->sites) {
        if (share_outermost(first, site)) vec_push(zoner->work->arena, &sites, site);
    }
    vec_sort(&sites, by_position);
    Marks marks;
    Node *head;
    while (!(head = enclose(zoner, &sites, &marks))) sites.count -= 1 + sites.count / 8;
    make_try(zoner, &sites, &marks, head);
    return true;
}

void exceptions_make_zones(Tree *tree) {
    Ssa *ssa = tree->ssa;
    Zoner zoner = {tree, &ssa->work, &ssa->nodes};
    find_sites(&zoner);
    graph_order(zoner.work, zoner.nodes, NULL, NULL);
    while (make_next_try(&zoner)) continue;
    Marks marks = new_marks(&zoner);
    vec_each (node, zoner.nodes) (*node)->body->fits_any_zone = is_quiet(&zoner, &marks, *node);
    vec_each (site, &zoner.sites) {
        StatementVec *list = &site->node->body->statements;
        if (!site->left.goes_on && list->count) vec_last(list)->ends_flow = true;
    }
}
