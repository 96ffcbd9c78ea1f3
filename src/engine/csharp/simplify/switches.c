/* Compilers make a switch of tables, searches, hashes and chains of tests. This takes all the nodes
 * that only test one variable, and tries on them each value that they could tell from others. */
#include "engine/csharp/simplify/simplify.h"

enum { WIDEST_RANGE = 12, MOST_SKIPPED = 16 };

typedef struct {
    Routine *routine;
    Node *head;
    Local *subject;
    Facts helpers; /* The subject, and the variables that hold its hash, its length or a letter. */
    uint32_t helper_uses[MOST_KNOWN];
    Map members;
    VEC(const Expr *) texts;
    AddressVec points; /* Where the outcome may change. */
    uint32_t tests, equalities;
    bool has_table, has_search;
    VEC(Case) cases;
} Dispatch;

static uint32_t helper_index(const Dispatch *dispatch, const Local *local) {
    for (uint32_t i = 0; local && i < dispatch->helpers.count; i++) {
        if (dispatch->helpers.locals[i] == local) return i;
    }
    return NONE;
}

static bool is_text(const Dispatch *dispatch) {
    return dispatch->subject->type->kind == ELEMENT_STRING;
}

static bool add_helper(Dispatch *dispatch, const Local *local) {
    return local && cs_is_constant_local(local) && cs_learn(&dispatch->helpers, local, (Known){0});
}

/* Whether an expression is one that cs_evaluate can work out from the subject alone. */
static bool is_about(Dispatch *dispatch, const Expr *expr) {
    uint32_t helper = helper_index(dispatch, cs_local(expr));
    if (helper != NONE) return ++dispatch->helper_uses[helper];
    switch (expr->kind) {
    case CS_NOT: return is_about(dispatch, expr->in[0]);
    case CS_CONVERT:
        return !expr->is_checked && expr->type->kind >= ELEMENT_I4 &&
               expr->type->kind <= ELEMENT_U8 && is_about(dispatch, expr->in[0]);
    case CS_BINARY:
        return (expr->sign >= IL_EQUAL || expr->sign <= IL_SUBTRACT) && !expr->is_checked &&
               (expr->in[1]->kind == CS_NUMBER || expr->in[1]->kind == CS_NULL) &&
               is_about(dispatch, expr->in[0]);
    case CS_CALL:
    case CS_PROPERTY: break;
    default: return false;
    }
    if (!is_text(dispatch) || !expr->count) return false;
    if (cs_is_string_table(expr))
        return cs_local(expr->in[1]) == dispatch->subject &&
               cs_learn(&dispatch->helpers, cs_receiver(expr->in[2]), (Known){0}) &&
               is_about(dispatch, expr->in[2]->in[0]);
    if (cs_local(expr->in[0]) != dispatch->subject) return false;
    if (cs_is_string_test(expr))
        return cs_evaluate(&(Facts){dispatch->routine}, expr->in[1]).kind == KNOWN_TEXT;
    return cs_is_string_hash(expr) || cs_calls(expr, "get_Length", 1) ||
           (cs_calls(expr, "get_Chars", 2) && expr->in[1]->kind == CS_NUMBER);
}

static void add_point(Dispatch *dispatch, uint64_t point) {
    vec_push(dispatch->routine->arena, &dispatch->points, point);
}

/* Gives what has been subtracted from the subject. */
static uint64_t note_constants(Dispatch *dispatch, const Expr *expr) {
    Arena *arena = dispatch->routine->arena;
    if (cs_is_string_test(expr) && expr->in[1]->kind == CS_STRING)
        vec_push(arena, &dispatch->texts, expr->in[1]);
    dispatch->has_table |= cs_is_string_hash(expr) || cs_calls(expr, "get_Chars", 2);
    if (cs_is_string_table(expr)) {
        for (uint32_t i = 1; i < expr->in[0]->count; i++) {
            const Expr *key = expr->in[0]->in[i]->in[1];
            if (key->kind == CS_STRING) vec_push(arena, &dispatch->texts, key);
        }
        dispatch->has_table = true;
        return 0;
    }
    uint64_t offset = expr->count ? note_constants(dispatch, expr->in[0]) : 0;
    if (expr->kind != CS_BINARY) return offset;
    uint64_t number = (uint64_t)expr->in[1]->number;
    if (expr->sign <= IL_SUBTRACT) return expr->sign == IL_ADD ? offset - number : offset + number;
    add_point(dispatch, offset + number);
    add_point(dispatch, offset);
    dispatch->has_search |= expr->sign > IL_UNEQUAL;
    dispatch->equalities += expr->sign <= IL_UNEQUAL;
    return 0;
}

