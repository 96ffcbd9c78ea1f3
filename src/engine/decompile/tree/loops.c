/* Gives loops the shapes that people write. Compilers move a loop's test to its end, and repeat it
 * in front as a guard; this moves it back wherever the first round is sure to pass it. */
#include "engine/decompile/tree/expr.h"

enum { MAX_LOOK_BACK = 8 };

static Variable *assigned(const Statement *statement) {
    bool is_plain = statement->kind == STATEMENT_ASSIGN && statement->place->kind == EXPR_VARIABLE;
    return is_plain && !statement->place->variable->object ? statement->place->variable : NULL;
}

/* It depends on variables in registers alone. */
static bool is_steady(const Expr *expr) {
    for (uint32_t i = 0; i < expr->count; i++) {
        if (!is_steady(expr->in[i])) return false;
    }
    if (expr->kind == EXPR_VARIABLE)
        return !expr->variable->object || expr->type->kind == TYPE_ARRAY;
    if (expr->kind == EXPR_GLOBAL) return expr->type->kind == TYPE_ARRAY;
    return expr->kind <= EXPR_CAST;
}

static bool mentions(const Statement *statement, const Variable *variable) {
    return expr_count_reads(statement->value, variable) ||
           expr_count_reads(statement->place, variable);
}

/* Whether a steady assignment may run after another assignment instead of before it. */
static bool can_pass(const Statement *moved, const Statement *passed) {
    if (passed->kind != STATEMENT_ASSIGN || !is_steady(moved->value) ||
        mentions(passed, assigned(moved)))
        return false;
    return !assigned(passed) || !expr_count_reads(moved->value, assigned(passed));
}

/* The last of the first `end` statements that sets a variable of the test, if it can be moved to
 * be the very last of them; else NONE. `wanted` is the variable, or NULL for any that steps. */
static uint32_t find_assignment(const StatementVec *list, uint32_t end, const Expr *test,
                                const Variable *wanted) {
    for (uint32_t i = end;
         i-- && end - i < MAX_LOOK_BACK && list->items[i]->kind == STATEMENT_ASSIGN;) {
        const Variable *variable = assigned(list->items[i]);
        if (!variable || (wanted ? variable != wanted : !expr_count_reads(test, variable)))
            continue;
        if (!wanted && !expr_count_reads(list->items[i]->value, variable)) continue;
        for (uint32_t k = i + 1; k < end; k++) {
            if (!can_pass(list->items[i], list->items[k])) return NONE;
        }
        return i;
    }
    return NONE;
}

static Statement *take(StatementVec *list, uint32_t index) {
    Statement *taken = list->items[index];
    memmove(list->items + index, list->items + index + 1, (--list->count - index) * sizeof taken);
    return taken;
}

typedef enum { UNSURE, IMPLIED, SAME } Relation;

typedef struct {
    const char *sign;
    const Expr *a, *b;
} Comparison;

static const Expr zero = {EXPR_NUMBER};

static bool is_same(const Expr *a, const Expr *b) {
    if (a->kind != EXPR_NUMBER || b->kind != EXPR_NUMBER) return expr_equal(a, b);
    return a->number == b->number && a->number <= INT8_MAX;
}

/* With the signs == != < <= only. */
static Comparison as_comparison(const Expr *test) {
    if (test->kind != EXPR_BINARY || test->type->kind != TYPE_BOOL)
        return (Comparison){"!=", test, &zero};
    if (test->text[0] == '>')
        return (Comparison){test->text[1] ? "<=" : "<", test->in[1], test->in[0]};
    return (Comparison){test->text, test->in[0], test->in[1]};
}

/* A side of the test as it is in the first round, or NULL if that is not known. */
static const Expr *at_start(const Expr *side, const Statement *start) {
    if (!start || !expr_count_reads(side, assigned(start))) return side;
    const Expr *value = start->value;
    bool is_small =
        value->kind == EXPR_NUMBER && value->number <= INT8_MAX && type_is_integral(value->type);
    if (is_small && side->kind == EXPR_CAST && side->type->kind == TYPE_INTEGER) side = side->in[0];
    if (side->kind != EXPR_VARIABLE) return NULL;
    return is_small || (value->kind == EXPR_VARIABLE && type_equal(value->type, side->type)) ? value
                                                                                             : NULL;
}

