/* Shapes the statements that choose: ifs that only pick a variable's value, and switches. */
#include "engine/decompile/tree/expr.h"

enum { MAX_CHOICE_WEIGHT = 12 };

/* How much there is to read in an expression. A choice is too much to be part of another. */
static unsigned weigh(const Expr *expr) {
    unsigned weight = expr->kind == EXPR_CHOICE ? MAX_CHOICE_WEIGHT : !expr->count;
    for (uint32_t i = 0; i < expr->count; i++) weight += weigh(expr->in[i]);
    return weight;
}

/* The type in which C chooses between two values for a variable; NULL if it would change one. */
static const Type *type_of_choice(const Type *wanted, const Expr *a, const Expr *b) {
    if (wanted->kind == TYPE_POINTER)
        return expr_is_pointer(a) && expr_is_pointer(b) ? wanted : NULL;
    if (wanted->kind == TYPE_FLOAT)
        return type_equal(a->type, wanted) && type_equal(b->type, wanted) ? wanted : NULL;
    if (!type_is_integral(wanted) || !type_is_integral(a->type) || !type_is_integral(b->type))
        return NULL;
    const Type *common = expr_common_type(a, b);
    return common->size >= wanted->size || common->is_signed ||
                   !(a->may_be_negative || b->may_be_negative)
               ? common
               : NULL;
}

/* if (c) x = a; else x = b;  becomes  x = c ? a : b; */
static void fold_choice(Tree *tree, Statement *test) {
    if (test->kind != STATEMENT_IF || test->body.count != 1 || test->other.count != 1) return;
    const Statement *a = test->body.items[0], *b = test->other.items[0];
    if (a->kind != STATEMENT_ASSIGN || b->kind != STATEMENT_ASSIGN ||
        a->place->kind != EXPR_VARIABLE || !expr_equal(a->place, b->place) ||
        weigh(test->value) + weigh(a->value) + weigh(b->value) > MAX_CHOICE_WEIGHT)
        return;
    const Type *type = type_of_choice(a->place->type, a->value, b->value);
    if (!type) return;
    Expr *choice = expr_choice(tree, type, test->value, a->value, b->value);
    *test =
        (Statement){STATEMENT_ASSIGN, .address = test->address, .place = a->place, .value = choice};
}

/* What statements do about the value that a variable has before them. */
typedef enum { FATE_UNTOUCHED, FATE_OVERWRITTEN, FATE_MAY_MATTER } Fate;

static Fate fate_in(Tree *tree, const StatementVec *list, const Variable *variable) {
    ssa_spend(tree->ssa, list->count);
    vec_each (item, list) {
        const Statement *statement = *item;
        const Expr *place = statement->place;
        if (statement->kind > STATEMENT_IF ||
            (statement->value && expr_count_reads(statement->value, variable)))
            return FATE_MAY_MATTER;
        if (place && expr_count_reads(place, variable))
            return place->kind == EXPR_VARIABLE ? FATE_OVERWRITTEN : FATE_MAY_MATTER;
        if (statement->kind != STATEMENT_IF) continue;
        Fate first = fate_in(tree, &statement->body, variable),
             second = fate_in(tree, &statement->other, variable);
        if (first == FATE_MAY_MATTER || second == FATE_MAY_MATTER) return FATE_MAY_MATTER;
        if (first == FATE_OVERWRITTEN && second == FATE_OVERWRITTEN) return FATE_OVERWRITTEN;
    }
    return FATE_UNTOUCHED;
}

/* The assignment of a number or a register's variable to another, if that is all an else does. */
static Statement *fallback_of(const Statement *test) {
    Statement *only = test->other.count == 1 ? test->other.items[0] : NULL;
    if (test->kind != STATEMENT_IF || !test->body.count || !only ||
        only->kind != STATEMENT_ASSIGN || only->place->kind != EXPR_VARIABLE ||
        only->place->variable->object)
        return NULL;
    const Expr *value = only->value;
    return value->kind == EXPR_NUMBER || (value->kind == EXPR_VARIABLE && !value->variable->object)
               ? only
               : NULL;
}

/* The if that ends the body of another and has the same fallback; or NULL. */
static Statement *inner_alike(const Statement *test, const Statement *fallback) {
    Statement *inner = vec_last(&test->body);
    const Statement *own = fallback_of(inner);
    for (uint32_t i = 0; i + 1 < test->body.count; i++) {
        const Statement *before = test->body.items[i];
        if (before->kind > STATEMENT_ASSIGN ||
            (before->place && (expr_count_reads(before->place, fallback->place->variable) ||
                               (fallback->value->kind == EXPR_VARIABLE &&
                                expr_count_reads(before->place, fallback->value->variable)))))
            return NULL;
    }
    return own && expr_equal(own->place, fallback->place) && expr_equal(own->value, fallback->value)
               ? inner
               : NULL;
}

/* Nested ifs that all end in `else x = d;` lose those. Gives that assignment, to go before them. */
static Statement *take_fallback(Tree *tree, Statement *test) {
    Statement *fallback = fallback_of(test);
    if (!fallback || !inner_alike(test, fallback) ||
        fate_in(tree, &(StatementVec){&test, 1}, fallback->place->variable) != FATE_OVERWRITTEN)
        return NULL;
    for (Statement *each = test; each; each = inner_alike(each, fallback)) each->other.count = 0;
    return fallback;
}

/* Cases that no other falls into, and all up to the next such. */
typedef struct {
    uint64_t key;
    uint32_t first, end;
} Run;

/* In the order of their values, with the default last, and not as the compiler laid them out. */
static void sort_cases(Tree *tree, StatementVec *list) {
    VEC(Run) runs = {0};
    if (!statements_are_closed(list)) return;
    for (uint32_t i = 0; i < list->count; i++) {
        const Statement *statement = list->items[i];
        bool is_case = statement->kind == STATEMENT_CASE;
        if (!i || (is_case && list->items[i - 1]->ends_flow)) {
            if (!is_case) return;
            uint64_t number = statement->value ? statement->value->number : 0;
            vec_push(tree->arena, &runs, {(number + INT32_MAX) << 32 | i, i});
        }
        if (is_case && !statement->value) vec_last(&runs).key = UINT64_MAX;
        vec_last(&runs).end = i + 1;
    }
    vec_sort(&runs, vec_by_key);
    StatementVec sorted = {0};
    vec_each (run, &runs) {
        for (uint32_t i = run->first; i < run->end; i++)
            vec_push(tree->arena, &sorted, list->items[i]);
    }
    *list = sorted;
}

static void shape(Tree *tree, StatementVec *list, bool is_else) {
    for (uint32_t i = 0; i < list->count; i++) {
        Statement *statement = list->items[i], *fallback = take_fallback(tree, statement);
        if (fallback) {
            ssa_spend(tree->ssa, (list->count - i) / 8);
            vec_push(tree->arena, list, NULL);
            memmove(list->items + i + 1, list->items + i, (list->count - 1 - i) * sizeof fallback);
            list->items[i++] = fallback;
        }
        shape(tree, &statement->body, false);
        shape(tree, &statement->other, true);
        if (statement->kind == STATEMENT_SWITCH) sort_cases(tree, &statement->body);
        /* The last two arms of a chain of `else if` stay like the others. */
        if (!is_else || list->count > 1) fold_choice(tree, statement);
    }
}

void tree_shape_choices(Tree *tree) {
    shape(tree, &tree->statements, false);
}