static bool is_helper_statement(Dispatch *dispatch, const Statement *statement) {
    return is_text(dispatch) && cs_assigned(statement) &&
           cs_assigned(statement) != dispatch->subject &&
           statement->value->in[1]->kind != CS_LOCAL &&
           is_about(dispatch, statement->value->in[1]) &&
           add_helper(dispatch, cs_assigned(statement));
}

/* Takes a node in, if its statements from `first` on and its test are about the subject. */
static bool take(Dispatch *dispatch, const Node *node, uint32_t first) {
    const Body *body = node->body;
    Dispatch trial = *dispatch;
    if (body->is_guard || !node->successors.count || node->zone != dispatch->head->zone ||
        (node->cases.count && node->cases.items[0].label))
        return false;
    for (uint32_t i = first; i < body->statements.count; i++) {
        if (!is_helper_statement(&trial, body->statements.items[i])) return false;
    }
    if (body->test ? !is_about(&trial, body->test) : first < body->statements.count) return false;
    *dispatch = trial;
    for (uint32_t i = first; i < body->statements.count; i++)
        note_constants(dispatch, body->statements.items[i]->value->in[1]);
    if (body->test) {
        uint64_t offset = note_constants(dispatch, body->test);
        for (uint32_t i = 0; i < node->cases.count; i++) add_point(dispatch, offset + i);
        dispatch->has_table |= node->cases.count > 0;
        dispatch->tests++;
    }
    return true;
}

static void gather(Dispatch *dispatch) {
    Routine *routine = dispatch->routine;
    Map arrivals = {0};
    NodeVec todo = {0};
    vec_push(routine->arena, &todo, dispatch->head);
    while (todo.count) {
        const Node *node = vec_pop(&todo);
        work_spend(&routine->job->work, 8 * (uint64_t)node->successors.count);
        vec_each (next, &node->successors) {
            uint32_t count =
                (*next)->predecessors.count == 1 ? 1 : map_get(&arrivals, (*next)->index) + 2;
            if (count < (*next)->predecessors.count)
                map_put(routine->arena, &arrivals, (*next)->index, count - 1);
            if (count != (*next)->predecessors.count || *next == dispatch->head ||
                !take(dispatch, *next, 0))
                continue;
            map_put(routine->arena, &dispatch->members, (*next)->index, 0);
            vec_push(routine->arena, &todo, *next);
        }
    }
}

static Node *past_jumps(Node *node) {
    for (unsigned i = 0;
         i < MOST_SKIPPED && node->successors.count == 1 && !node->body->statements.count; i++)
        node = node->successors.items[0];
    return node;
}

/* In a table of lengths, whose 0 is never that of an unknown string. */
static bool is_only_for_empty(const Node *node, const Node *next) {
    const Expr *test = node->body->test;
    if (!node->cases.count || next == node->fallback || test->type->kind != ELEMENT_I4 ||
        test->kind == CS_BINARY)
        return false;
    for (uint32_t i = 1; i < node->cases.count; i++) {
        if (node->cases.items[i].target == next) return false;
    }
    return true;
}

/* Where a value leads from a node on; NULL if that depends on more. */
static Node *follow(Dispatch *dispatch, Facts facts, Node *node, uint32_t first, unsigned depth) {
    enum { DEEPEST = 64 };
    for (; node == dispatch->head ? !depth : map_get(&dispatch->members, node->index) != NONE;
         first = 0, depth += !depth) {
        for (uint32_t i = first; i < node->body->statements.count; i++)
            cs_evaluate(&facts, node->body->statements.items[i]->value);
        Known outcome =
            node->body->test ? cs_evaluate(&facts, node->body->test) : (Known){KNOWN_NUMBER, 1};
        if (outcome.kind == KNOWN_NUMBER) {
            node = cs_successor_for(node, outcome.number);
            continue;
        }
        Node *end = NULL;
        vec_each (next, &node->successors) {
            work_spend(&dispatch->routine->job->work, node->cases.count / 8);
            if (facts.values[0].kind == KNOWN_OTHER_TEXT && is_only_for_empty(node, *next))
                continue;
            Node *own = depth < DEEPEST ? follow(dispatch, facts, *next, 0, depth + 1) : NULL;
            if (!own || (end && own != end)) return NULL;
            end = own;
        }
        return end;
    }
    return past_jumps(node);
}

