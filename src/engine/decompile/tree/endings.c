/* Shapes the ways out. Compilers merge equal returns, which turns a row of early ones into a nest
 * of ifs; this gives each test its own return again. */
#include "engine/decompile/exceptions/exceptions.h"
#include "engine/decompile/tree/expr.h"

enum { LONG_BODY = 3, DEEP_BODY = 8, SHORT_REST = 2, MAX_TESTS = 4 };

/* How many statements there are, at any depth, counting no further than `enough`. */
static uint32_t weigh(const StatementVec *list, uint32_t enough) {
    uint32_t weight = 0;
    for (uint32_t i = 0; i < list->count && weight < enough; i++) {
        weight++;
        weight += weigh(&list->items[i]->body, enough - weight);
        weight += weigh(&list->items[i]->other, enough - weight);
    }
    return weight;
}

static bool is_one_armed(const Statement *statement) {
    return statement->kind == STATEMENT_IF && !statement->other.count && statement->body.count;
}

static bool is_plain_return(const Statement *statement) {
    const Expr *value = statement->value;
    return statement->kind == STATEMENT_RETURN &&
           (!value || value->kind == EXPR_NUMBER || value->kind == EXPR_VARIABLE);
}

/* The jump that is all that an if does, or NULL. */
static const Statement *guarded_jump(const Statement *test) {
    const Statement *jump =
        is_one_armed(test) && test->body.count == 1 ? test->body.items[0] : NULL;
    return jump && (is_plain_return(jump) || jump->kind >= STATEMENT_GOTO) ? jump : NULL;
}

static bool are_same_jumps(const Statement *a, const Statement *b) {
    if (!a || !b || a->kind != b->kind || (a->kind == STATEMENT_GOTO && a->node != b->node))
        return false;
    return a->value && b->value ? expr_equal(a->value, b->value) : a->value == b->value;
}

/* Whether only the tests of nested ifs lead to the end of these statements. */
static bool ends_in_closed_nest(const StatementVec *list) {
    while (!statements_are_closed(list) && is_one_armed(vec_last(list)))
        list = &vec_last(list)->body;
    return statements_are_closed(list);
}

/* How many plain statements come just before the last. */
static uint32_t count_rest(const StatementVec *list) {
    uint32_t rest = 0;
    while (rest + 2 < list->count && list->items[list->count - 2 - rest]->kind <= STATEMENT_ASSIGN)
        rest++;
    return rest;
}

/* if (c) { long } return k;  becomes  if (!c) return k; long; return k; */
static bool return_early(Tree *tree, StatementVec *list) {
    uint32_t rest = count_rest(list);
    if (list->count < 2 || rest > SHORT_REST) return false;
    uint32_t at = list->count - 2 - rest;
    Statement *test = list->items[at], *last = vec_last(list);
    if (!is_one_armed(test) || !is_plain_return(last)) return false;
    StatementVec body = test->body, whole = {0};
    bool needs_no_more = last->value && ends_in_closed_nest(&body);
    uint32_t enough = needs_no_more ? LONG_BODY + 2 * rest : DEEP_BODY;
    if ((rest && !statements_are_closed(&body)) || weigh(&body, enough) < enough) return false;
    test->body = (StatementVec){0};
    for (uint32_t i = at + 1; i < list->count; i++)
        vec_push(tree->arena, &test->body, arena_copy(tree->arena, list->items[i], sizeof *last));
    test->value = expr_not(tree, test->value);
    for (uint32_t i = 0; i <= at; i++) vec_push(tree->arena, &whole, list->items[i]);
    vec_each (statement, &body) vec_push(tree->arena, &whole, *statement);
    if (!statements_are_closed(&body)) vec_push(tree->arena, &whole, last);
    ssa_spend(tree->ssa, whole.count);
    *list = whole;
    return true;
}

/* if (c) return k; short; return k;  becomes  if (!c) { short } return k; */
static void return_once(Tree *tree, StatementVec *list) {
    uint32_t rest = count_rest(list);
    if (!rest || rest > SHORT_REST) return;
    uint32_t at = list->count - 2 - rest;
    Statement *test = list->items[at], *last = vec_last(list);
    if (!is_plain_return(last) || !are_same_jumps(guarded_jump(test), last)) return;
    test->body = (StatementVec){0};
    for (uint32_t i = 1; i <= rest; i++) vec_push(tree->arena, &test->body, list->items[at + i]);
    test->value = expr_not(tree, test->value);
    list->items[at + 1] = last;
    list->count = at + 2;
}

