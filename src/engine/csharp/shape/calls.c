/* Members, with the casts that make C# choose the same one; and the calls that stand for syntax. */
#include <inttypes.h>

#include "engine/csharp/shape/shape.h"

static Expr *type_receiver(Routine *routine, Expr *expr, const Expr *use) {
    const CilMember *member = use->member;
    expr = cs_typed(routine, expr);
    if (expr->kind == CS_HOLE) return expr;
    bool is_untyped = expr->type->kind == ELEMENT_POINTER &&
                      expr->type->element->kind < ELEMENT_STRING && !cs_is_object(member->owner);
    if (is_untyped || cs_is_native(expr->type->kind) ||
        (cs_is_integer(expr->type->kind) && !cs_is_object(member->owner) && member->owner->named))
        expr = cs_convert(routine, expr,
                          cil_type_around(routine->arena, ELEMENT_POINTER, member->owner));
    expr = cs_place_at(routine, expr);
    if (expr->kind == CS_CAST && expr->is_implicit && expr->type->kind == ELEMENT_OBJECT &&
        expr->in[0]->kind != CS_NULL)
        expr = expr->in[0];
    const Local *local = cs_local(expr);
    if (local && local->kind == LOCAL_THIS && !use->is_virtual && use->kind != CS_FIELD)
        return expr;
    return expr->kind == CS_NULL || cs_needs_cast(routine->job->csharp, expr->type, member)
               ? cs_convert(routine, expr, member->owner)
               : expr;
}

/* Nothing is known of the overloads in other assemblies, so a compiler gets every cast there. */
static Expr *type_argument(Routine *routine, Expr *expr, const CilMember *method,
                           const CilType *type) {
    const Job *job = routine->job;
    expr = cs_typed_as(routine, expr, type);
    if (method->definition) {
        bool is_alone = !cs_member_facts(job->csharp, method->definition)->is_overloaded &&
                        !cs_operator(method);
        if (is_alone || job->is_to_compile) return is_alone ? cs_loosen(expr) : expr;
    }
    if (job->is_to_compile || expr->kind == CS_NUMBER) return expr;
    bool picks_overload =
        expr->kind == CS_CAST &&
        (cs_is_integer(type->kind) ||
         (method->definition && (expr->in[0]->kind == CS_NULL || type->kind == ELEMENT_OBJECT)));
    return picks_overload ? expr : cs_loosen(expr);
}

static Expr *as_decimal(Routine *routine, const Expr *made) {
    for (uint32_t i = 0; i < made->count; i++) {
        if (made->in[i]->kind != CS_NUMBER) return NULL;
    }
    if (made->count != 1 && (made->count != 5 || (uint64_t)made->in[4]->number > 28)) return NULL;
    int64_t only = cs_wrap(made->in[0]->number, made->member->parameters.items[0]->kind);
    bool is_negative = made->count == 1
                           ? only < 0 && made->member->parameters.items[0]->kind != ELEMENT_U8
                           : made->in[3]->number;
    unsigned __int128 digits = made->count > 1 ? 0 : is_negative ? -(uint64_t)only : (uint64_t)only;
    for (uint32_t i = made->count > 1 ? 3 : 0; i--;)
        digits = digits << 32 | (uint32_t)made->in[i]->number;
    char text[48] = {[46] = 'm'}, *at = text + 46;
    for (int64_t places = made->count > 1 ? made->in[4]->number : 0; digits || places >= 0;
         digits /= 10) {
        *--at = (char)('0' + digits % 10);
        if (places-- == 1) *--at = '.';
    }
    Expr *literal = cs_new(routine, CS_LITERAL, made->type, NULL, NULL);
    literal->text = arena_format(routine->arena, "%s%s", is_negative ? "-" : "", at);
    return literal;
}

