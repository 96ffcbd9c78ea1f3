/* Goes through the statements from the inside out, and writes each as people do. */
#include "engine/csharp/shape/shape.h"
#include "engine/csharp/simplify/simplify.h"

/* The structurer writes a short tail out more than once. */
static void separate(Routine *routine, Expr **slot) {
    if (*slot && (*slot)->is_placed) *slot = cs_clone(routine, *slot);
    if (*slot) (*slot)->is_placed = true;
}

static void separate_all(Routine *routine, const StatementVec *list) {
    vec_each (item, list) {
        separate(routine, &(*item)->value);
        separate_all(routine, &(*item)->body);
        separate_all(routine, &(*item)->other);
        separate_all(routine, &(*item)->steps);
    }
}

static Statement *only(const StatementVec *list, StatementKind kind) {
    return list->count == 1 && list->items[0]->kind == kind ? list->items[0] : NULL;
}

static void swap_arms(Routine *routine, Statement *test) {
    StatementVec body = test->body;
    test->body = test->other;
    test->other = body;
    test->value = cs_not(routine, test->value);
}

/* t = a; if (t != null) t.M(); */
static void find_maybe(Routine *routine, StatementVec *list) {
    Statement *test = vec_last(list), *call = only(&test->body, STATEMENT_DO),
              *before = list->count > 1 ? list->items[list->count - 2] : NULL;
    if (!call || !before || test->other.count || call->value->kind != CS_CALL ||
        !cs_is_binary(test->value, IL_UNEQUAL) || test->value->in[1]->kind != CS_NULL ||
        !cs_assigned(before) || cs_assigned(before) != cs_local(test->value->in[0]))
        return;
    Expr *maybe = cs_maybe(routine, call->value->type, test->value->in[0], call->value);
    if (!maybe) return;
    maybe->in[0] = before->value->in[1];
    before->value = cs_measure(maybe);
    before->address = call->address;
    list->count--;
}

/* if ((t = a) != null) t.M(); */
static void find_inner_maybe(Routine *routine, Statement *test) {
    const Statement *call = only(&test->body, STATEMENT_DO);
    if (!call || test->other.count || call->value->kind != CS_CALL ||
        !cs_is_binary(test->value, IL_UNEQUAL) || test->value->in[1]->kind != CS_NULL)
        return;
    const Expr *store = test->value->in[0];
    Local *local = cs_is_store(store) ? cs_local(store->in[0]) : NULL;
    if (!local || local->routine != routine) return;
    local->uses++;
    Expr *maybe = cs_maybe(routine, call->value->type, store->in[0], call->value);
    local->uses--;
    if (!maybe) return;
    maybe->in[0] = store->in[1];
    *test = *statement_new(routine->arena, STATEMENT_DO, call->address, cs_measure(maybe));
}

static void shape_if(Routine *routine, StatementVec *list) {
    Statement *test = vec_last(list);
    if (!test->body.count ||
        (test->other.count && only(&test->body, STATEMENT_IF) && !only(&test->other, STATEMENT_IF)))
        swap_arms(routine, test);
    const Statement *inner = only(&test->body, STATEMENT_IF);
    if (inner && !inner->other.count && !test->other.count) {
        test->value = cs_new(routine, CS_AND, CS_TYPE(BOOL), test->value, inner->value);
        test->body = inner->body;
    }
    find_inner_maybe(routine, test);
    if (test->kind == STATEMENT_IF) find_maybe(routine, list);
}

/* if (a) return false; return b; */
static bool join_returns(Routine *routine, StatementVec *list) {
    enum { DEEPEST_JOINED = 12 };
    Statement *last = vec_last(list), *test = list->count > 1 ? list->items[list->count - 2] : NULL;
    const Statement *first = test && test->kind == STATEMENT_IF && !test->other.count
                                 ? only(&test->body, STATEMENT_RETURN)
                                 : NULL;
    if (!first || last->kind != STATEMENT_RETURN || routine->result->kind != ELEMENT_BOOL ||
        !first->value || !last->value || last->value->depth > DEEPEST_JOINED ||
        (first->value->kind == CS_NUMBER) == (last->value->kind == CS_NUMBER))
        return false;
    last->value = cs_choice(routine, routine->result, test->value, first->value, last->value);
    last->address = test->address;
    list->items[--list->count - 1] = last;
    return true;
}

