/* Branches that were none in the source: tests with one outcome, ?: and ??, and shared returns. */
#include "engine/csharp/simplify/simplify.h"

static void order(Routine *routine) {
    graph_order(&routine->job->work, &routine->nodes, NULL, NULL);
}

static void lead_only_to(Routine *routine, Node *node, Node *next) {
    while (node->successors.count) graph_remove_edge(node, vec_last(&node->successors));
    if (next) graph_add_edge(&routine->job->work, node, next);
    node->body->test = NULL;
    node->cases.count = 0;
    node->fallback = NULL;
}

void cs_fold_branches(Routine *routine) {
    vec_each (node, &routine->nodes) {
        const Expr *test = (*node)->body->test;
        if (!test || !cs_is_pure(test)) continue;
        Known value = cs_evaluate(&(Facts){routine}, test);
        if (value.kind == KNOWN_NUMBER)
            lead_only_to(routine, *node, cs_successor_for(*node, value.number));
    }
    order(routine);
}

typedef struct {
    Routine *routine;
    const Expr **values; /* By variable. */
} Flags;

static void note_flag(void *context, Expr **slot) {
    Flags *flags = context;
    const Local *local = cs_is_store(*slot) ? cs_local((*slot)->in[0]) : NULL;
    if (local && local->routine == flags->routine) flags->values[local->index] = (*slot)->in[1];
}

static void replace_flag(void *context, Expr **slot) {
    Flags *flags = context;
    const Local *local = cs_local(*slot);
    if (!local || local->routine != flags->routine || local->kind != LOCAL_NAMED ||
        local->type->kind != ELEMENT_BOOL || local->hint || local->is_addressed ||
        local->is_shared || local->sets > 1)
        return;
    const Expr *value = flags->values[local->index];
    if (!value || cs_is_number(value, 0) || (cs_is_number(value, 1) && !local->is_unset))
        *slot = cs_number(flags->routine, value ? value->number : 0, CS_TYPE(BOOL));
}

void cs_fold_flags(Routine *routine) {
    cs_count(routine);
    Flags flags = {routine, arena_new(routine->arena, const Expr *, routine->locals.count)};
    cs_walk_nodes(routine, note_flag, &flags);
    vec_each (node, &routine->nodes) cs_walk(&(*node)->body->test, replace_flag, &flags);
    cs_fold_branches(routine);
}

static Expr *only_assignment(const Node *arm, const Node *node) {
    const StatementVec *list = &arm->body->statements;
    const Local *local = list->count == 1 ? cs_assigned(list->items[0]) : NULL;
    bool is_arm =
        arm->predecessors.count == 1 && arm->successors.count == 1 && arm->zone == node->zone;
    return is_arm && local && (local->kind == LOCAL_SLOT || local->type->is_pinned)
               ? list->items[0]->value
               : NULL;
}

/* Where a chain of members starts, if it starts with the variable. */
static Expr **chain_start(const Routine *routine, Expr *chain, const Local *local) {
    bool is_member = ((chain->kind == CS_CALL || chain->kind == CS_PROPERTY) &&
                      chain->member->has_this && chain->is_virtual) ||
                     (chain->kind == CS_FIELD && chain->count);
    if (is_member ? cs_needs_cast(routine->job->csharp, chain->in[0]->type, chain->member)
                  : chain->kind != CS_LENGTH)
        return NULL;
    return cs_local(chain->in[0]) == local ? chain->in : chain_start(routine, chain->in[0], local);
}

Expr *cs_maybe(Routine *routine, const CilType *type, Expr *tested, Expr *chain) {
    Local *local = cs_local(tested);
    Expr **start = local && local->kind <= LOCAL_NAMED && !local->hint &&
                           cs_is_constant_local(local) && local->uses == 2
                       ? chain_start(routine, chain, local)
                       : NULL;
    if (!start) return NULL;
    *start = cs_new(routine, CS_HOLE, local->type, NULL, NULL);
    local->uses--;
    local->kind = LOCAL_TEMPORARY;
    return cs_new(routine, CS_MAYBE, type, tested, chain);
}

static Expr *choose(Routine *routine, const CilType *type, Expr *test, Expr *if_true,
                    Expr *if_false) {
    bool is_negative = test->kind == CS_NOT || cs_is_binary(test, IL_EQUAL);
    Expr *present = is_negative ? if_false : if_true, *absent = is_negative ? if_true : if_false,
         *plain = test->kind == CS_NOT ? test->in[0] : test;
    if (cs_calls(plain, "get_HasValue", 1) &&
        (cs_calls(present, "GetValueOrDefault", 1) || cs_calls(present, "get_Value", 1)) &&
        cs_is_nullable(plain->member->owner) && cs_receiver(plain->in[0]) &&
        cs_equal(plain->in[0], present->in[0]) && plain->in[0]->kind == CS_ADDRESS) {
        cs_uncount(present);
        if (!cs_receiver(plain->in[0])->hint && cs_receiver(plain->in[0])->kind == LOCAL_NAMED &&
            cs_receiver(plain->in[0])->uses == 1)
            cs_receiver(plain->in[0])->kind = LOCAL_TEMPORARY;
        return cs_new(routine, CS_COALESCE, present->type, plain->in[0]->in[0], absent);
    }
    if (test->kind == CS_BINARY && test->sign <= IL_UNEQUAL && test->in[1]->kind == CS_NULL &&
        cs_local(test->in[0])) {
        if (cs_equal(test->in[0], present)) {
            cs_uncount(present);
            return cs_new(routine, CS_COALESCE, type, test->in[0], absent);
        }
        bool is_lifted = absent->kind == CS_DEFAULT && cs_is_nullable(type) &&
                         present->kind == CS_NEW && present->count == 1 &&
                         cil_type_equal(present->in[0]->type, type->arguments.items[0]);
        Expr *maybe = is_lifted ? cs_maybe(routine, type, test->in[0], present->in[0])
                      : absent->kind == CS_NULL && cs_is_object(present->type)
                          ? cs_maybe(routine, present->type, test->in[0], present)
                          : NULL;
        if (maybe) return maybe;
    }
    return cs_choice(routine, type, test, if_true, if_false);
}