/* if (a) jump; if (b) jump;  becomes  if (a || b) jump; */
static void join_guards(Tree *tree, StatementVec *list) {
    unsigned (*count_tests)(const Expr *) = tree->structurer.syntax->count_tests;
    uint32_t kept = 0;
    vec_each (item, list) {
        Statement *before = kept ? list->items[kept - 1] : NULL;
        if (before && are_same_jumps(guarded_jump(before), guarded_jump(*item)) &&
            count_tests(before->value) + count_tests((*item)->value) <= MAX_TESTS) {
            before->value = expr_binary(tree, "||", &type_bool, before->value, (*item)->value);
        } else {
            list->items[kept++] = *item;
        }
    }
    list->count = kept;
}

/* Whether a statement gives a variable a constant that any callee would take alike. */
static bool sets_constant(const Tree *tree, const Statement *statement) {
    if (statement->kind != STATEMENT_ASSIGN || statement->place->kind != EXPR_VARIABLE)
        return false;
    const Variable *variable = statement->place->variable;
    const Expr *value = statement->value;
    if (variable->object || variable->given || variable->type->size > tree->ssa->word_size)
        return false;
    return value->kind == EXPR_STRING ||
           (value->kind == EXPR_NUMBER && value->type->kind != TYPE_FLOAT &&
            value->number <= INT32_MAX);
}

/* Puts the constant that the statement at `at` sets into its one use, if that is an argument of a
 * call before the return that ends the list. */
static bool pass_constant(Tree *tree, const StatementVec *list, uint32_t at) {
    const Variable *variable = list->items[at]->place->variable;
    Statement *user = NULL;
    unsigned reads = 0;
    for (uint32_t i = at + 1; i < list->count; i++) {
        Statement *later = list->items[i];
        if (later->place && expr_count_reads(later->place, variable)) return false;
        unsigned own = later->value ? expr_count_reads(later->value, variable) : 0;
        if (own) user = later;
        reads += own;
    }
    for (uint32_t i = 1; reads == 1 && user->value->kind == EXPR_CALL && i < user->value->count;
         i++) {
        if (!expr_equal(user->value->in[i], list->items[at]->place)) continue;
        /* The copies of a tail share their expressions. */
        Expr *call = user->value = arena_copy(tree->arena, user->value, sizeof(Expr));
        call->in = arena_copy(tree->arena, call->in, call->count * sizeof *call->in);
        call->in[i] = list->items[at]->value;
        return true;
    }
    return false;
}

/* A tail that was shared took its arguments in variables, which its copies do not need. */
static void pass_constants(Tree *tree, StatementVec *list) {
    if (!list->count || vec_last(list)->kind != STATEMENT_RETURN || tree->ssa->returns_twice ||
        exceptions_are_caught(tree->ssa))
        return;
    for (uint32_t i = list->count - 1, looked = 0;
         i-- && looked++ < DEEP_BODY && list->items[i]->kind <= STATEMENT_ASSIGN;) {
        if (sets_constant(tree, list->items[i]) && pass_constant(tree, list, i))
            memmove(list->items + i, list->items + i + 1,
                    (--list->count - i) * sizeof *list->items);
    }
}

/* `least` statements must be left. */
static void drop_last_return(StatementVec *list, uint32_t least) {
    Statement *last = list->count ? vec_last(list) : NULL;
    if (last && last->kind == STATEMENT_IF) {
        drop_last_return(&last->body, 1);
        drop_last_return(&last->other, 1);
    }
    if (last && last->kind == STATEMENT_RETURN && !last->value && list->count > least)
        list->count--;
}

static void shape(Tree *tree, StatementVec *list) {
    while (return_early(tree, list)) continue;
    vec_each (item, list) {
        shape(tree, &(*item)->body);
        shape(tree, &(*item)->other);
    }
    /* The remark on an atomic statement goes by its address. */
    if (!tree->ssa->atomics.count) join_guards(tree, list);
    pass_constants(tree, list);
    return_once(tree, list);
}

void tree_shape_endings(Tree *tree) {
    shape(tree, &tree->statements);
    drop_last_return(&tree->statements, 0);
}
