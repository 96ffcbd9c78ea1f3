/* Small jobs on nested statements. */
#include "engine/source/structure.h"

Statement *statement_new(Arena *arena, StatementKind kind, uint64_t address, Expr *value) {
    Statement *statement = arena_new(arena, Statement, 1);
    statement->kind = kind;
    statement->address = address;
    statement->value = value;
    statement->ends_flow = kind == STATEMENT_RETURN || kind >= STATEMENT_GOTO;
    return statement;
}

static void count_gotos(const StatementVec *list) {
    vec_each (item, list) {
        if ((*item)->kind == STATEMENT_GOTO) (*item)->node->body->goto_count++;
        count_gotos(&(*item)->body);
        count_gotos(&(*item)->other);
    }
}

/* Gives whether a goto may enter the list. */
static bool prune(StatementVec *list) {
    uint32_t kept = 0;
    bool is_dead = false, is_entered = false;
    vec_each (item, list) {
        Statement *statement = *item;
        bool has_entry = statement->kind == STATEMENT_LABEL && statement->node->body->goto_count;
        has_entry |= prune(&statement->body);
        has_entry |= prune(&statement->other);
        is_entered |= has_entry;
        if (!has_entry && statement->kind != STATEMENT_CASE &&
            (is_dead || statement->kind == STATEMENT_LABEL))
            continue;
        list->items[kept++] = statement;
        is_dead = statement->ends_flow;
    }
    list->count = kept;
    return is_entered;
}

void structure_prune(const Structurer *structurer, StatementVec *list) {
    /* A goto in dead code keeps its label for one round more. */
    for (unsigned round = 0; round < 2; round++) {
        vec_each (node, structurer->nodes) (*node)->body->goto_count = 0;
        count_gotos(list);
        prune(list);
    }
}

static bool is_break_if(const Statement *statement) {
    return statement->kind == STATEMENT_IF && !statement->other.count &&
           statement->body.count == 1 && statement->body.items[0]->kind == STATEMENT_BREAK;
}

void structure_find_loop_test(const Structurer *structurer, Statement *loop) {
    StatementVec *body = &loop->body;
    if (!loop->continues) {
        vec_each (step, &loop->steps) vec_push(structurer->work->arena, body, *step);
        loop->steps.count = 0;
    }
    if (loop->value || !body->count) return;
    bool is_first = is_break_if(body->items[0]);
    if (!is_first && (loop->continues || !is_break_if(vec_last(body)))) return;
    const Statement *test = is_first ? body->items[0] : vec_last(body);
    loop->kind = is_first ? STATEMENT_WHILE : STATEMENT_DO_WHILE;
    loop->value = structure_negate(structurer, test->value);
    loop->address = test->address;
    *body = (StatementVec){body->items + is_first, body->count - 1, body->count - 1};
}
