/* Assignments that were one expression in the source: a += b, a++, a = b = c, and initializers. */
#include "engine/csharp/simplify/simplify.h"

enum { MOST_ELEMENTS = 1 << 16 };

/* Evaluating the place twice is the same as once. */
static bool is_simple_place(const Expr *place) {
    for (uint32_t i = 0; i < place->count; i++) {
        const Expr *operand = place->in[i];
        if (operand->kind == CS_ADDRESS ? !is_simple_place(operand->in[0])
                                        : operand->kind > CS_LOCAL)
            return false;
    }
    return cs_is_place(place);
}

/* The operation in a value, if it is only narrowed to fit the place. */
static Expr *operation_in(const CSharp *csharp, const Expr *place, Expr *value) {
    unsigned size = cil_element_size(cs_underlying(csharp, place->type));
    if (value->kind == CS_CONVERT && !value->is_checked && size < 4 &&
        cs_is_integer(value->type->kind) && cil_element_size(value->type->kind) == size)
        value = value->in[0];
    return value->kind == CS_BINARY && !value->is_checked && value->sign < IL_EQUAL ? value : NULL;
}

static bool means_the_same(const CSharp *csharp, const CilType *type, const Expr *operation) {
    const Expr *operand = operation->in[1];
    Element kind = type->kind;
    bool is_bitwise = operation->sign >= IL_AND && operation->sign <= IL_XOR;
    if (kind == ELEMENT_BOOL || type->named)
        return is_bitwise && cil_type_equal(cs_binary_type(csharp, operation), type);
    if (cs_is_real(kind)) return operand->type->kind == kind;
    if (!cs_is_integer(kind) || cs_is_pointer(operand->type->kind)) return false;
    if (operation->sign != IL_DIVIDE && operation->sign != IL_REMAINDER &&
        operation->sign != IL_SHIFT_RIGHT)
        return true;
    if (kind >= ELEMENT_I4) return operation->is_unsigned != cs_is_signed(kind);
    return !(operation->is_unsigned && cs_is_signed(kind)) && operand->kind == CS_NUMBER &&
           operand->number > 0 && operand->number < 128;
}

static bool is_step(const Expr *operation, const CilType *type) {
    const Expr *by = operation->in[1];
    if (operation->sign != IL_ADD && operation->sign != IL_SUBTRACT) return false;
    if (type->kind == ELEMENT_POINTER)
        return cil_element_size(type->element->kind) &&
               cs_is_number(by, cil_element_size(type->element->kind));
    return cs_is_real(type->kind) ? by->kind == CS_REAL && by->real == 1
                                  : cs_is_integer(type->kind) && cs_is_number(by, 1);
}

static Expr *postfix(Routine *routine, Expr *place, const Expr *operation) {
    Expr *step = cs_assign(routine, place, cs_number(routine, 1, CS_TYPE(I4)));
    step->sign = operation->sign;
    step->is_postfix = true;
    return step;
}

static bool adds_to(const Expr *value, const Expr *place) {
    return cs_calls(value, "Concat", 2) && value->member->owner->kind == ELEMENT_STRING &&
           place->type->kind == ELEMENT_STRING && cs_is_object(value->member->parameters.items[0]);
}

bool cs_make_compound(Routine *routine, Expr *assignment) {
    const CSharp *csharp = routine->job->csharp;
    Expr *place = assignment->in[0], *value = assignment->in[1],
         *operation = operation_in(csharp, place, value);
    bool is_text = adds_to(value, place);
    if (is_text) operation = value;
    if (!operation || !is_simple_place(place) || !cs_equal(place, operation->in[0])) return false;
    bool steps = !is_text && is_step(operation, place->type);
    if (!is_text && !steps && !means_the_same(csharp, place->type, operation)) return false;
    if (!cs_local(place)) cs_uncount(operation->in[0]);
    assignment->sign = is_text ? IL_ADD : operation->sign;
    assignment->in[1] = steps ? cs_number(routine, 1, CS_TYPE(I4)) : operation->in[1];
    return true;
}