static Expr *as_concatenation(Routine *routine, const Expr *call) {
    const Expr *parts = call->count == 1 && call->in[0]->kind == CS_ARRAY ? call->in[0] : call;
    if (parts->count < 2 || call->member->has_this ||
        !cs_is_object(call->member->parameters.items[0]) ||
        (parts->in[0]->type->kind != ELEMENT_STRING && parts->in[1]->type->kind != ELEMENT_STRING))
        return NULL;
    Expr *sum = cs_new_list(routine, CS_CONCAT, CS_TYPE(STRING), parts->in, parts->count);
    for (uint32_t i = 0; i < sum->count; i++) {
        Expr *part = cs_typed(routine, sum->in[i]);
        bool is_boxed =
            part->type->kind == ELEMENT_OBJECT && part->kind == CS_CAST && part->is_implicit;
        if (is_boxed &&
            !(part->in[0]->type->named &&
              cs_declares(routine->job->csharp, part->in[0]->type->named, "op_Implicit")))
            part = part->in[0];
        bool is_spelled = cs_calls(part, "ToString", 1) &&
                          part->in[0]->type->kind < ELEMENT_STRING &&
                          part->in[0]->type->kind > ELEMENT_VOID;
        bool is_beside_text =
            i > 1 || (i ? sum->in[0]->type->kind == ELEMENT_STRING : sum->in[1]->kind == CS_STRING);
        sum->in[i] =
            is_spelled && is_beside_text && !routine->job->is_to_compile ? part->in[0] : part;
    }
    return sum;
}

static Expr *as_span_of_data(Routine *routine, const Expr *made) {
    const Expr *start = made->count == 2 && made->in[1]->kind == CS_NUMBER ? made->in[0] : NULL;
    if (!start || start->kind != CS_ADDRESS || start->in[0]->kind != CS_FIELD ||
        made->type->arguments.count != 1)
        return NULL;
    const CilMember *field = start->in[0]->member->definition;
    const CilType *element = made->type->arguments.items[0];
    if (!field || cil_element_size(element->kind) != 1 ||
        (uint64_t)made->in[1]->number - 1 >= field->data.size)
        return NULL;
    work_spend(&routine->job->work, (uint64_t)made->in[1]->number);
    Expr *data = cs_new(routine, CS_DATA, cil_type_around(routine->arena, ELEMENT_VECTOR, element),
                        made->in[1], NULL);
    data->member = field;
    return cs_cast(routine, data, made->type, true);
}

static Expr *as_syntax(Routine *routine, Expr *expr) {
    const CilMember *member = expr->member;
    if (expr->kind == CS_CALL)
        return member->owner->kind == ELEMENT_STRING && text_equal(member->name, "Concat")
                   ? as_concatenation(routine, expr)
                   : NULL;
    if (expr->kind != CS_NEW) return NULL;
    if (cs_is_nullable(expr->type) && expr->count == 1)
        return cs_cast(routine, cs_typed_as(routine, expr->in[0], member->parameters.items[0]),
                       expr->type, true);
    if (expr->count == 2 && expr->in[0]->kind == CS_STACKALLOC && expr->type->arguments.count == 1)
        return cs_new(routine, CS_STACKALLOC, expr->type,
                      cs_typed_as(routine, expr->in[1], CS_TYPE(I4)), NULL);
    if (cil_type_is(expr->type, "System", "ReadOnlySpan`1")) return as_span_of_data(routine, expr);
    return cil_type_is(expr->type, "System", "Decimal") ? as_decimal(routine, expr) : NULL;
}

Expr *cs_type_member(Routine *routine, Expr *expr) {
    const CilMember *member = expr->member;
    Expr *syntax = as_syntax(routine, expr);
    if (syntax) return syntax;
    if (expr->kind == CS_DELEGATE && !member->has_this) {
        expr->in[0] = cs_typed(routine, expr->in[0]);
        return expr;
    }
    uint32_t first = expr->kind == CS_FIELD || expr->kind == CS_METHOD
                         ? expr->count
                         : expr->kind != CS_NEW && member->has_this;
    if (first) expr->in[0] = type_receiver(routine, expr->in[0], expr);
    for (uint32_t i = first; i < expr->count; i++)
        expr->in[i] =
            type_argument(routine, expr->in[i], member, member->parameters.items[i - first]);
    const char *sign = expr->kind == CS_CALL ? cs_operator(member) : NULL;
    if (sign && (text_equal(sign, "implicit") || text_equal(sign, "explicit"))) {
        Expr *cast =
            cs_cast(routine, expr->in[0], expr->type, *sign == 'i' && !routine->job->is_to_compile);
        cast->member = member;
        return cast;
    }
    Access access = expr->kind == CS_CALL ? cs_access(member) : ACCESS_NONE;
    if (access != ACCESS_ADD && access != ACCESS_REMOVE) return expr;
    expr->kind = CS_PROPERTY;
    Expr *change = cs_assign(routine, expr, cs_loosen(expr->in[--expr->count]));
    change->sign = access == ACCESS_ADD ? IL_ADD : IL_SUBTRACT;
    return change;
}
