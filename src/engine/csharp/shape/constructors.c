/* What C# writes in the head of a constructor, beside its fields, or not at all. */
#include "engine/csharp/shape/shape.h"

static void find_variable(void *context, Expr **slot) {
    const Local *local = cs_local(*slot);
    *(bool *)context |= local != NULL;
}

static bool is_free_of_variables(Expr *value) {
    bool has_one = false;
    cs_walk(&value, find_variable, &has_one);
    return !has_one;
}

/* A value for a field of the class, which follows `last` as fields are declared. */
static bool initializes(const Routine *routine, const Statement *statement, uint32_t *last) {
    const Expr *place = statement->kind == STATEMENT_DO && cs_is_store(statement->value)
                            ? statement->value->in[0]
                            : NULL;
    const CilMember *field = place && place->kind == CS_FIELD ? place->member->definition : NULL;
    if (!field || field->home != routine->method->definition->home || field->token <= *last ||
        !place->count != !routine->self ||
        (place->count && cs_local(place->in[0]) != routine->self) ||
        !cil_type_equal(place->member->owner, field->owner))
        return false;
    *last = field->token;
    return is_free_of_variables(statement->value->in[1]);
}

static bool is_own_call(const Routine *routine, const Statement *statement, const char *name) {
    const Expr *call = statement->kind == STATEMENT_DO ? statement->value : NULL;
    return call && call->kind == CS_CALL && call->count && text_equal(call->member->name, name) &&
           routine->self && cs_local(call->in[0]) == routine->self;
}

static void find_base_call(Routine *routine) {
    StatementVec *list = &routine->statements, rest = {0};
    uint32_t at = 0, last = 0;
    while (at < list->count && !is_own_call(routine, list->items[at], ".ctor")) at++;
    if (at == list->count) return;
    const Expr *call = list->items[at]->value;
    bool is_early = false;
    for (uint32_t i = 0; i < list->count; i++) {
        Statement *statement = list->items[i];
        if (i == at) continue;
        bool is_initializer = i < at && !is_early && initializes(routine, statement, &last);
        is_early |=
            i < at && !is_initializer && !(statement->value && statement->value->kind == CS_SCOPE);
        vec_push(routine->arena, is_initializer ? &routine->initializers : &rest, statement);
    }
    if (is_early && (call->count > 1 || call->member->owner->kind != ELEMENT_OBJECT)) {
        vec_push(routine->arena, &routine->job->warnings,
                 "a constructor runs code before the one that it calls, which C# cannot say");
        /* Its arguments may need what comes before. */
        for (uint32_t i = 1; i < call->count; i++) {
            if (call->in[i]->kind > CS_LOCAL ||
                (cs_local(call->in[i]) && cs_local(call->in[i])->kind != LOCAL_PARAMETER) ||
                !routine->job->is_to_compile) {
                routine->initializers.count = 0;
                return;
            }
        }
    }
    routine->chained = list->items[at]->value;
    *list = rest;
}

void cs_find_chain(Routine *routine) {
    const CilMember *method = routine->method->definition;
    StatementVec *list = &routine->statements;
    if (text_equal(method->name, ".ctor")) find_base_call(routine);
    if (text_equal(method->name, ".cctor")) {
        uint32_t count = 0, last = 0;
        while (count < list->count && initializes(routine, list->items[count], &last)) count++;
        routine->initializers = (StatementVec){list->items, count, count};
        if (count)
            *list = (StatementVec){list->items + count, list->count - count, list->count - count};
    }
    const Statement *whole =
        list->count == 1 && text_equal(method->name, "Finalize") ? list->items[0] : NULL;
    const StatementVec *finally = whole && whole->kind == STATEMENT_TRY && whole->other.count == 1
                                      ? &whole->other.items[0]->body
                                      : NULL;
    if (finally && finally->count == 1 && is_own_call(routine, finally->items[0], "Finalize"))
        *list = whole->body;
}
