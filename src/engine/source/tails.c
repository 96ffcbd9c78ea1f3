/* Compilers copy the last statements of a function or a loop into each path that leads there. Where
 * two paths end alike, they are joined again before that ending. */
#include "engine/source/structure.h"

enum { MOST_MOVED = 12 };

static bool are_copies(const Syntax *syntax, const Statement *a, const Statement *b) {
    bool is_simple = a->kind <= STATEMENT_RETURN || a->kind >= STATEMENT_GOTO;
    return is_simple && a->kind == b->kind && a->form == b->form && a->ends_flow == b->ends_flow &&
           (a->kind != STATEMENT_GOTO || a->node == b->node) &&
           syntax->do_the_same(a->place, b->place) && syntax->do_the_same(a->value, b->value);
}

/* How many statements both end with. */
static uint32_t common_ending(const Syntax *syntax, StatementVec a, StatementVec b) {
    uint32_t count = 0;
    while (count < MIN(a.count, b.count) &&
           are_copies(syntax, a.items[a.count - 1 - count], b.items[b.count - 1 - count]))
        count++;
    return count;
}

/* A label must have a statement after it, and a case must stay in its switch's own list. */
static bool can_be_arm(StatementVec list, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        if (list.items[i]->kind == STATEMENT_LABEL || list.items[i]->kind == STATEMENT_CASE)
            return false;
    }
    return true;
}

/* Gives the if at `at` two arms that lack their common ending, and puts that and `rest` after it.
 */
static void join(const Structurer *structurer, StatementVec *list, uint32_t at, StatementVec other,
                 uint32_t common, StatementVec rest) {
    Statement *test = list->items[at];
    StatementVec whole = {0};
    for (uint32_t i = 0; i <= at; i++) vec_push(structurer->work->arena, &whole, list->items[i]);
    for (uint32_t i = other.count - common; i < other.count; i++)
        vec_push(structurer->work->arena, &whole, other.items[i]);
    vec_each (item, &rest) vec_push(structurer->work->arena, &whole, *item);
    work_spend(structurer->work, whole.count);
    test->body.count -= common;
    test->other = (StatementVec){other.items, other.count - common, other.count - common};
    if (!test->body.count) {
        test->body = test->other;
        test->other = (StatementVec){0};
        test->value = structure_negate(structurer, test->value);
    }
    *list = whole;
}

static void join_at(const Structurer *structurer, StatementVec *list, uint32_t at) {
    const Statement *test = list->items[at];
    StatementVec after = {list->items + at + 1, list->count - at - 1};
    bool has_else = test->other.count;
    if (!has_else &&
        (!statements_are_closed(&test->body) || after.count > MOST_MOVED + test->body.count))
        return;
    StatementVec other = has_else ? test->other : after;
    uint32_t common = common_ending(structurer->syntax, test->body, other),
             own = test->body.count - common, others = other.count - common;
    /* An early way out is better left alone, unless it does more than to leave. */
    bool is_worth_it = common > (has_else || !others ? !own : 1 + !own) ||
                       (has_else && common && !vec_last(&other)->ends_flow);
    if (is_worth_it && own + others && others <= MOST_MOVED + (has_else ? other.count : 0) &&
        can_be_arm(test->body, own) && can_be_arm(other, others))
        join(structurer, list, at, other, common, has_else ? after : (StatementVec){0});
}

void structure_join_tails(const Structurer *structurer, StatementVec *list) {
    for (uint32_t i = list->count; i--;) {
        Statement *statement = list->items[i];
        structure_join_tails(structurer, &statement->body);
        structure_join_tails(structurer, &statement->other);
        if (statement->kind == STATEMENT_IF) join_at(structurer, list, i);
    }
}