/* v = a; a = v + 1 */
static bool absorb_step(Routine *routine, Expr *first, Expr *next) {
    Local *local = cs_local(first->in[0]);
    const Expr *operation = operation_in(routine->job->csharp, next->in[0], next->in[1]);
    if (!operation || cs_local(operation->in[0]) != local ||
        !is_step(operation, next->in[0]->type) || !is_simple_place(next->in[0]) ||
        !cs_equal(first->in[1], next->in[0]) || !cil_type_equal(local->type, next->in[0]->type) ||
        cs_mentions(routine, next->in[0], local))
        return false;
    if (!cs_local(next->in[0])) cs_uncount(first->in[1]);
    if (--local->uses == 1 &&
        (!cs_local(next->in[0]) || cs_local(next->in[0])->is_shared ||
         cs_local(next->in[0])->is_hoisted) &&
        !local->hint)
        local->kind = LOCAL_TEMPORARY;
    first->in[1] = postfix(routine, next->in[0], operation);
    return true;
}

/* t = b; a = t, where t is used once more. */
static bool absorb_copy(Routine *routine, Expr *first, Expr *next) {
    Local *local = cs_local(first->in[0]);
    Expr *place = next->in[0], *parent;
    bool is_alike = cil_type_equal(local->type, place->type) ||
                    (cs_is_integer(local->type->kind) && cs_is_integer(place->type->kind) &&
                     cil_element_size(local->type->kind) == cil_element_size(place->type->kind) &&
                     (local->type->kind >= ELEMENT_I4 ||
                      cs_is_signed(local->type->kind) == cs_is_signed(place->type->kind)));
    const Local *copy = cs_local(place);
    bool is_compilers = local->kind == LOCAL_TEMPORARY ||
                        (local->kind == LOCAL_NAMED && !local->hint && (!copy || copy->is_shared) &&
                         first->in[1]->kind == CS_BINARY);
    if (!is_compilers || (copy && !copy->uses && !copy->is_shared && copy->kind < LOCAL_CAUGHT) ||
        local->uses != 2 || cs_local(next->in[1]) != local || !is_alike || place->type->is_pinned ||
        cs_is_closure(routine, local->type) ||
        cs_find_use(routine, &next, first->in[0], first->in[1], &parent) != &next->in[1])
        return false;
    next->in[1] = first->in[1];
    first->in[1] = cs_measure(next);
    first->type = first->in[0]->type = local->type = place->type;
    local->uses--;
    local->kind = LOCAL_TEMPORARY;
    if (!copy) cs_make_compound(routine, next);
    return true;
}

static bool absorb_element(Routine *routine, Expr *first, Expr *next) {
    Local *local = cs_local(first->in[0]);
    Expr *array = first->in[1];
    const Expr *place = next->in[0];
    if (place->kind != CS_ELEMENT || place->count != 2 || cs_local(place->in[0]) != local ||
        place->in[1]->kind != CS_NUMBER)
        return false;
    bool is_new = array->kind == CS_NEW_ARRAY && array->type->kind == ELEMENT_VECTOR &&
                  array->in[0]->kind == CS_NUMBER;
    int64_t length = is_new                    ? array->in[0]->number
                     : array->kind == CS_ARRAY ? array->count
                                               : 0,
            index = place->in[1]->number;
    if (index < (is_new ? 0 : array->number) || index >= length || length > MOST_ELEMENTS ||
        (is_new && length > 4 * (int64_t)local->uses) || cs_mentions(routine, next->in[1], local))
        return false;
    if (is_new) {
        Expr **elements = arena_new(routine->arena, Expr *, length);
        for (int64_t i = 0; i < length; i++)
            elements[i] = cs_new(routine, CS_DEFAULT, array->type->element, NULL, NULL);
        first->in[1] = array =
            cs_new_list(routine, CS_ARRAY, array->type, elements, (uint32_t)length);
    }
    array->in[index] = next->in[1];
    array->number = index + 1;
    array->depth = MAX(array->depth, next->in[1]->depth + 1);
    local->uses--;
    return true;
}

static bool absorb_data(Routine *routine, Expr *first, const Expr *next) {
    Expr *array = first->in[1];
    if (!cs_calls(next, "InitializeArray", 2) || array->kind != CS_NEW_ARRAY ||
        cs_local(next->in[0]) != cs_local(first->in[0]) || next->in[1]->kind != CS_TOKEN ||
        !next->in[1]->member->definition)
        return false;
    const CilMember *field = next->in[1]->member->definition;
    uint64_t size = cil_element_size(cs_underlying(routine->job->csharp, array->type->element));
    for (uint32_t i = 0; i < array->count; i++) {
        if (array->in[i]->kind != CS_NUMBER || array->in[i]->number <= 0 || size > field->data.size)
            return false;
        size *= (uint32_t)array->in[i]->number;
    }
    if (!array->count || !size || size > field->data.size) return false;
    work_spend(&routine->job->work, size);
    array->kind = CS_DATA;
    array->member = field;
    cs_local(first->in[0])->uses--;
    return true;
}