static Node *try_value(Dispatch *dispatch, Known value, uint32_t first) {
    return follow(dispatch, (Facts){dispatch->routine, {dispatch->subject}, {value}, 1},
                  dispatch->head, first, 0);
}

static void add_case(Dispatch *dispatch, Node *target, Expr *label) {
    vec_push(dispatch->routine->arena, &dispatch->cases, {dispatch->cases.count, target, label});
}

static Node *find_text_cases(Dispatch *dispatch, uint32_t first) {
    Routine *routine = dispatch->routine;
    Node *fallback = try_value(dispatch, (Known){KNOWN_OTHER_TEXT}, first);
    Map seen = {0};
    vec_push(routine->arena, &dispatch->texts,
             cs_new(routine, CS_STRING, CS_TYPE(STRING), NULL, NULL));
    vec_push(routine->arena, &dispatch->texts,
             cs_new(routine, CS_NULL, CS_TYPE(STRING), NULL, NULL));
    vec_each (text, &dispatch->texts) {
        uint64_t key =
            (*text)->kind +
            ((*text)->number ? map_hash_bytes((*text)->units, 2 * (size_t)(*text)->number) : 0);
        Node *target = try_value(dispatch, cs_evaluate(&(Facts){routine}, *text), first);
        if (!target || !fallback) return NULL;
        if (target != fallback && map_get(&seen, key) == NONE)
            add_case(dispatch, target, cs_clone(routine, *text));
        map_put(routine->arena, &seen, key, 0);
    }
    return fallback;
}

static Node *find_number_cases(Dispatch *dispatch, uint32_t first) {
    Routine *routine = dispatch->routine;
    Element kind = cs_underlying(routine->job->csharp, dispatch->subject->type);
    /* Points are counted from the type's least value, so that they sort as unsigned numbers. */
    uint64_t top = UINT64_MAX >> (64 - 8 * cil_element_size(kind)),
             bias = cs_is_signed(kind) ? top / 2 + 1 : 0;
    vec_each (point, &dispatch->points) *point = (*point + bias) & top;
    for (unsigned i = 0; i < 4; i++)
        add_point(dispatch, (uint64_t[]){0, top, top / 2, top / 2 + 1}[i]);
    vec_sort(&dispatch->points, vec_by_key);
    Node *fallback = NULL;
    for (uint32_t i = 0; i < dispatch->points.count; i++) {
        uint64_t point = dispatch->points.items[i],
                 span = i + 1 < dispatch->points.count ? dispatch->points.items[i + 1] - point : 1;
        for (uint64_t k = 0; k < (span > WIDEST_RANGE ? 2 : span); k++) {
            int64_t value = cs_wrap((int64_t)(point + k - bias), kind);
            Node *target = try_value(dispatch, (Known){KNOWN_NUMBER, value}, first);
            bool is_wide = k && span > WIDEST_RANGE;
            if (!target || (is_wide && fallback && target != fallback)) return NULL;
            if (is_wide) fallback = target;
            add_case(dispatch, target, cs_number(routine, value, cil_type_plain(kind)));
        }
    }
    uint32_t kept = 0;
    vec_each (item, &dispatch->cases) {
        if (item->target != fallback) dispatch->cases.items[kept++] = *item;
    }
    dispatch->cases.count = kept;
    return fallback;
}

static Expr **subject_in(Expr **test) {
    while ((*test)->count && !cs_is_store(*test)) test = (*test)->in + cs_is_string_table(*test);
    return test;
}

static bool is_worth_it(const Dispatch *dispatch) {
    if (is_text(dispatch) ? dispatch->has_table && dispatch->texts.count : dispatch->has_table)
        return true;
    if (dispatch->has_search)
        return !is_text(dispatch) && dispatch->tests >= 3 && dispatch->equalities >= 2;
    return dispatch->tests >= 3u + cs_is_integer(dispatch->subject->type->kind) &&
           !dispatch->head->loop;
}

