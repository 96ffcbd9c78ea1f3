/* Works out tests on numbers, and those that a switch on a string is made of. */
#include "engine/csharp/simplify/simplify.h"

static Known number(int64_t value) {
    return (Known){KNOWN_NUMBER, value};
}

bool cs_learn(Facts *facts, const Local *local, Known value) {
    uint32_t at = 0;
    while (at < facts->count && facts->locals[at] != local) at++;
    if (at == MOST_KNOWN) return false;
    facts->count += at == facts->count;
    facts->locals[at] = local;
    facts->values[at] = value;
    return true;
}

bool cs_is_string_hash(const Expr *expr) {
    return cs_calls(expr, "ComputeStringHash", 1) && expr->member->owner->named &&
           cs_is_generated(expr->member->owner->named->name);
}

static bool is_text(const Expr *expr) {
    return expr->kind == CS_STRING ||
           (expr->kind == CS_FIELD && expr->member->owner->kind == ELEMENT_STRING &&
            text_equal(expr->member->name, "Empty"));
}

bool cs_is_string_table(const Expr *expr) {
    if (!cs_calls(expr, "TryGetValue", 3) || expr->in[0]->kind != CS_INITIALIZER ||
        expr->in[2]->kind != CS_ADDRESS || !cs_receiver(expr->in[2]))
        return false;
    const Expr *table = expr->in[0];
    for (uint32_t i = 1; i < table->count; i++) {
        if (!cs_calls(table->in[i], "Add", 3) || !is_text(table->in[i]->in[1]) ||
            table->in[i]->in[2]->kind != CS_NUMBER)
            return false;
    }
    return table->in[0]->count == 1 && table->in[0]->in[0]->kind == CS_NUMBER;
}

bool cs_is_string_test(const Expr *expr) {
    return expr->kind == CS_CALL && expr->member->owner->kind == ELEMENT_STRING &&
           (cs_calls(expr, "op_Equality", 2) || cs_calls(expr, "op_Inequality", 2));
}

static bool is_same_text(Known a, Known b) {
    return a.kind == b.kind && (a.kind == KNOWN_NULL ||
                                (a.kind == KNOWN_TEXT && a.number == b.number &&
                                 (!a.number || !memcmp(a.units, b.units, 2 * (size_t)a.number))));
}

static uint16_t unit_at(Known text, int64_t index) {
    return (uint16_t)(text.units[2 * index] | text.units[2 * index + 1] << 8);
}

static Known look_up(Facts *facts, const Expr *call) {
    const Expr *table = call->in[0];
    Known key = cs_evaluate(facts, call->in[1]);
    for (uint32_t i = 1; i < table->count; i++) {
        if (is_same_text(key, cs_evaluate(facts, table->in[i]->in[1])))
            return cs_learn(facts, cs_receiver(call->in[2]), number(table->in[i]->in[2]->number))
                       ? number(1)
                       : (Known){0};
    }
    return key.kind >= KNOWN_TEXT ? number(0) : (Known){0};
}

static Known evaluate_call(Facts *facts, const Expr *call) {
    if (cs_is_string_table(call)) return look_up(facts, call);
    if (call->count != 1 && call->count != 2) return (Known){0};
    Known text = cs_evaluate(facts, call->in[0]),
          other = call->count == 2 ? cs_evaluate(facts, call->in[1]) : (Known){0};
    if (text.kind < KNOWN_NULL) return (Known){0};
    if (cs_is_string_test(call))
        return other.kind < KNOWN_NULL
                   ? (Known){0}
                   : number(is_same_text(text, other) == cs_calls(call, "op_Equality", 2));
    if (cs_is_string_hash(call) && text.kind != KNOWN_OTHER_TEXT) {
        uint32_t hash = text.kind == KNOWN_NULL ? 0 : 0x811c9dc5;
        work_spend(&facts->routine->job->work, (uint64_t)text.number);
        for (int64_t i = 0; i < text.number; i++) hash = (hash ^ unit_at(text, i)) * 0x01000193;
        return number((int32_t)hash);
    }
    if (text.kind != KNOWN_TEXT) return (Known){0};
    if (cs_calls(call, "get_Length", 1)) return number(text.number);
    bool is_inside = other.kind == KNOWN_NUMBER && other.number >= 0 && other.number < text.number;
    return cs_calls(call, "get_Chars", 2) && is_inside ? number(unit_at(text, other.number))
                                                       : (Known){0};
}