static bool is_addition(const Expr *call) {
    const CilClass *owner = call->kind == CS_CALL && call->member->has_this && call->count > 1
                                ? call->member->owner->named
                                : NULL;
    return owner && text_equal(call->member->name, "Add") &&
           text_starts_with(owner->space, "System.Collections");
}

static bool absorb_member(Routine *routine, Expr *first, Expr *next) {
    Local *local = cs_local(first->in[0]);
    Expr *made = first->in[1], *member = cs_is_store(next) ? next->in[0] : next;
    bool is_first = made->kind == CS_NEW ||
                    (made->kind == CS_DEFAULT && made->type->named && made->type->named->is_value);
    bool sets =
        member != next && member->count == 1 &&
        (member->kind == CS_FIELD || (member->kind == CS_PROPERTY && member->member->has_this));
    if ((!is_first && made->kind != CS_INITIALIZER) || !(sets || is_addition(next)) ||
        cs_receiver(member->in[0]) != local ||
        cs_origin(routine->job->csharp, made->type) != MADE_BY_HAND ||
        cs_needs_cast(routine->job->csharp, made->type, member->member) ||
        cs_mentions(routine, next, local) != 1)
        return false;
    work_spend(&routine->job->work, made->count / 4);
    for (uint32_t i = 1; !is_first && i < (sets ? made->count : 2); i++) {
        if (made->in[i]->kind != next->kind ||
            (sets && text_equal(made->in[i]->in[0]->member->name, member->member->name)))
            return false;
    }
    if (is_first) first->in[1] = made = cs_new(routine, CS_INITIALIZER, made->type, made, NULL);
    /* It has room for the next power of two. */
    if (made->count > 1 && !(made->count & (made->count - 1)))
        made->in = memcpy(arena_new(routine->arena, Expr *, 2 * made->count), made->in,
                          made->count * sizeof next);
    member->in[0] = cs_new(routine, CS_HOLE, made->type, NULL, NULL);
    made->in[made->count++] = next;
    made->depth = MAX(made->depth, next->depth + 1);
    local->uses--;
    return true;
}

bool cs_absorb(Routine *routine, Expr *first, Expr *next) {
    if (!cs_is_constant_local(cs_local(first->in[0])) ||
        MAX(first->depth, next->depth) > DEEPEST_EXPR)
        return false;
    bool is_done = (cs_is_store(next) &&
                    (absorb_step(routine, first, next) || absorb_copy(routine, first, next) ||
                     absorb_element(routine, first, next))) ||
                   absorb_data(routine, first, next) || absorb_member(routine, first, next);
    if (is_done) cs_measure(first);
    return is_done;
}

static Local *keeper_in(const Expr *value, const CilType *type) {
    Local *local = cs_is_store(value) ? cs_local(value->in[0]) : NULL;
    return local && local->kind == LOCAL_NAMED && !local->hint && cs_is_constant_local(local) &&
                   local->uses == 1 && cil_type_equal(local->type, type)
               ? local
               : NULL;
}

bool cs_untangle(Routine *routine, Statement *statement) {
    Expr *outer = statement->value;
    if (!cs_is_store(outer) || (cs_local(outer->in[0]) && !cs_local(outer->in[0])->is_shared &&
                                !cs_local(outer->in[0])->hint))
        return false;
    Expr *place = outer->in[0], *inner = outer->in[1];
    const Expr *operation = operation_in(routine->job->csharp, place, inner);
    if (operation) inner = operation->in[0];
    Local *keeper = keeper_in(inner, place->type);
    if (!keeper) return false;
    if (!operation) {
        /* a = (v = b) */
        outer->in[1] = inner->in[1];
        inner->in[1] = cs_measure(outer);
        if (!cs_local(place)) cs_make_compound(routine, outer);
    } else if (is_step(operation, place->type) && is_simple_place(place) &&
               cs_equal(place, inner->in[1])) {
        /* a = (v = a) + 1 */
        cs_uncount(inner->in[1]);
        inner->in[1] = postfix(routine, place, operation);
    } else {
        return false;
    }
    keeper->kind = LOCAL_TEMPORARY;
    statement->value = cs_measure(inner);
    return true;
}
