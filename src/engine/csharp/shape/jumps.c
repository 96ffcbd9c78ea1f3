/* C#'s rules for jumps: no case runs on into the next, and no goto enters a block. */
#include "engine/csharp/shape/shape.h"

static void end_cases(Routine *routine, Statement *whole) {
    StatementVec old = whole->body, *list = &whole->body;
    *list = (StatementVec){0};
    vec_each (item, &old) {
        if ((*item)->kind == STATEMENT_CASE && list->count &&
            vec_last(list)->kind != STATEMENT_CASE && !statements_are_closed(list)) {
            vec_push(routine->arena, list,
                     statement_new(routine->arena, STATEMENT_GOTO, (*item)->address, NULL));
            vec_last(list)->form = FORM_TO_CASE;
            vec_last(list)->start =
                statement_new(routine->arena, STATEMENT_CASE, 0,
                              (*item)->value ? cs_clone(routine, (*item)->value) : NULL);
        }
        vec_push(routine->arena, list, *item);
    }
    if (!statements_are_closed(list))
        vec_push(routine->arena, list,
                 statement_new(routine->arena, STATEMENT_BREAK, whole->address, NULL));
}

/* Once each case ends with a jump, their order is free. */
static void put_default_last(Routine *routine, StatementVec *list) {
    uint32_t first = 0, end;
    while (first < list->count &&
           (list->items[first]->kind != STATEMENT_CASE || list->items[first]->value))
        first++;
    if (first == list->count) return;
    for (end = first; end < list->count && list->items[end]->kind == STATEMENT_CASE;) end++;
    while (end < list->count && list->items[end]->kind != STATEMENT_CASE) end++;
    while (first && list->items[first - 1]->kind == STATEMENT_CASE) first--;
    Statement **own = arena_copy(routine->arena, list->items + first, (end - first) * sizeof *own);
    memmove(list->items + first, list->items + end, (list->count - end) * sizeof *own);
    memcpy(list->items + list->count - (end - first), own, (end - first) * sizeof *own);
}

/* A label has its name while it is in sight. */
static void show_labels(const StatementVec *list, const char *name) {
    vec_each (item, list) {
        if ((*item)->kind == STATEMENT_LABEL) (*item)->node->body->label = name;
    }
}

static void settle(Routine *routine, const StatementVec *list) {
    show_labels(list, "");
    vec_each (item, list) {
        Statement *statement = *item;
        if (statement->kind == STATEMENT_GOTO && !statement->form && !statement->node->body->label)
            cs_fail(routine->job, "its flow needs a jump into a block, which C# does not have");
        if (statement->kind == STATEMENT_SWITCH) {
            end_cases(routine, statement);
            put_default_last(routine, &statement->body);
        }
        settle(routine, &statement->body);
        settle(routine, &statement->other);
    }
    show_labels(list, NULL);
}

void cs_settle_jumps(Routine *routine) {
    settle(routine, &routine->statements);
}
