/* Operators, whose meaning C# takes from the types of their operands. */
#include "engine/csharp/shape/shape.h"

static Expr *with_operands(Expr *binary, const CilType *type, Expr *a, Expr *b) {
    binary->in[0] = a;
    binary->in[1] = b;
    binary->type = binary->sign >= IL_EQUAL ? CS_TYPE(BOOL) : type;
    return cs_measure(binary);
}

static bool has_own_equality(const CSharp *csharp, const CilType *type) {
    enum { MOST_BASES = 32 };
    for (unsigned i = 0; i < MOST_BASES && type && type->named; i++, type = type->named->base) {
        if (cs_declares(csharp, type->named, "op_Equality")) return true;
    }
    return false;
}

static Expr *unboxed(Expr *expr) {
    bool is_generic =
        expr->kind == CS_CAST && (expr->in[0]->type->kind == ELEMENT_TYPE_PARAMETER ||
                                  expr->in[0]->type->kind == ELEMENT_METHOD_PARAMETER);
    return is_generic ? cs_loosen(expr) : expr;
}

/* A cast to object keeps an operator of the type's own out of it. */
static Expr *compare_objects(Routine *routine, Expr *binary, Expr *a, Expr *b) {
    const CSharp *csharp = routine->job->csharp;
    bool is_with_null = a->kind == CS_NULL || b->kind == CS_NULL;
    bool is_own = a->type->named && a->type->named->is_defined &&
                  cil_type_equal(a->type, b->type) && !cs_is_delegate(a->type);
    bool needs_cast = has_own_equality(csharp, a->type) || has_own_equality(csharp, b->type) ||
                      (!is_with_null && !is_own && a->type->kind != ELEMENT_OBJECT &&
                       b->type->kind != ELEMENT_OBJECT &&
                       (routine->job->is_to_compile || a->type->kind == ELEMENT_STRING));
    if (needs_cast && a->kind != CS_NULL) a = cs_convert(routine, a, CS_TYPE(OBJECT));
    if (needs_cast && a->kind == CS_NULL) b = cs_convert(routine, b, CS_TYPE(OBJECT));
    if (binary->sign > IL_UNEQUAL) binary->sign = IL_UNEQUAL;
    return with_operands(binary, NULL, is_with_null && !needs_cast ? unboxed(a) : a, b);
}

/* An offset in bytes as a number of elements, or NULL. */
static Expr *in_elements(Routine *routine, Expr *offset, const CilType *element) {
    int64_t size = cil_element_size(element->kind);
    if (size == 1) return offset;
    if (offset->kind == CS_NUMBER)
        return size && offset->number % size == 0
                   ? cs_number(routine, offset->number / size, CS_TYPE(I4))
                   : NULL;
    if (offset->kind == CS_SIZEOF && cil_type_equal(offset->subject, element))
        return cs_number(routine, 1, CS_TYPE(I4));
    if (!cs_is_binary(offset, IL_MULTIPLY)) return NULL;
    const Expr *unit = cs_as_index(routine, offset->in[1]);
    bool is_unit = unit->kind == CS_SIZEOF ? cil_type_equal(unit->subject, element)
                                           : size && cs_is_number(unit, size);
    return is_unit ? cs_loosen(cs_numeric(routine, offset->in[0])) : NULL;
}

static Expr *move_pointer(Routine *routine, Expr *binary, Expr *pointer, Expr *offset) {
    const CilType *type = cil_type_around(routine->arena, ELEMENT_POINTER, pointer->type->element);
    offset = cs_loosen(cs_numeric(routine, offset));
    binary->is_checked = false;
    Expr *count = in_elements(routine, offset, type->element);
    if (count) return with_operands(binary, type, cs_convert(routine, pointer, type), count);
    const CilType *bytes = cil_type_around(routine->arena, ELEMENT_POINTER, CS_TYPE(U1));
    return cs_convert(
        routine, with_operands(binary, bytes, cs_convert(routine, pointer, bytes), offset), type);
}

static bool is_small_and_positive(const Expr *expr) {
    if (expr->kind == CS_NUMBER)
        return expr->number >= 0 && expr->number <= INT32_MAX && expr->type->kind <= ELEMENT_U4;
    return expr->type->kind == ELEMENT_CHAR || expr->type->kind == ELEMENT_U1 ||
           expr->type->kind == ELEMENT_U2;
}

static Expr *type_shift(Routine *routine, Expr *binary, const CilType *type, Expr *a, Expr *b) {
    int64_t mask = cil_element_size(type->kind) == 8 ? 63 : 31;
    if (cs_is_binary(b, IL_AND) && cs_is_number(b->in[1], mask)) b = b->in[0];
    a = cs_convert(routine, a, type);
    return with_operands(binary, type, type->kind == ELEMENT_I4 ? cs_loosen(a) : a,
                         cs_loosen(cs_convert(routine, b, CS_TYPE(I4))));
}