/* Of two ways out, the one that the source had first comes first. */
static void order_exits(Routine *routine, StatementVec *list) {
    Statement *last = vec_last(list), *test = list->count > 1 ? list->items[list->count - 2] : NULL;
    if (!test || test->kind != STATEMENT_IF || test->other.count || test->body.count != 1 ||
        !statements_are_closed(&test->body) || last->kind > STATEMENT_RETURN ||
        last->address >= test->body.items[0]->address || last->address < test->address)
        return;
    vec_last(list) = test->body.items[0];
    test->body.items[0] = last;
    test->value = cs_not(routine, test->value);
}

/* A filter must be one expression, so `a = b = c` goes to where either variable is first read. */
static bool join_filter(Routine *routine, StatementVec *list) {
    if (list->count < 2 || !cs_assigned(list->items[0]) ||
        list->items[1]->kind > STATEMENT_RETURN || !list->items[1]->value)
        return false;
    Expr *whole = list->items[0]->value, *parent;
    for (const Expr *store = whole;
         cs_is_store(store) && cs_local(store->in[0]) && cil_type_equal(store->type, whole->type);
         store = store->in[1]) {
        Expr **slot = cs_find_use(routine, &list->items[1]->value, store->in[0], whole, &parent);
        if (!slot || (parent && parent->kind == CS_ADDRESS)) continue;
        *slot = whole;
        *list = (StatementVec){list->items + 1, list->count - 1, list->count - 1};
        return true;
    }
    return false;
}

static void shape_list(Routine *routine, StatementVec *list) {
    StatementVec old = *list;
    list->count = 0;
    work_spend(&routine->job->work, old.count);
    vec_each (item, &old) {
        Statement *statement = *item;
        bool is_loop = statement->kind == STATEMENT_WHILE || statement->kind == STATEMENT_DO_WHILE;
        if (is_loop) structure_find_loop_test(&routine->structurer, statement);
        shape_list(routine, &statement->body);
        shape_list(routine, &statement->other);
        list->items[list->count++] = statement;
        while (statement->kind == STATEMENT_HANDLER && statement->zone->kind == ZONE_FILTER &&
               join_filter(routine, &statement->body))
            continue;
        if (statement->kind == STATEMENT_IF) shape_if(routine, list);
        if (statement->kind <= STATEMENT_RETURN && statement->ends_flow &&
            !join_returns(routine, list))
            order_exits(routine, list);
        if (statement->kind == STATEMENT_WHILE) cs_find_for(routine, list);
        if (statement->kind == STATEMENT_TRY) cs_find_lock(routine, list);
        if (statement->kind == STATEMENT_TRY) cs_find_using(routine, list);
        if (statement->kind == STATEMENT_WHILE || statement->kind == STATEMENT_TRY ||
            statement->kind == STATEMENT_BLOCK)
            cs_find_foreach(routine, list);
    }
    cs_find_fixed(routine, list);
}

static void drop_last_return(StatementVec *list, uint32_t least) {
    Statement *last = list->count ? vec_last(list) : NULL;
    if (!last) return;
    if (last->kind == STATEMENT_IF || last->kind == STATEMENT_TRY ||
        (last->kind == STATEMENT_BLOCK && last->form != FORM_FOREACH)) {
        drop_last_return(&last->body, last->kind == STATEMENT_IF);
        if (last->kind == STATEMENT_IF) drop_last_return(&last->other, 1);
    }
    if (last->kind != STATEMENT_RETURN || last->value || list->count <= least) return;
    list->count--;
    drop_last_return(list, least);
}

static void find_yield(void *context, Expr **slot) {
    *(bool *)context |= (*slot)->kind == CS_YIELD;
}

void cs_shape(Routine *routine) {
    StatementVec *list = &routine->statements;
    separate_all(routine, list);
    cs_count(routine);
    shape_list(routine, list);
    bool may_end_bare = !routine->is_iterator;
    if (!may_end_bare) cs_walk_list(list, find_yield, &may_end_bare);
    if (may_end_bare) drop_last_return(list, 0);
    cs_settle_jumps(routine);
}
