/* Goes through every expression once, operands first. */
#include "engine/csharp/shape/shape.h"
#include "engine/csharp/simplify/simplify.h"

static Expr *assigned_as(Routine *routine, Expr *expr, const CilType *type) {
    return cs_loosen(cs_typed_as(routine, expr, type));
}

static Expr *type_default(Routine *routine, Expr *expr) {
    const CilType *type = expr->type;
    if (type->kind >= ELEMENT_BOOL && type->kind <= ELEMENT_R8)
        return cs_new(routine, cs_is_real(type->kind) ? CS_REAL : CS_NUMBER, type, NULL, NULL);
    bool is_plain_object = type->kind == ELEMENT_STRING || type->kind == ELEMENT_OBJECT ||
                           type->kind == ELEMENT_VECTOR ||
                           (type->named && type->named->is_defined && !type->named->is_value);
    return is_plain_object || cs_is_nullable(type)
               ? cs_cast(routine, cs_new(routine, CS_NULL, type, NULL, NULL), type, true)
               : expr;
}

Expr *cs_typed_as(Routine *routine, Expr *expr, const CilType *type) {
    bool is_direct = type->kind == ELEMENT_UNKNOWN || type->kind == ELEMENT_VOID ||
                     (cs_is_object(type) && !cs_is_object(expr->type));
    if (expr->kind == CS_CHOICE && !is_direct) {
        if (cs_is_object(type) && expr->type->kind != ELEMENT_OBJECT &&
            !cil_type_equal(type, expr->type))
            return cs_convert(routine, cs_typed(routine, expr), type);
        Expr *test = cs_typed_as(routine, expr->in[0], CS_TYPE(BOOL));
        Expr *a = cs_typed_as(routine, expr->in[1], type),
             *b = cs_typed_as(routine, expr->in[2], type);
        /* One arm of the right type is enough for an object. */
        if (cs_is_object(type) && cs_loosen(a) == a)
            b = cs_loosen(b);
        else if (cs_is_object(type) && cs_loosen(b) == b)
            a = cs_loosen(a);
        return cs_choice(routine, type, test, a, b);
    }
    if (expr->kind == CS_BINARY && expr->sign >= IL_AND && expr->sign <= IL_XOR &&
        expr->type->kind == ELEMENT_I4 && cs_enumeration(routine->job->csharp, type) &&
        cs_underlying(routine->job->csharp, type) == ELEMENT_I4) {
        for (uint32_t i = 0; i < 2; i++) expr->in[i] = cs_typed_as(routine, expr->in[i], type);
        expr->type = type;
        return expr;
    }
    if (expr->kind == CS_COALESCE && expr->type->kind == ELEMENT_OBJECT && cs_is_object(type))
        expr->type = type;
    return cs_convert(routine, cs_typed(routine, expr), type);
}

static Expr *type_coalescing(Routine *routine, Expr *expr) {
    bool is_nullable = cs_is_nullable(expr->in[0]->type);
    expr->in[0] = is_nullable ? cs_typed(routine, expr->in[0])
                              : cs_typed_as(routine, expr->in[0], expr->type);
    expr->in[1] = cs_typed_as(routine, expr->in[1], expr->type);
    if (!is_nullable) expr->in[1] = cs_loosen(expr->in[1]);
    return expr;
}

static Expr *type_assignment(Routine *routine, Expr *expr) {
    if (cs_is_store(expr) && cs_local(expr->in[0])) cs_make_compound(routine, expr);
    Expr *place = expr->in[0] = cs_typed(routine, expr->in[0]), *value = expr->in[1];
    const CilType *type = expr->type = place->type;
    bool is_shift = expr->sign == IL_SHIFT_LEFT || expr->sign == IL_SHIFT_RIGHT;
    if (is_shift && cs_is_binary(value, IL_AND) &&
        cs_is_number(value->in[1], cil_element_size(type->kind) == 8 ? 63 : 31))
        value = value->in[0];
    bool is_step = (expr->sign == IL_ADD || expr->sign == IL_SUBTRACT) && cs_is_number(value, 1) &&
                   type->kind != ELEMENT_STRING;
    if (expr->sign && type->kind == ELEMENT_STRING) {
        expr->in[1] = cs_loosen(cs_typed(routine, value));
    } else {
        expr->in[1] = assigned_as(routine, value, is_shift || is_step ? CS_TYPE(I4) : type);
    }
    return expr;
}