static Expr *type_numbers(Routine *routine, Expr *binary, Expr *a, Expr *b) {
    binary->in[0] = a = cs_numeric(routine, a);
    binary->in[1] = b = cs_numeric(routine, b);
    const CilType *type = cs_binary_type(routine->job->csharp, binary);
    if (binary->is_unsigned && !binary->is_checked && is_small_and_positive(a) &&
        is_small_and_positive(b))
        type = CS_TYPE(I4);
    int64_t result;
    if (a->kind == CS_NUMBER && b->kind == CS_NUMBER &&
        cs_fold(binary, cil_element_size(type->kind) == 8, a->number, b->number, &result))
        return cs_number(routine, cs_wrap(result, type->kind),
                         binary->sign >= IL_EQUAL ? CS_TYPE(BOOL) : type);
    if (binary->sign == IL_SHIFT_LEFT || binary->sign == IL_SHIFT_RIGHT)
        return type_shift(routine, binary, type, a, b);
    if (binary->sign >= IL_EQUAL && a->type->kind == ELEMENT_CHAR && b->kind == CS_NUMBER &&
        b->number == (uint16_t)b->number)
        return with_operands(binary, type, a, cs_convert(routine, b, a->type));
    a = cs_convert(routine, a, type);
    b = cs_convert(routine, b, type);
    if (type->kind == ELEMENT_I4) return with_operands(binary, type, cs_loosen(a), cs_loosen(b));
    if (cs_loosen(a) == a && a->kind != CS_NUMBER)
        return with_operands(binary, type, a, cs_loosen(b));
    return with_operands(binary, type, cs_loosen(b) == b && b->kind != CS_NUMBER ? cs_loosen(a) : a,
                         b);
}

Expr *cs_type_binary(Routine *routine, Expr *binary) {
    if (binary->kind != CS_BINARY) return binary;
    Expr *a = binary->in[0], *b = binary->in[1];
    Element left = a->type->kind, right = b->type->kind;
    IlSign sign = binary->sign;
    if (sign >= IL_EQUAL && cs_is_object(a->type) && cs_is_object(b->type) && a->kind != CS_NUMBER)
        return compare_objects(routine, binary, a, b);
    if (sign >= IL_EQUAL && (cs_is_pointer(left) || cs_is_pointer(right))) {
        const CilType *type = cil_type_around(routine->arena, ELEMENT_POINTER,
                                              (cs_is_pointer(left) ? a : b)->type->element);
        return with_operands(binary, type, cs_convert(routine, a, type),
                             cs_loosen(cs_convert(routine, b, type)));
    }
    if (sign <= IL_SUBTRACT && cs_is_pointer(left) && !cs_is_pointer(right))
        return move_pointer(routine, binary, a, b);
    if (sign == IL_ADD && cs_is_pointer(right) && !cs_is_pointer(left))
        return move_pointer(routine, binary, b, a);
    if (sign <= IL_UNEQUAL && sign >= IL_EQUAL && left == ELEMENT_BOOL && b->kind == CS_NUMBER &&
        b->number >> 1 == 0)
        return cs_compare(routine, sign, false, a, b);
    const CilType *type = cs_binary_type(routine->job->csharp, binary);
    if (type->kind != ELEMENT_BOOL && !type->named) return type_numbers(routine, binary, a, b);
    return with_operands(binary, type, cs_convert(routine, a, type), cs_convert(routine, b, type));
}

Expr *cs_type_unary(Routine *routine, Expr *unary) {
    Expr *value = unary->in[0];
    if (unary->kind == CS_NEGATE || !value->type->named) {
        value = cs_numeric(routine, value);
        Element kind = value->type->kind;
        bool needs_sign = unary->kind == CS_NEGATE && (kind == ELEMENT_U4 || kind == ELEMENT_U8);
        value = cs_convert(routine, value,
                           cil_type_plain(kind < ELEMENT_I4 ? ELEMENT_I4 : kind - needs_sign));
    }
    unary->type = value->type;
    if (value->kind == CS_NUMBER && !value->type->named) {
        uint64_t bits = (uint64_t)value->number;
        return cs_number(
            routine,
            cs_wrap((int64_t)(unary->kind == CS_NEGATE ? -bits : ~bits), value->type->kind),
            value->type);
    }
    unary->in[0] = value->type->kind == ELEMENT_I4 ? cs_loosen(value) : value;
    return unary;
}
