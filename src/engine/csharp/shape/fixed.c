/* A variable that pins an object becomes a fixed statement, which lasts until it is cleared. */
#include "engine/csharp/shape/shape.h"

typedef struct {
    Routine *routine;
    const Local *pinned;
    Local *pointer;
} Pin;

static bool is_nothing(const Expr *value) {
    return value->kind == CS_NULL || cs_is_number(value, 0) ||
           (value->kind == CS_CONVERT && is_nothing(value->in[0]));
}

static bool is_first_element(const Expr *value) {
    if (value->kind == CS_CONVERT) return is_first_element(value->in[0]);
    return value->kind == CS_ADDRESS && value->in[0]->kind == CS_ELEMENT &&
           cs_is_number(value->in[0]->in[1], 0);
}

static void use_pointer(void *context, Expr **slot) {
    Pin *pin = context;
    Expr *expr = *slot;
    bool is_pointer =
        pin->pinned->type->kind == ELEMENT_REFERENCE ? cs_local(expr) == pin->pinned
        : expr->kind == CS_CONVERT
            ? cs_local(expr->in[0]) == pin->pinned || cs_local(expr->in[0]) == pin->pointer
            : is_first_element(expr) && cs_local(expr->in[0]->in[0]) == pin->pinned;
    if (is_pointer) *slot = cs_variable(pin->routine, pin->pointer);
    if (cs_is_binary(expr, IL_ADD) && cs_calls(expr->in[1], "get_OffsetToStringData", 0))
        *slot = expr->in[0];
    if (expr->kind == CS_CHOICE && cs_mentions(pin->routine, expr->in[0], pin->pinned) &&
        (cs_local(expr->in[1]) == pin->pointer || cs_local(expr->in[2]) == pin->pointer))
        *slot = cs_variable(pin->routine, pin->pointer);
}

/* The tests for null and for no elements, which fixed makes by itself. */
static void drop_tests(const Pin *pin, StatementVec *body) {
    for (uint32_t i = 0; i < MIN(body->count, 2); i++) {
        Statement *test = body->items[i];
        if (test->kind != STATEMENT_IF || test->body.count != 1 || test->other.count > 1 ||
            !cs_assigned(test->body.items[0]))
            continue;
        Statement *a = test->body.items[0], *b = test->other.count ? test->other.items[0] : NULL;
        if (!b && cs_equal(a->value->in[0], a->value->in[1])) {
            memmove(body->items + i, body->items + i + 1, (--body->count - i) * sizeof test);
            cs_assigned(a)->sets--;
        } else if (b && cs_assigned(b) == cs_assigned(a) &&
                   (cs_local(a->value->in[1]) == pin->pointer ||
                    cs_local(b->value->in[1]) == pin->pointer)) {
            body->items[i] = is_nothing(a->value->in[1]) ? b : a;
            cs_assigned(a)->sets--;
        }
    }
}

static void drop_clearing(StatementVec *list, const Local *pinned) {
    uint32_t kept = 0;
    vec_each (item, list) {
        drop_clearing(&(*item)->body, pinned);
        drop_clearing(&(*item)->other, pinned);
        if (cs_assigned(*item) != pinned || !is_nothing((*item)->value->in[1]))
            list->items[kept++] = *item;
    }
    list->count = kept;
}

static void make_fixed(Routine *routine, Statement *whole, StatementVec body) {
    Local *pinned = cs_assigned(whole);
    Expr *value = whole->value->in[1];
    const CilType *element = pinned->type->element ? pinned->type->element : CS_TYPE(CHAR);
    Pin pin = {routine, pinned,
               cs_new_local(routine, LOCAL_NAMED,
                            cil_type_around(routine->arena, ELEMENT_POINTER, element),
                            whole->address, 0)};
    drop_clearing(&body, pinned);
    cs_walk_list(&body, use_pointer, &pin);
    drop_tests(&pin, &body);
    Local *copy = body.count ? cs_assigned(body.items[0]) : NULL;
    if (copy && cs_local(body.items[0]->value->in[1]) == pin.pointer &&
        cs_is_constant_local(copy) && !copy->is_addressed &&
        cil_type_equal(copy->type, pin.pointer->type)) {
        copy->alias = pin.pointer;
        body = (StatementVec){body.items + 1, body.count - 1, body.count - 1};
    }
    for (unsigned i = 1; value->kind == CS_CHOICE && i < 3; i++) {
        Expr *arm = value->in[i];
        while (arm->kind == CS_CONVERT) arm = arm->in[0];
        if (!is_first_element(arm) || !is_nothing(value->in[3 - i])) continue;
        Expr *array = arm->in[0]->in[0], *first = value->in[0];
        while (first->count && !cs_is_store(first)) first = first->in[0];
        value = cs_is_store(first) && cs_equal(first->in[0], array) ? first->in[1] : array;
    }
    if (cs_mentions_in(routine, &(Statement){.body = body}, pinned))
        value = cs_assign(routine, cs_variable(routine, pinned), value);
    *whole = (Statement){STATEMENT_BLOCK,
                         statements_are_closed(&body),
                         FORM_FIXED,
                         .address = whole->address,
                         cs_variable(routine, pin.pointer),
                         value,
                         body};
    pin.pointer->is_declared = true;
}

void cs_find_fixed(Routine *routine, StatementVec *list) {
    enum { MOST_PINS = 32 };
    for (uint32_t i = list->count, pins = 0; i--;) {
        const Local *pinned = cs_assigned(list->items[i]);
        if (!pinned || !pinned->type->is_pinned || is_nothing(list->items[i]->value->in[1]))
            continue;
        uint32_t end = i + 1;
        while (end < list->count && cs_assigned(list->items[end]) != pinned &&
               list->items[end]->kind != STATEMENT_CASE)
            end++;
        bool is_cleared = end < list->count && cs_assigned(list->items[end]) == pinned;
        if (!is_cleared && ++pins > MOST_PINS) cs_fail(routine->job, "it pins too many objects");
        work_spend(&routine->job->work, list->count);
        StatementVec body = {0};
        vec_append(routine->arena, &body, list->items + i + 1, end - i - 1);
        make_fixed(routine, list->items[i], body);
        end += is_cleared;
        memmove(list->items + i + 1, list->items + end, (list->count - end) * sizeof *list->items);
        list->count -= end - i - 1;
    }
}
