/* Between types, as IL's stack converts: an integer of up to 32 bits is extended by its own sign,
 * and then fits any other such type, bool and enums included. A native integer counts as a long. */
#include "engine/csharp/shape/shape.h"

Expr *cs_cast(Routine *routine, Expr *expr, const CilType *type, bool is_implicit) {
    Expr *cast = cs_new(routine, CS_CAST, type, expr, NULL);
    cast->is_implicit = is_implicit;
    return cast;
}

Expr *cs_loosen(Expr *expr) {
    if (expr->kind == CS_NUMBER && expr->type->kind >= ELEMENT_I1 && expr->type->kind < ELEMENT_I4)
        expr->type = CS_TYPE(I4);
    return expr->kind == CS_CAST && expr->is_implicit ? expr->in[0] : expr;
}

Expr *cs_place_at(Routine *routine, Expr *address) {
    if (address->kind == CS_ADDRESS) return address->in[0];
    return cs_is_pointer(address->type->kind)
               ? cs_new(routine, CS_TARGET, address->type->element, address, NULL)
               : address;
}

static Expr *as_pointer(Routine *routine, Expr *expr) {
    if (expr->type->kind != ELEMENT_REFERENCE) return expr;
    Expr *place = cs_place_at(routine, expr);
    if (place->kind == CS_TARGET && place->in[0]->type->kind == ELEMENT_POINTER)
        return place->in[0];
    return cs_new(routine, CS_ADDRESS,
                  cil_type_around(routine->arena, ELEMENT_POINTER, place->type), place, NULL);
}

static Element computed_as(const Routine *routine, const CilType *type) {
    Element kind = cs_underlying(routine->job->csharp, type);
    if (cs_is_integer(kind) || cs_is_real(kind)) return kind;
    if (kind == ELEMENT_NUINT) return ELEMENT_U8;
    return kind == ELEMENT_NINT || cs_is_pointer(kind) || kind == ELEMENT_FUNCTION ? ELEMENT_I8
                                                                                   : ELEMENT_I4;
}

Expr *cs_numeric(Routine *routine, Expr *expr) {
    Element kind = expr->type->kind;
    if (cs_is_integer(kind) || cs_is_real(kind)) return expr;
    const CilType *type = cil_type_plain(computed_as(routine, expr->type));
    if (expr->kind == CS_NUMBER) return cs_number(routine, expr->number, type);
    if (kind == ELEMENT_BOOL)
        return cs_choice(routine, type, expr, cs_number(routine, 1, type),
                         cs_number(routine, 0, type));
    bool is_round_trip = expr->kind == CS_CAST && expr->in[0]->type == type && !expr->is_checked;
    return is_round_trip ? expr->in[0] : cs_cast(routine, as_pointer(routine, expr), type, false);
}

static bool widens(Element from, Element to) {
    if (cs_is_real(to)) return !cs_is_real(from) || from < to;
    if (cs_is_real(from) || to == ELEMENT_CHAR || (cs_is_signed(from) && !cs_is_signed(to)))
        return false;
    return cil_element_size(from) < cil_element_size(to) ||
           (from == ELEMENT_CHAR && to == ELEMENT_U2);
}

static Expr *as_number(Routine *routine, Expr *expr, Element to) {
    expr = cs_numeric(routine, expr);
    Element from = expr->type->kind;
    const CilType *type = cil_type_plain(to);
    if (from == to) return expr;
    if (expr->kind == CS_NUMBER && cs_is_integer(to))
        return cs_number(routine, cs_wrap(expr->number, to), type);
    if (expr->kind == CS_CHOICE && expr->in[1]->kind == CS_NUMBER &&
        expr->in[2]->kind == CS_NUMBER && cs_is_integer(to))
        return cs_choice(routine, type, expr->in[0], as_number(routine, expr->in[1], to),
                         as_number(routine, expr->in[2], to));
    /* A cast that keeps all the bits that the next one keeps is not needed. */
    if (expr->kind == CS_CAST && !expr->is_checked && cs_is_integer(from) && cs_is_integer(to) &&
        cil_element_size(to) <= cil_element_size(from)) {
        const CilType *inner = expr->in[0]->type;
        if (cs_is_integer(inner->kind)) return as_number(routine, expr->in[0], to);
        if (inner->named && inner->named->is_value && !cil_type_is(inner, "System", "Decimal") &&
            computed_as(routine, inner) == from)
            return cs_cast(routine, expr->in[0], type, false);
    }
    return cs_cast(routine, expr, type, widens(from, to));
}

