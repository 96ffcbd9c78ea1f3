/* What a handler caught becomes the variable of its clause. */
#include <inttypes.h>

#include "engine/decompile/exceptions/exceptions.h"
#include "engine/decompile/tree/expr.h"
#include "engine/runtime/cpp/thrown.h"

static bool is_caught(const Expr *expr) {
    while (expr && expr->kind == EXPR_CAST) expr = expr->in[0];
    return expr && expr->kind == EXPR_HELPER && text_equal(expr->text, "caught");
}

/* Makes each use of a pointer the address of an object. */
static void refer_in_expr(Tree *tree, Expr *expr, const Variable *pointer, Variable *object) {
    if (!expr) return;
    for (uint32_t i = 0; i < expr->count; i++) refer_in_expr(tree, expr->in[i], pointer, object);
    if (expr->kind == EXPR_VARIABLE && expr->variable == pointer) {
        *expr = (Expr){EXPR_ADDRESS, .count = 1, .in = expr->room, .type = expr->type};
        expr->in[0] = expr_variable(tree, object);
    } else if (expr->kind == EXPR_TARGET && expr->in[0]->kind == EXPR_ADDRESS) {
        const Expr *inner = expr->in[0]->in[0];
        if (inner->kind == EXPR_VARIABLE && inner->variable == object) *expr = *inner;
    }
}

static void refer(Tree *tree, const StatementVec *list, const Variable *pointer, Variable *object) {
    vec_each (item, list) {
        refer_in_expr(tree, (*item)->place, pointer, object);
        refer_in_expr(tree, (*item)->value, pointer, object);
        refer(tree, &(*item)->body, pointer, object);
        refer(tree, &(*item)->other, pointer, object);
        refer(tree, &(*item)->steps, pointer, object);
    }
}

static uint32_t count_mentions(const StatementVec *list, const Variable *variable, uint32_t *sets) {
    uint32_t count = 0;
    vec_each (item, list) {
        const Statement *statement = *item;
        const Expr *place = statement->place;
        *sets += place && place->kind == EXPR_VARIABLE && place->variable == variable;
        count += (place ? expr_count_reads(place, variable) : 0) +
                 (statement->value ? expr_count_reads(statement->value, variable) : 0) +
                 count_mentions(&statement->body, variable, sets) +
                 count_mentions(&statement->other, variable, sets) +
                 count_mentions(&statement->steps, variable, sets);
    }
    return count;
}

static void name_object(Tree *tree, Statement *handler) {
    const Clause *clause = &handler->zone->clause->landing->clause;
    StatementVec *body = &handler->body;
    uint32_t at = 0, sets = 0, ignored = 0;
    while (at < body->count && body->items[at]->kind <= STATEMENT_ASSIGN &&
           !is_caught(body->items[at]->value))
        at++;
    Statement *first = at < body->count ? body->items[at] : NULL;
    const char *name = thrown_type_name(tree->ssa->image, clause, tree->arena);
    if (!name || !first || first->kind != STATEMENT_ASSIGN || first->place->kind != EXPR_VARIABLE)
        return;
    Variable *variable = first->place->variable;
    ssa_spend(tree->ssa, tree->ssa->values.count / 8);
    if (count_mentions(&tree->statements, variable, &sets) ==
            count_mentions(body, variable, &ignored) &&
        sets == 1) {
        memmove(body->items + at, body->items + at + 1, (--body->count - at) * sizeof *body->items);
    } else {
        /* Other code shares that variable. */
        variable = tree_new_variable(tree, variable->type, first->address);
        tree_identify(tree, variable, arena_format(tree->arena, "t%" PRIx64, first->address));
        first->value = expr_variable(tree, variable);
    }
    if (clause->is_reference && !text_ends_with(name, "*")) {
        const Type *type = variable->type;
        Variable *object = arena_copy(tree->arena, variable, sizeof *variable);
        object->type = type->kind == TYPE_POINTER ? type->target : type;
        vec_push(tree->arena, &tree->variables, object);
        refer(tree, body, variable, object);
        variable = object;
    }
    variable->hint = "e";
    handler->place = expr_variable(tree, variable);
}

/* A __finally ends by itself. */
static void drop_last_verdict(StatementVec *list) {
    const Statement *last = list->count ? vec_last(list) : NULL;
    if (last && last->kind == STATEMENT_DO && last->form == FORM_VERDICT && !last->value->count)
        list->count--;
}

static void name_objects(Tree *tree, const StatementVec *list) {
    vec_each (item, list) {
        name_objects(tree, &(*item)->body);
        name_objects(tree, &(*item)->other);
        if ((*item)->kind != STATEMENT_HANDLER) continue;
        name_object(tree, *item);
        drop_last_verdict(&(*item)->body);
    }
}

void exceptions_name_objects(Tree *tree) {
    if (!tree->ssa->is_to_run) name_objects(tree, &tree->statements);
}
