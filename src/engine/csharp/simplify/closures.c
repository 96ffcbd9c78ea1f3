/* A compiler moves the variables that lambdas share into an object, and makes each lambda a method.
 * This undoes both. If such an object is then still needed, the job starts again without this. */
#include "engine/csharp/simplify/simplify.h"

bool cs_is_closure(const Routine *routine, const CilType *type) {
    return !routine->job->keeps_closures && cs_origin(routine->job->csharp, type) == MADE_CLOSURE;
}

static void replace_field(void *context, Expr **slot) {
    Expr *expr = *slot;
    const Local *owner = expr->kind == CS_FIELD && expr->count ? cs_receiver(expr->in[0]) : NULL;
    if (owner && owner->closure) *slot = cs_field(context, expr->member, expr->in[0]);
}

/* True if the statement only ties two names to one thing. */
static bool tie(Routine *routine, const Node *node, Statement *statement, bool sets_field) {
    Local *local = cs_assigned(statement);
    if (!local) return false;
    Expr *value = statement->value->in[1];
    Local *source = cs_local(value);
    if (value->kind == CS_NEW && cs_is_closure(routine, value->type) &&
        cs_is_constant_local(local)) {
        routine->job->has_tried_sugar = true;
        local->closure =
            arena_copy(routine->arena, &(Closure){.routine = routine}, sizeof(Closure));
        statement->value = cs_new(routine, CS_SCOPE, CS_TYPE(VOID), NULL, NULL);
        statement->value->closure = local->closure;
        return false;
    }
    if (!source || source == local || local->routine != routine || local->kind >= LOCAL_CAUGHT)
        return false;
    bool is_link = source->closure && (sets_field || cs_is_constant_local(local));
    bool is_this = source->kind == LOCAL_THIS && sets_field && !local->hint;
    bool is_parameter = sets_field && source->kind == LOCAL_PARAMETER &&
                        source->routine == routine && source->uses == 1 && !source->sets &&
                        !node->loop && local->hint && source->hint &&
                        text_equal(local->hint, source->hint);
    if (!is_link && !is_this && !is_parameter) return false;
    source->is_shared |= is_parameter;
    local->alias = source;
    return true;
}

bool cs_is_lambda(const CilMember *method) {
    const char *name = method->name;
    return method->definition && *name == '<' && (strstr(name, ">b__") || strstr(name, ">m__")) &&
           !strstr(name, "m__Finally");
}

static void replace_delegate(void *context, Expr **slot) {
    Routine *routine = context;
    Expr *expr = *slot;
    if (expr->kind != CS_DELEGATE || !cs_is_lambda(expr->member)) return;
    Local *target = cs_local(expr->in[0]);
    bool needs_none =
        !expr->member->has_this || (expr->in[0]->kind == CS_FIELD && !expr->in[0]->count);
    if (!needs_none && !(target && (target->closure || target->kind == LOCAL_THIS))) return;
    routine->job->has_tried_sugar = true;
    *slot = cs_new(routine, CS_LAMBDA, expr->type, NULL, NULL);
    (*slot)->routine = cs_read_routine(routine->job, expr->member, needs_none ? NULL : target);
}

static void refuse_escapes(void *context, Expr **slot) {
    Routine *routine = context;
    const Local *local = cs_local(*slot);
    if (local && local->closure) cs_fail(routine->job, "it passes a closure on");
    if ((*slot)->kind != CS_SCOPE) return;
    const LocalVec *variables = &(*slot)->closure->variables;
    VEC(Expr *) own = {0};
    vec_each (variable, variables) {
        if (!(*variable)->alias) vec_push(routine->arena, &own, cs_variable(routine, *variable));
    }
    *slot = cs_new_list(routine, CS_SCOPE, CS_TYPE(VOID), own.items, own.count);
}

void cs_open_closures(Routine *routine) {
    if (!routine->job->keeps_closures) {
        vec_each (node, &routine->nodes) {
            StatementVec *list = &(*node)->body->statements;
            uint32_t kept = 0;
            vec_each (item, list) {
                Statement *statement = *item;
                bool sets_field =
                    cs_is_store(statement->value) && statement->value->in[0]->kind == CS_FIELD;
                cs_walk(&statement->value, replace_field, routine);
                if (!tie(routine, *node, statement, sets_field)) list->items[kept++] = statement;
            }
            list->count = kept;
            cs_walk(&(*node)->body->test, replace_field, routine);
        }
        cs_walk_nodes(routine, replace_delegate, routine);
    }
    cs_walk_nodes(routine, refuse_escapes, routine);
    vec_each (node, &routine->nodes) {
        StatementVec *list = &(*node)->body->statements;
        uint32_t kept = 0;
        vec_each (item, list) {
            if (!(*item)->value || (*item)->value->kind != CS_SCOPE || (*item)->value->count)
                list->items[kept++] = *item;
        }
        list->count = kept;
    }
}
