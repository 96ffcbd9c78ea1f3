/* Visits expressions, and counts the mentions of variables. */
#include "engine/csharp/tree.h"

void cs_walk(Expr **slot, Visitor *visit, void *context) {
    if (!*slot) return;
    for (uint32_t i = 0; i < (*slot)->count; i++) cs_walk(&(*slot)->in[i], visit, context);
    visit(context, slot);
}

void cs_walk_statement(Statement *statement, Visitor *visit, void *context) {
    if (statement->start) cs_walk_statement(statement->start, visit, context);
    cs_walk(&statement->place, visit, context);
    cs_walk(&statement->value, visit, context);
    cs_walk_list(&statement->body, visit, context);
    cs_walk_list(&statement->other, visit, context);
    cs_walk_list(&statement->steps, visit, context);
}

void cs_walk_list(const StatementVec *list, Visitor *visit, void *context) {
    vec_each (statement, list) cs_walk_statement(*statement, visit, context);
}

void cs_walk_nodes(Routine *routine, Visitor *visit, void *context) {
    vec_each (node, &routine->nodes) {
        vec_each (statement, &(*node)->body->statements)
            cs_walk(&(*statement)->value, visit, context);
        cs_walk(&(*node)->body->test, visit, context);
    }
}

static void count_one(void *context, Expr **slot) {
    Routine *routine = context;
    Expr *expr = *slot;
    routine->job->work.budget--;
    Local *local =
        cs_local(expr->kind == CS_ASSIGN || expr->kind == CS_ADDRESS ? expr->in[0] : expr);
    if (!local) return;
    if (expr->kind == CS_LOCAL) {
        expr->local = local;
        expr->type = local->type;
    }
    if (local->routine != routine) return;
    local->is_addressed |= expr->kind == CS_ADDRESS;
    local->sets += expr->kind == CS_ASSIGN;
    local->uses += (expr->kind == CS_LOCAL) - cs_is_store(expr);
}

void cs_count(Routine *routine) {
    work_spend(&routine->job->work, routine->locals.count);
    vec_each (local, &routine->locals) {
        (*local)->uses = (*local)->is_addressed = 0;
        (*local)->sets = (*local)->kind == LOCAL_CAUGHT;
    }
    cs_walk_nodes(routine, count_one, routine);
    cs_walk_list(&routine->statements, count_one, routine);
}

void cs_uncount(Expr *expr) {
    Local *local = cs_local(expr);
    if (local && local->uses) local->uses--;
    for (uint32_t i = cs_is_store(expr) && cs_local(expr->in[0]); i < expr->count; i++)
        cs_uncount(expr->in[i]);
}

typedef struct {
    const Local *local;
    uint32_t count, visited;
} Tally;

static void tally_one(void *context, Expr **slot) {
    Tally *tally = context;
    tally->visited++;
    tally->count += cs_local(*slot) == tally->local;
    if ((*slot)->kind == CS_LAMBDA) cs_walk_list(&(*slot)->routine->statements, tally_one, tally);
}

uint32_t cs_mentions_in(Routine *routine, Statement *statement, const Local *local) {
    Tally tally = {local};
    cs_walk_statement(statement, tally_one, &tally);
    work_spend(&routine->job->work, tally.visited);
    return tally.count;
}

uint32_t cs_mentions(Routine *routine, Expr *expr, const Local *local) {
    return cs_mentions_in(routine, &(Statement){.value = expr}, local);
}