static bool find_choice(Routine *routine, Node *node) {
    if (!node->body->test || node->cases.count) return false;
    Node *first = node->successors.items[0], *second = node->successors.items[1];
    Expr *a = only_assignment(first, node), *b = only_assignment(second, node),
         *test = node->body->test;
    if (!a || !b || !cs_equal(a->in[0], b->in[0]) ||
        first->successors.items[0] != second->successors.items[0] ||
        MAX(MAX(a->depth, b->depth), test->depth) > DEEPEST_EXPR)
        return false;
    Local *slot = cs_local(a->in[0]);
    Node *next = first->successors.items[0];
    bool is_turned =
        test->kind == CS_NOT ||
        (test->kind == CS_BINARY && !cs_is_real(test->in[0]->type->kind) &&
         test->in[1]->kind != CS_NULL &&
         (test->sign == IL_UNEQUAL || test->sign == IL_AT_MOST || test->sign == IL_AT_LEAST));
    a->in[1] = is_turned ? choose(routine, slot->type, cs_not(routine, test), b->in[1], a->in[1])
                         : choose(routine, slot->type, test, a->in[1], b->in[1]);
    cs_measure(a);
    slot->sets--;
    vec_push(routine->arena, &node->body->statements, first->body->statements.items[0]);
    first->body->statements.count = second->body->statements.count = 0;
    lead_only_to(routine, first, NULL);
    lead_only_to(routine, second, NULL);
    lead_only_to(routine, node, next);
    cs_inline_node(routine, node, false);
    return true;
}

/* t = a; if (t == null) throw b; */
static bool find_throwing(Routine *routine, Node *node) {
    const Expr *test = node->body->test;
    if (!test || node->cases.count || !node->body->statements.count ||
        !(cs_is_binary(test, IL_EQUAL) || cs_is_binary(test, IL_UNEQUAL)) ||
        test->in[1]->kind != CS_NULL)
        return false;
    const Statement *last = vec_last(&node->body->statements);
    Local *local = cs_assigned(last);
    Node *absent = node->successors.items[test->sign == IL_UNEQUAL],
         *present = node->successors.items[test->sign == IL_EQUAL];
    Expr *thrown =
        absent->body->statements.count == 1 ? absent->body->statements.items[0]->value : NULL;
    if (!local || local != cs_local(test->in[0]) || local->kind != LOCAL_TEMPORARY ||
        local->uses != 2 || !thrown || thrown->kind != CS_THROW || !thrown->count ||
        absent->predecessors.count != 1 || absent->zone != node->zone ||
        cs_mentions(routine, thrown, local))
        return false;
    last->value->in[1] = cs_new(routine, CS_COALESCE, local->type, last->value->in[1], thrown);
    cs_measure(last->value);
    local->uses--;
    lead_only_to(routine, node, present);
    return true;
}

bool cs_find_choices(Routine *routine) {
    bool has_changed = false;
    for (uint32_t i = routine->nodes.count; i--;)
        has_changed |= find_choice(routine, routine->nodes.items[i]) ||
                       find_throwing(routine, routine->nodes.items[i]);
    if (has_changed) order(routine);
    return has_changed;
}

/* A return that means the same before a finally as after it. */
static Statement *plain_return(const Node *node) {
    Statement *only = node->body->statements.count == 1 ? node->body->statements.items[0] : NULL;
    if (!only || only->kind != STATEMENT_RETURN || (node->zone && node->zone->kind == ZONE_FILTER))
        return NULL;
    const Local *local = cs_local(only->value);
    return !only->value || only->value->kind <= CS_NULL ||
                   (local && !local->is_shared && !local->is_set_in_handler)
               ? only
               : NULL;
}

static bool ends_by_setting(const Node *node, const Local *local) {
    return local && node->successors.count == 1 && node->body->statements.count &&
           cs_assigned(vec_last(&node->body->statements)) == local;
}

static void copy_return(Routine *routine, Node *node, const Statement *original) {
    Local *local = cs_local(original->value);
    bool is_all_set = true;
    vec_each (from, &node->predecessors) is_all_set &= ends_by_setting(*from, local);
    for (uint32_t i = node->predecessors.count; i--;) {
        Node *from = node->predecessors.items[i];
        if (!ends_by_setting(from, local) || local->hint ||
            (!is_all_set && from->zone == node->zone && local->kind != LOCAL_SLOT))
            continue;
        Statement *last = vec_last(&from->body->statements);
        if (!cil_type_equal(local->type, routine->result) && !cs_is_object(local->type) &&
            local->kind != LOCAL_SLOT)
            continue;
        *last = *statement_new(routine->arena, STATEMENT_RETURN, last->address, last->value->in[1]);
        lead_only_to(routine, from, NULL);
    }
}

void cs_copy_returns(Routine *routine) {
    vec_each (node, &routine->nodes) {
        const Statement *only = plain_return(*node);
        (*node)->body->fits_any_zone = only;
        if (only) copy_return(routine, *node, only);
    }
    order(routine);
}