Expr *cs_type_conversion(Routine *routine, const Expr *conversion, Expr *value) {
    const CilType *type = conversion->type;
    if (type->kind == ELEMENT_POINTER && cs_is_pointer(value->type->kind))
        return as_pointer(routine, value);
    if (!cs_is_integer(type->kind) && !cs_is_real(type->kind) && !cs_is_native(type->kind))
        return cs_convert(routine, value, type);
    if (cs_is_native(type->kind) && cs_is_pointer(value->type->kind))
        return as_pointer(routine, value);
    Element to = computed_as(routine, type);
    value = cs_numeric(routine, value);
    Element from = value->type->kind;
    bool is_long = cil_element_size(from) == 8, takes_as_unsigned = conversion->is_unsigned;
    bool minds_sign =
        conversion->is_checked || cs_is_real(to) || (cil_element_size(to) == 8 && !is_long);
    if (!conversion->is_checked && !cs_is_real(to)) takes_as_unsigned = !cs_is_signed(to);
    if (minds_sign && cs_is_integer(from) &&
        (takes_as_unsigned ? cs_is_signed(from) : from == ELEMENT_U4 || from == ELEMENT_U8))
        value = as_number(routine, value, (is_long ? ELEMENT_I8 : ELEMENT_I4) + takes_as_unsigned);
    from = value->type->kind;
    if (!conversion->is_checked || from == to || widens(from, to))
        return as_number(routine, value, to);
    if (value->kind == CS_NUMBER && value->number >= 0 &&
        cs_wrap(value->number, to) == value->number)
        return as_number(routine, value, to);
    Expr *cast = cs_cast(routine, value, cil_type_plain(to), false);
    cast->is_checked = true;
    return cast;
}

static bool is_number_like(const CilType *type) {
    return (type->kind >= ELEMENT_BOOL && type->kind <= ELEMENT_R8) || cs_is_native(type->kind);
}

static Expr *to_pointer(Routine *routine, Expr *expr, const CilType *type) {
    if (expr->kind == CS_NULL || cs_is_number(expr, 0))
        return cs_cast(routine, cs_new(routine, CS_NULL, type, NULL, NULL), type, true);
    if (expr->kind == CS_STACKALLOC && type->kind == ELEMENT_POINTER &&
        type->element->kind != ELEMENT_VOID) {
        Expr *size = cs_as_index(routine, expr->in[0]),
             *unit = size->kind == CS_BINARY && size->sign == IL_MULTIPLY ? size->in[1] : NULL;
        int64_t each = cil_element_size(type->element->kind);
        bool is_counted =
            unit && (cs_is_number(unit, each) || cs_as_index(routine, unit)->kind == CS_SIZEOF);
        if (is_counted || each == 1 ||
            (each && size->kind == CS_NUMBER && size->number % each == 0)) {
            size = is_counted  ? cs_as_index(routine, size->in[0])
                   : each == 1 ? size
                               : cs_number(routine, size->number / each, CS_TYPE(I4));
            return cs_new(routine, CS_STACKALLOC, type, as_number(routine, size, ELEMENT_I4), NULL);
        }
    }
    expr = as_pointer(routine, expr);
    if (expr->kind == CS_CAST && expr->in[0]->type->kind == ELEMENT_POINTER) expr = expr->in[0];
    if (cil_type_equal(expr->type, type)) return expr;
    if (expr->type->kind == ELEMENT_POINTER)
        return cs_cast(routine, expr, type, type->element->kind == ELEMENT_VOID);
    return cs_cast(routine,
                   cs_is_native(expr->type->kind)
                       ? cs_cast(routine, expr,
                                 cil_type_around(routine->arena, ELEMENT_POINTER, CS_TYPE(VOID)),
                                 false)
                       : cs_numeric(routine, expr),
                   type, false);
}