/* How the guard relates to the test of the first round. */
static Relation relate(const Expr *guard, const Expr *test, const Statement *start) {
    Comparison first = as_comparison(test);
    bool is_unequal = text_equal(first.sign, "!="), is_less = text_equal(first.sign, "<");
    first = (Comparison){first.sign, at_start(first.a, start), at_start(first.b, start)};
    if (!first.a || !first.b || (test->count && test->in[0]->type->kind == TYPE_FLOAT))
        return UNSURE;
    if (first.a->kind == EXPR_NUMBER && first.b->kind == EXPR_NUMBER) {
        bool is_below = first.a->number < first.b->number && !first.b->may_be_negative;
        bool holds =
            is_unequal ? first.a->number != first.b->number : first.sign[0] == '<' && is_below;
        return holds ? IMPLIED : UNSURE;
    }
    if (!guard) return UNSURE;
    Comparison known = as_comparison(guard);
    bool matches = is_same(known.a, first.a) && is_same(known.b, first.b);
    bool mirrors = is_same(known.a, first.b) && is_same(known.b, first.a);
    if (text_equal(known.sign, first.sign) && (matches || (mirrors && is_unequal))) {
        /* -1 < n depends on the counter's sign. */
        return is_unequal || !start || !first.b->may_be_negative || assigned(start)->type->is_signed
                   ? SAME
                   : UNSURE;
    }
    if (is_unequal && text_equal(known.sign, "<") && (matches || mirrors)) return IMPLIED;
    bool starts_at_zero = is_less && is_same(first.a, &zero) && !first.b->may_be_negative;
    return starts_at_zero && mirrors && text_equal(known.sign, "!=") ? SAME : UNSURE;
}

/* The guard, if the statements before the loop leave it true. */
static const Expr *standing_guard(const StatementVec *list, const Expr *guard) {
    if (!guard || list->count > MAX_LOOK_BACK || (list->count > 1 && !is_steady(guard)))
        return NULL;
    for (uint32_t i = 0; i + 1 < list->count; i++) {
        const Statement *statement = list->items[i];
        if (statement->kind != STATEMENT_ASSIGN ||
            (assigned(statement) && expr_count_reads(guard, assigned(statement))))
            return NULL;
    }
    return guard;
}

static uint32_t count_mentions(const StatementVec *list, const Variable *variable, Ssa *ssa) {
    uint32_t count = 0;
    ssa_spend(ssa, list->count);
    vec_each (item, list) {
        const Statement *statement = *item;
        if (statement->value) count += expr_count_reads(statement->value, variable);
        if (statement->place) count += expr_count_reads(statement->place, variable);
        if (statement->start)
            count += count_mentions(&(StatementVec){&(*item)->start, 1}, variable, ssa);
        count += count_mentions(&statement->body, variable, ssa) +
                 count_mentions(&statement->other, variable, ssa) +
                 count_mentions(&statement->steps, variable, ssa);
    }
    return count;
}

/* Whether all before the loop only gives first values to variables that nothing else has. */
static bool only_prepares(const StatementVec *list, Ssa *ssa) {
    for (uint32_t i = 0; i + 1 < list->count; i++) {
        const Variable *variable = assigned(list->items[i]);
        const Expr *value = list->items[i]->value;
        if (!variable || (value->kind != EXPR_NUMBER && value->kind != EXPR_VARIABLE) ||
            count_mentions(list, variable, ssa) != variable->mentions)
            return false;
    }
    return true;
}

bool tree_shape_loop(Tree *tree, StatementVec *list, Expr *guard) {
    Statement *loop = vec_last(list);
    if (loop->start) return false;
    structure_find_loop_test(&tree->structurer, loop);
    if (!loop->value) return false;
    StatementVec *steps = loop->continues ? &loop->steps : &loop->body;
    uint32_t step = find_assignment(steps, steps->count, loop->value, NULL);
    Variable *counter = step == NONE ? NULL : assigned(steps->items[step]);
    uint32_t first = counter ? find_assignment(list, list->count - 1, loop->value, counter) : NONE;
    const Statement *start = first == NONE ? NULL : list->items[first];
    Relation relation = UNSURE;
    if (loop->kind == STATEMENT_DO_WHILE) {
        relation = relate(standing_guard(list, guard), loop->value, start);
        if (relation == UNSURE) return false;
        loop->kind = STATEMENT_WHILE;
    }
    if (start) {
        if (!loop->continues) vec_push(tree->arena, &loop->steps, take(steps, step));
        loop->start = take(list, first);
        counter->is_counter = counter->type->kind == TYPE_INTEGER;
    }
    /* Without the guard, the counter is set on more paths than it was. */
    return relation == SAME && only_prepares(list, tree->ssa) &&
           (!start || count_mentions(list, counter, tree->ssa) == counter->mentions);
}