static Expr *type_target(Routine *routine, Expr *expr) {
    Expr *address = cs_typed(routine, expr->in[0]);
    if (!cs_is_pointer(address->type->kind) || !cil_type_equal(address->type->element, expr->type))
        address = cs_convert(routine, address,
                             cil_type_around(routine->arena, ELEMENT_POINTER, expr->type));
    return cs_place_at(routine, address);
}

static Expr *type_cast(Routine *routine, Expr *expr) {
    Expr *value = cs_typed(routine, expr->in[0]);
    if (cil_type_equal(value->type, expr->type) && value->kind != CS_NULL) return value;
    /* Between classes that are not related, or that define a conversion, it goes through object. */
    bool is_direct = value->type->kind == ELEMENT_OBJECT || !routine->job->is_to_compile ||
                     value->kind == CS_NULL;
    expr->in[0] = is_direct ? value : cs_cast(routine, value, CS_TYPE(OBJECT), true);
    return expr;
}

static Expr *type_test(Routine *routine, Expr *expr) {
    const CilType *subject = expr->subject;
    Expr *value = cs_typed(routine, expr->in[0]);
    bool is_generic =
        subject->kind == ELEMENT_TYPE_PARAMETER || subject->kind == ELEMENT_METHOD_PARAMETER;
    expr->in[0] = routine->job->is_to_compile && (is_generic || expr->kind == CS_AS)
                      ? cs_convert(routine, value, CS_TYPE(OBJECT))
                      : cs_loosen(value);
    if (expr->kind == CS_IS || cs_is_object(subject) || cs_is_nullable(subject)) {
        if (expr->kind == CS_AS) expr->type = subject;
        return expr;
    }
    /* What follows a test for a struct is its unboxing, or a comparison with null. */
    if (cil_type_equal(expr->type, subject))
        return cs_cast(routine, cs_convert(routine, value, CS_TYPE(OBJECT)), subject, false);
    expr->is_postfix = true;
    return cs_cast(routine, expr, CS_TYPE(OBJECT), true);
}

static void type_operands(Routine *routine, Expr *expr) {
    for (uint32_t i = 0; i < expr->count; i++) expr->in[i] = cs_typed(routine, expr->in[i]);
}

static void type_indices(Routine *routine, Expr *expr, uint32_t first) {
    type_operands(routine, expr);
    for (uint32_t i = first; i < expr->count; i++) expr->in[i] = cs_as_index(routine, expr->in[i]);
    if (!first || expr->in[0]->type->kind == ELEMENT_VECTOR ||
        expr->in[0]->type->kind == ELEMENT_ARRAY)
        return;
    expr->in[0] = cs_cast(routine, expr->in[0],
                          cil_type_around(routine->arena, ELEMENT_VECTOR,
                                          expr->kind == CS_LENGTH ? CS_TYPE(OBJECT) : expr->type),
                          false);
}

Expr *cs_typed(Routine *routine, Expr *expr) {
    switch (expr->kind) {
    case CS_LOCAL: expr->type = cs_local(expr)->type; return expr;
    case CS_DEFAULT: return type_default(routine, expr);
    case CS_METHOD:
    case CS_FIELD:
    case CS_PROPERTY:
    case CS_CALL:
    case CS_NEW:
    case CS_DELEGATE: return cs_type_member(routine, expr);
    case CS_ELEMENT:
    case CS_LENGTH: type_indices(routine, expr, 1); return expr;
    case CS_NEW_ARRAY: type_indices(routine, expr, 0); return expr;
    case CS_TARGET: return type_target(routine, expr);
    case CS_ASSIGN: return type_assignment(routine, expr);
    case CS_ARRAY:
        for (uint32_t i = 0; i < expr->count; i++)
            expr->in[i] = assigned_as(routine, expr->in[i], expr->type->element);
        return expr;
    case CS_LAMBDA: cs_add_types(expr->routine); return cs_cast(routine, expr, expr->type, true);
    case CS_BINARY: type_operands(routine, expr); return cs_type_binary(routine, expr);
    case CS_NEGATE:
    case CS_COMPLEMENT: type_operands(routine, expr); return cs_type_unary(routine, expr);
    case CS_NOT: {
        Expr *test = cs_typed_as(routine, expr->in[0], CS_TYPE(BOOL));
        return test->kind == CS_BINARY && test->sign > IL_UNEQUAL &&
                       test->in[0]->type->kind > ELEMENT_U8
                   ? cs_new(routine, CS_NOT, CS_TYPE(BOOL), test, NULL)
                   : cs_not(routine, test);
    }
    case CS_AND:
    case CS_OR:
        for (uint32_t i = 0; i < 2; i++)
            expr->in[i] = cs_typed_as(routine, expr->in[i], CS_TYPE(BOOL));
        return expr;
    case CS_CONVERT: return cs_type_conversion(routine, expr, cs_typed(routine, expr->in[0]));
    case CS_BOX:
        return cs_cast(routine, cs_typed_as(routine, expr->in[0], expr->subject), CS_TYPE(OBJECT),
                       true);
    case CS_CAST: return type_cast(routine, expr);
    case CS_AS:
    case CS_IS: return type_test(routine, expr);
    case CS_COALESCE: return type_coalescing(routine, expr);
    case CS_CHOICE:
        if (expr->type->kind > ELEMENT_VOID) return cs_typed_as(routine, expr, expr->type);
        break;
    case CS_YIELD: expr->in[0] = assigned_as(routine, expr->in[0], routine->result); return expr;
    case CS_AWAIT: expr->in[0] = cs_place_at(routine, cs_typed(routine, expr->in[0])); return expr;
    default: break;
    }
    type_operands(routine, expr);
    if (expr->kind == CS_THROW && expr->count && expr->in[0]->type->kind == ELEMENT_OBJECT &&
        expr->in[0]->kind != CS_NULL)
        expr->is_postfix = true;
    return expr;
}