static bool replace(Dispatch *dispatch, uint32_t first, Node *fallback) {
    Routine *routine = dispatch->routine;
    Node *head = dispatch->head;
    bool has_two = false;
    vec_each (item, &dispatch->cases) has_two |= item->target != dispatch->cases.items[0].target;
    if (!fallback || !dispatch->cases.count || !(has_two || dispatch->has_table)) return false;
    while (head->successors.count) graph_remove_edge(head, vec_last(&head->successors));
    graph_add_edge(&routine->job->work, head, head->fallback = fallback);
    head->cases.count = 0;
    vec_each (item, &dispatch->cases) {
        work_spend(&routine->job->work, head->successors.count / 8);
        if (graph_position(&head->successors, item->target) == NONE)
            graph_add_edge(&routine->job->work, head, item->target);
        vec_push(routine->arena, &head->cases, *item);
    }
    head->body->statements.count = first;
    head->body->test = cs_variable(routine, dispatch->subject);
    return true;
}

static bool find_switch(Routine *routine, Node *head) {
    StatementVec *list = &head->body->statements;
    Expr **slot = subject_in(&head->body->test), *start = *slot;
    Local *subject = cs_local(cs_is_store(start) ? start->in[0] : start);
    uint32_t first = list->count;
    if (subject && first && cs_assigned(vec_last(list)) == subject) {
        Expr *helper = vec_last(list)->value->in[1];
        Local *text = helper->kind == CS_CALL || helper->kind == CS_PROPERTY
                          ? (helper->count ? cs_local(helper->in[0]) : NULL)
                          : NULL;
        if (text && cs_is_string_hash(helper)) subject = text, first--;
    }
    Element kind = subject ? cs_underlying(routine->job->csharp, subject->type) : ELEMENT_UNKNOWN;
    if (kind != ELEMENT_STRING && !cs_is_integer(kind)) return false;
    Dispatch dispatch = {routine, head, subject, {routine, {subject}, .count = 1}};
    if (cs_is_store(start)) *slot = start->in[0];
    bool is_found = take(&dispatch, head, first);
    if (is_found) gather(&dispatch);
    for (uint32_t i = 1; i < dispatch.helpers.count; i++)
        is_found &= dispatch.helper_uses[i] == dispatch.helpers.locals[i]->uses;
    is_found =
        is_found && is_worth_it(&dispatch) &&
        replace(&dispatch, first,
                (is_text(&dispatch) ? find_text_cases : find_number_cases)(&dispatch, first));
    if (!is_found) *slot = start;
    if (is_found && cs_is_store(start))
        vec_push(routine->arena, list,
                 statement_new(routine->arena, STATEMENT_DO, head->body->test_address, start));
    return is_found;
}

/* A table that is left goes by what was subtracted to make its index. */
static void label_table(Routine *routine, Node *node) {
    Expr *test = node->body->test;
    bool is_shifted = test->kind == CS_BINARY && test->sign <= IL_SUBTRACT && !test->is_checked &&
                      test->in[1]->kind == CS_NUMBER;
    int64_t offset = !is_shifted
                         ? 0
                         : cs_wrap(test->sign == IL_ADD ? -(int64_t)(int32_t)test->in[1]->number
                                                        : test->in[1]->number,
                                   ELEMENT_I4);
    if (is_shifted) node->body->test = test->in[0];
    uint32_t kept = 0;
    vec_each (item, &node->cases) {
        item->label =
            cs_number(routine, cs_wrap((int64_t)item->value + offset, ELEMENT_I4), CS_TYPE(I4));
        if (item->target != node->fallback) node->cases.items[kept++] = *item;
    }
    node->cases.count = kept;
}

static void make_branch(Routine *routine, Node *node) {
    Case only = node->cases.items[0];
    if (only.label->kind != CS_NUMBER) return;
    node->body->test = cs_compare(routine, IL_EQUAL, false, node->body->test, only.label);
    node->successors.items[0] = only.target;
    node->successors.items[1] = node->fallback;
    node->cases.count = 0;
    node->fallback = NULL;
}

void cs_find_switches(Routine *routine) {
    for (uint32_t i = 0; i < routine->nodes.count; i++) {
        Node *node = routine->nodes.items[i];
        if (!node->body->test || (node->cases.count && node->cases.items[0].label) ||
            !find_switch(routine, node))
            continue;
        graph_order(&routine->job->work, &routine->nodes, NULL, NULL);
        i = MIN(i, node->index);
    }
    vec_each (node, &routine->nodes) {
        if ((*node)->cases.count && !(*node)->cases.items[0].label) label_table(routine, *node);
        if ((*node)->cases.count == 1) make_branch(routine, *node);
    }
}