static Known evaluate_binary(Facts *facts, const Expr *expr) {
    const Expr *left = expr->in[0];
    Known a = cs_evaluate(facts, left), b = cs_evaluate(facts, expr->in[1]);
    bool is_equality = expr->sign == IL_EQUAL || expr->sign == IL_UNEQUAL;
    if (is_equality && a.kind >= KNOWN_NULL && b.kind == KNOWN_NULL)
        return number((a.kind == KNOWN_NULL) == (expr->sign == IL_EQUAL));
    /* The empty string is always tried by itself. */
    if (is_equality && cs_calls(left, "get_Length", 1) && cs_is_number(expr->in[1], 0) &&
        cs_evaluate(facts, left->in[0]).kind == KNOWN_OTHER_TEXT)
        return number(expr->sign == IL_UNEQUAL);
    Element kind = cs_underlying(facts->routine->job->csharp, left->type);
    bool is_long = cil_element_size(kind) == 8 ||
                   (expr->sign != IL_SHIFT_LEFT && expr->sign != IL_SHIFT_RIGHT &&
                    expr->in[1]->type->kind == ELEMENT_I8);
    int64_t result;
    return a.kind == KNOWN_NUMBER && b.kind == KNOWN_NUMBER && !cs_is_native(kind) &&
                   cs_fold(expr, is_long, a.number, b.number, &result)
               ? number(result)
               : (Known){0};
}

static Known evaluate_conversion(Facts *facts, const Expr *expr) {
    Known value = cs_evaluate(facts, expr->in[0]);
    Element to = expr->type->kind;
    if (value.kind != KNOWN_NUMBER || expr->is_checked || !cs_is_integer(to)) return (Known){0};
    bool widens = to >= ELEMENT_I8 && cil_element_size(cs_underlying(facts->routine->job->csharp,
                                                                     expr->in[0]->type)) < 8;
    return number(
        cs_wrap(value.number, widens ? (to == ELEMENT_U8 ? ELEMENT_U4 : ELEMENT_I4) : to));
}

Known cs_evaluate(Facts *facts, const Expr *expr) {
    work_spend(&facts->routine->job->work, 1);
    Known value = {0};
    switch (expr->kind) {
    case CS_NUMBER: return number(expr->number);
    case CS_NULL: return (Known){KNOWN_NULL};
    case CS_STRING: return (Known){KNOWN_TEXT, expr->number, expr->units};
    case CS_FIELD: return is_text(expr) ? (Known){KNOWN_TEXT} : value;
    case CS_LOCAL:
        for (uint32_t i = 0; i < facts->count; i++) {
            if (facts->locals[i] == cs_local(expr)) return facts->values[i];
        }
        return value;
    case CS_ASSIGN:
        if (!cs_is_store(expr) || !cs_local(expr->in[0])) return value;
        value = cs_evaluate(facts, expr->in[1]);
        if (value.kind == KNOWN_NUMBER) value.number = cs_wrap(value.number, expr->type->kind);
        return cs_learn(facts, cs_local(expr->in[0]), value) ? value : (Known){0};
    case CS_NOT:
        value = cs_evaluate(facts, expr->in[0]);
        return value.kind == KNOWN_NUMBER ? number(!value.number) : (Known){0};
    case CS_BINARY: return evaluate_binary(facts, expr);
    case CS_CONVERT: return evaluate_conversion(facts, expr);
    case CS_CALL:
    case CS_PROPERTY: return evaluate_call(facts, expr);
    default: return value;
    }
}

Node *cs_successor_for(const Node *node, int64_t value) {
    if (!node->cases.count) return node->successors.items[!value];
    uint32_t index = (uint32_t)value;
    return index < node->cases.count ? node->cases.items[index].target : node->fallback;
}