static bool can_stand_alone(const Expr *expr) {
    if (expr->kind == CS_MAYBE) return can_stand_alone(expr->in[1]);
    if (expr->kind == CS_CALL) return !cs_operator(expr->member);
    return expr->kind == CS_ASSIGN || expr->kind == CS_NEW || expr->kind == CS_INITIALIZER ||
           expr->kind >= CS_INTRINSIC;
}

static void type_list(Routine *routine, const StatementVec *list, const CilType *result,
                      const CilType *selector);

/* A selector of a small type goes as an int if some case does not fit it. */
static const CilType *type_selector(Routine *routine, Statement *whole) {
    Expr *value = cs_typed(routine, whole->value);
    Element kind = cs_underlying(routine->job->csharp, value->type);
    bool fits = kind != ELEMENT_BOOL && !cs_is_native(kind);
    vec_each (item, &whole->body) {
        const Expr *label = (*item)->kind == STATEMENT_CASE ? (*item)->value : NULL;
        fits &= !label || label->kind != CS_NUMBER || cil_element_size(kind) >= 4 ||
                cs_wrap(label->number, kind) == label->number;
    }
    whole->value = fits ? value : cs_convert(routine, value, CS_TYPE(I4));
    return whole->value->type;
}

static void type_statement(Routine *routine, Statement *statement, const CilType *result,
                           const CilType *selector) {
    Expr **value = &statement->value;
    if (statement->start) type_statement(routine, statement->start, result, selector);
    if (statement->kind == STATEMENT_HANDLER && statement->zone->kind == ZONE_FILTER)
        result = CS_TYPE(BOOL);
    if (statement->kind == STATEMENT_SWITCH) {
        selector = type_selector(routine, statement);
    } else if (*value &&
               (statement->kind == STATEMENT_RETURN || statement->kind == STATEMENT_CASE)) {
        *value =
            assigned_as(routine, *value, statement->kind == STATEMENT_CASE ? selector : result);
    } else if (*value && statement->form == FORM_USING && statement->place) {
        *value = assigned_as(routine, *value, statement->place->type);
    } else if (*value && statement->kind != STATEMENT_DO && statement->kind != STATEMENT_BLOCK) {
        *value = cs_typed_as(routine, *value, CS_TYPE(BOOL));
    } else if (*value) {
        *value = cs_typed(routine, *value);
        if (statement->form == FORM_FIXED && cs_is_pointer((*value)->type->kind))
            *value = cs_convert(routine, *value, statement->place->type);
        if (statement->kind == STATEMENT_DO && !can_stand_alone(*value))
            *value =
                cs_assign(routine,
                          cs_variable(routine, cs_new_local(routine, LOCAL_TEMPORARY,
                                                            (*value)->type, statement->address, 0)),
                          *value);
    }
    type_list(routine, &statement->body, result, selector);
    type_list(routine, &statement->other, result, selector);
    type_list(routine, &statement->steps, result, selector);
}

static void type_list(Routine *routine, const StatementVec *list, const CilType *result,
                      const CilType *selector) {
    vec_each (statement, list) type_statement(routine, *statement, result, selector);
}

void cs_add_types(Routine *routine) {
    if (routine->has_types) return;
    routine->has_types = true;
    if (routine->chained) routine->chained = cs_typed(routine, routine->chained);
    type_list(routine, &routine->initializers, routine->result, NULL);
    type_list(routine, &routine->statements, routine->result, NULL);
}
