/* Clears up after structuring: ifs and loops that read better another way. */
#include "engine/decompile/tree/expr.h"

static void count_in_expr(const Expr *expr) {
    if (expr && expr->kind == EXPR_VARIABLE) expr->variable->mentions++;
    for (uint32_t i = 0; expr && i < expr->count; i++) count_in_expr(expr->in[i]);
}

static void count_mentions(const StatementVec *list) {
    vec_each (item, list) {
        count_in_expr((*item)->place);
        count_in_expr((*item)->value);
        count_mentions(&(*item)->body);
        count_mentions(&(*item)->other);
        count_mentions(&(*item)->steps);
    }
}

static bool has_call(const Expr *expr) {
    for (uint32_t i = 0; i < expr->count; i++) {
        if (has_call(expr->in[i])) return true;
    }
    return expr->kind == EXPR_CALL || expr->kind == EXPR_OPAQUE;
}

static Statement *only_if(const StatementVec *list) {
    return list->count == 1 && list->items[0]->kind == STATEMENT_IF ? list->items[0] : NULL;
}

static void swap_arms(Tree *tree, Statement *statement) {
    StatementVec body = statement->body;
    statement->body = statement->other;
    statement->other = body;
    statement->value = expr_not(tree, statement->value);
}

static void tidy(Tree *tree, StatementVec *list, Expr *guard, bool *is_guard_needless);

static void add_if(Tree *tree, StatementVec *out, Statement *statement) {
    bool is_needless = false;
    if (!statement->body.count) swap_arms(tree, statement);
    tidy(tree, &statement->other, NULL, NULL);
    tidy(tree, &statement->body, statement->value, statement->other.count ? NULL : &is_needless);
    if (is_needless) {
        vec_each (inner, &statement->body) vec_push(tree->arena, out, *inner);
        tree_shape_loop(tree, out, NULL);
        return;
    }
    if (statement->other.count && only_if(&statement->body) && !only_if(&statement->other))
        swap_arms(tree, statement);
    const Statement *inner = only_if(&statement->body);
    if (inner && !inner->other.count && !statement->other.count) {
        statement->value = expr_binary(tree, "&&", &type_bool, statement->value, inner->value);
        statement->body = inner->body;
    }
    if (!statement->body.count && !statement->other.count) {
        if (!has_call(statement->value)) return;
        statement->kind = STATEMENT_DO;
    }
    vec_push(tree->arena, out, statement);
}

/* x = c ? y : x was written as an if. */
static void unfold_choice(Tree *tree, Statement *statement) {
    const Expr *choice = statement->value;
    if (statement->kind != STATEMENT_ASSIGN || statement->place->kind != EXPR_VARIABLE ||
        choice->kind != EXPR_CHOICE)
        return;
    bool keeps_if_true = expr_equal(choice->in[1], statement->place);
    if (!keeps_if_true && !expr_equal(choice->in[2], statement->place)) return;
    Statement *inner = statement_new(tree->arena, STATEMENT_ASSIGN, statement->address,
                                     choice->in[1 + keeps_if_true]);
    inner->place = statement->place;
    *statement =
        (Statement){STATEMENT_IF, .address = statement->address,
                    .value = keeps_if_true ? expr_not(tree, choice->in[0]) : choice->in[0]};
    vec_push(tree->arena, &statement->body, inner);
}

static bool is_truth(const Expr *expr) {
    return expr && expr->type->kind == TYPE_BOOL && expr->kind != EXPR_NUMBER;
}

/* if (a) return true; return b;  becomes  return a || b; */
static void join_truths(Tree *tree, StatementVec *list) {
    if (list->count < 2) return;
    const Statement *test = list->items[list->count - 2], *last = vec_last(list);
    if (test->kind != STATEMENT_IF || test->other.count || test->body.count != 1 ||
        last->kind != STATEMENT_RETURN || !is_truth(last->value))
        return;
    const Statement *first = test->body.items[0];
    if (first->kind != STATEMENT_RETURN || first->value->kind != EXPR_NUMBER ||
        first->value->number > 1)
        return;
    bool is_or = first->value->number;
    Statement *joined =
        statement_new(tree->arena, STATEMENT_RETURN, test->address,
                      expr_binary(tree, is_or ? "||" : "&&", &type_bool,
                                  is_or ? test->value : expr_not(tree, test->value), last->value));
    list->items[--list->count - 1] = joined;
}

static void tidy(Tree *tree, StatementVec *list, Expr *guard, bool *is_guard_needless) {
    StatementVec old = *list;
    *list = (StatementVec){0};
    vec_reserve(tree->arena, list, old.count);
    for (uint32_t i = 0; i < old.count; i++) {
        Statement *statement = old.items[i];
        if (statement->kind == STATEMENT_IF) {
            add_if(tree, list, statement);
            continue;
        }
        tidy(tree, &statement->body, NULL, NULL);
        if (statement->kind == STATEMENT_TRY) tidy(tree, &statement->other, NULL, NULL);
        unfold_choice(tree, statement);
        vec_push(tree->arena, list, statement);
        if (statement->kind != STATEMENT_WHILE && statement->kind != STATEMENT_DO_WHILE) continue;
        bool is_needless = tree_shape_loop(tree, list, guard);
        if (is_guard_needless) *is_guard_needless = is_needless && i + 1 == old.count;
    }
    join_truths(tree, list);
}

void tree_tidy(Tree *tree) {
    structure_prune(&tree->structurer, &tree->statements);
    count_mentions(&tree->statements);
    tidy(tree, &tree->statements, NULL, NULL);
    /* The remark on an atomic statement goes by its address. */
    if (tree->ssa->atomics.count) return;
    structure_join_tails(&tree->structurer, &tree->statements);
    tree_shape_choices(tree);
}