static Expr *to_object(Routine *routine, Expr *expr, const CilType *type) {
    if (expr->kind == CS_CAST && expr->is_implicit && expr->type->kind == ELEMENT_OBJECT) {
        Element boxed = expr->in[0]->type->kind;
        bool is_generic =
            type->kind == ELEMENT_TYPE_PARAMETER || type->kind == ELEMENT_METHOD_PARAMETER;
        if (!is_generic || boxed == ELEMENT_TYPE_PARAMETER || boxed == ELEMENT_METHOD_PARAMETER)
            return cs_cast(routine, expr->in[0], type, true);
    }
    return cs_cast(routine, expr, type,
                   expr->kind == CS_NULL || expr->type->kind != ELEMENT_OBJECT);
}

Expr *cs_convert(Routine *routine, Expr *expr, const CilType *type) {
    if (type->kind == ELEMENT_UNKNOWN || type->kind == ELEMENT_VOID ||
        expr->type->kind <= ELEMENT_VOID)
        return expr;
    bool needs_count = expr->kind == CS_STACKALLOC && type->kind == ELEMENT_POINTER;
    if (cil_type_equal(expr->type, type) && expr->kind != CS_NULL && !needs_count) return expr;
    if (type->kind == ELEMENT_POINTER || type->kind == ELEMENT_FUNCTION)
        return to_pointer(routine, expr, type);
    if (type->kind == ELEMENT_REFERENCE) {
        if (expr->type->kind == ELEMENT_REFERENCE) return expr;
        Expr *pointer = to_pointer(routine, expr,
                                   cil_type_around(routine->arena, ELEMENT_POINTER, type->element));
        return cs_new(routine, CS_ADDRESS, type, cs_place_at(routine, pointer), NULL);
    }
    if (type->kind == ELEMENT_BOOL) {
        if (expr->kind == CS_NUMBER) return cs_number(routine, expr->number != 0, type);
        return cs_type_binary(routine, cs_truth(routine, expr));
    }
    if (cs_is_integer(type->kind) || cs_is_real(type->kind))
        return as_number(routine, expr, type->kind);
    if (cs_is_native(type->kind)) {
        if (cs_is_pointer(expr->type->kind))
            return cs_cast(routine, as_pointer(routine, expr), type, false);
        return cs_cast(routine, as_number(routine, expr, computed_as(routine, type)), type, false);
    }
    if (type->named && is_number_like(expr->type)) {
        if (expr->kind == CS_NUMBER)
            return cs_number(routine,
                             cs_enumeration(routine->job->csharp, type)
                                 ? cs_wrap(expr->number, computed_as(routine, type))
                                 : expr->number,
                             type);
        expr = cs_numeric(routine, expr);
        if (expr->kind == CS_CHOICE && expr->in[1]->kind == CS_NUMBER &&
            expr->in[2]->kind == CS_NUMBER)
            return cs_choice(routine, type, expr->in[0], cs_convert(routine, expr->in[1], type),
                             cs_convert(routine, expr->in[2], type));
        return cs_cast(routine, expr, type, false);
    }
    return cs_is_object(type) && cs_is_object(expr->type) ? to_object(routine, expr, type)
                                                          : cs_cast(routine, expr, type, false);
}

Expr *cs_as_index(Routine *routine, Expr *expr) {
    expr = cs_numeric(routine, expr);
    while (expr->kind == CS_CAST && cs_is_integer(expr->in[0]->type->kind) &&
           (expr->is_implicit || expr->is_checked
                ? cil_element_size(expr->type->kind) == 8
                : expr->type->kind == ELEMENT_U4 && expr->in[0]->type->kind == ELEMENT_I4))
        expr = expr->in[0];
    return expr->kind == CS_NUMBER && expr->number == (int32_t)expr->number
               ? cs_number(routine, expr->number, CS_TYPE(I4))
               : expr;
}
