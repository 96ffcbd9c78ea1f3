/* The expression or the statement that each operation makes. */
#include <inttypes.h>

#include "engine/csharp/lift/lift.h"

static const CilType *type_of(const Lifter *lifter) {
    const IlOperation *operation = &lifter->step->operation;
    if (operation->element) return cil_type_plain(operation->element);
    const CilType *type =
        catalog_type(lifter->routine->job->csharp->catalog, (uint32_t)operation->operand);
    return cil_type_within(lifter->routine->arena, type, &lifter->code->context);
}

static Expr *push_new(Lifter *lifter, ExprKind kind, const CilType *type, uint32_t operands) {
    Expr *expr = cs_new_list(lifter->routine, kind, type, cs_pop_many(lifter, operands), operands);
    cs_push(lifter, expr);
    return expr;
}

static Expr *variable_at(Lifter *lifter) {
    const Step *step = lifter->step;
    const LocalVec *list =
        step->operation.kind <= IL_STORE_ARGUMENT ? &lifter->code->arguments : &lifter->locals;
    if (step->operation.operand >= list->count)
        cs_fail(lifter->routine->job, "the instruction at 0x%" PRIx64 " names no variable",
                step->address);
    Local *local = list->items[step->operation.operand];
    if (local->kind == LOCAL_THIS && step->operation.kind != IL_LOAD_ARGUMENT)
        cs_fail(lifter->routine->job, "it changes `this`");
    return cs_variable(lifter->routine, local);
}

static Expr *field_at(Lifter *lifter, bool has_object) {
    Routine *routine = lifter->routine;
    const CilMember *field = lifter->step->member;
    Expr *object = has_object ? cs_pop(lifter) : NULL;
    if (!cs_is_cache(field) || (object && object->kind != CS_LOCAL && object->kind != CS_FIELD))
        return cs_field(routine, field, object);
    if (lifter->step->role == ROLE_DROPPED)
        return cs_new(routine, CS_NULL, field->type, NULL, NULL);
    if (map_get(&lifter->cache_of, field->token) == NONE) {
        map_put(routine->arena, &lifter->cache_of, field->token, lifter->caches.count);
        vec_push(routine->arena, &lifter->caches,
                 cs_new_local(routine, LOCAL_SLOT, field->type, lifter->step->address, 0));
    }
    return cs_variable(routine, lifter->caches.items[map_get(&lifter->cache_of, field->token)]);
}

static Expr *element_at(Lifter *lifter, uint32_t rank, const CilType *stated) {
    Expr **operands = cs_pop_many(lifter, 1 + rank);
    const CilType *array = operands[0]->type;
    bool is_array = array->kind == ELEMENT_VECTOR || array->kind == ELEMENT_ARRAY;
    return cs_new_list(lifter->routine, CS_ELEMENT, is_array ? array->element : stated, operands,
                       1 + rank);
}

/* The place that a load, a store or an address is about. */
static Expr *place_of(Lifter *lifter) {
    IlKind kind = lifter->step->operation.kind;
    if (kind <= IL_STORE_LOCAL) return variable_at(lifter);
    if (kind <= IL_STORE_STATIC) return field_at(lifter, kind <= IL_STORE_FIELD);
    if (kind >= IL_LOAD_ELEMENT && kind <= IL_ELEMENT_ADDRESS)
        return element_at(lifter, 1, type_of(lifter));
    return cs_target(lifter->routine, cs_pop(lifter), type_of(lifter));
}

/* A load says how it extends a small number, which its place may not. */
static void load(Lifter *lifter) {
    Expr *place = place_of(lifter);
    Element stated = lifter->step->operation.element, own = place->type->kind;
    cs_push(lifter, place);
    if (cs_is_integer(stated) && cs_is_integer(own) && stated < ELEMENT_I4 &&
        cs_is_signed(stated) != cs_is_signed(own))
        push_new(lifter, CS_CONVERT, cil_type_plain(stated), 1);
}

static void store(Lifter *lifter) {
    Routine *routine = lifter->routine;
    Expr *value = cs_pop(lifter);
    if (lifter->step->role == ROLE_PLAIN) {
        cs_emit(lifter, cs_assign(routine, place_of(lifter), value));
        return;
    }
    cs_pop(lifter);
    if (lifter->step->role == ROLE_YIELD)
        cs_emit(lifter, cs_new(routine, CS_YIELD, CS_TYPE(VOID), value, NULL));
    if (lifter->step->role == ROLE_MARK)
        cs_emit(lifter, cs_new(routine, CS_MARK, CS_TYPE(VOID), value, NULL));
}

static Expr *member_expr(Lifter *lifter, ExprKind kind, const CilType *type, uint32_t count) {
    Expr *expr = cs_new_list(lifter->routine, kind, type, cs_pop_many(lifter, count), count);
    expr->member = lifter->step->member;
    expr->is_virtual = lifter->step->operation.kind == IL_CALL_VIRTUAL ||
                       lifter->step->operation.kind == IL_VIRTUAL_FUNCTION;
    return expr;
}

static void call_array(Lifter *lifter, const CilMember *method) {
    Expr *value =
        text_equal(method->name, "Set") && method->parameters.count ? cs_pop(lifter) : NULL;
    Expr *place =
        element_at(lifter, method->parameters.count - (value != NULL), method->owner->element);
    if (value) {
        cs_emit(lifter, cs_assign(lifter->routine, place, value));
    } else {
        cs_push(lifter,
                text_equal(method->name, "Get") ? place : cs_address(lifter->routine, place));
    }
}

static void call(Lifter *lifter) {
    Routine *routine = lifter->routine;
    const CilMember *method = lifter->step->member;
    uint32_t count = method->parameters.count + method->has_this;
    Access access = cs_access(method);
    if (lifter->step->role == ROLE_MARK) {
        cs_pop_many(lifter, count);
        cs_emit(lifter, member_expr(lifter, CS_MARK, CS_TYPE(VOID), 0));
    } else if (lifter->step->role == ROLE_AWAIT) {
        cs_emit(lifter, cs_new(routine, CS_AWAIT, CS_TYPE(VOID), cs_pop(lifter), NULL));
        cs_push(lifter, cs_number(routine, 1, CS_TYPE(BOOL)));
    } else if (method->owner->kind == ELEMENT_ARRAY) {
        call_array(lifter, method);
    } else if (access == ACCESS_SET) {
        Expr *value = cs_pop(lifter);
        cs_emit(lifter, cs_assign(routine,
                                  member_expr(lifter, CS_PROPERTY, vec_last(&method->parameters),
                                              count - 1),
                                  value));
    } else {
        Expr *expr =
            member_expr(lifter, access == ACCESS_GET ? CS_PROPERTY : CS_CALL, method->type, count);
        if (count == 1 && expr->in[0]->kind == CS_TYPE_HANDLE &&
            text_equal(method->name, "GetTypeFromHandle")) {
            expr = expr->in[0];
            expr->kind = CS_TYPEOF;
            expr->type = method->type;
        } else if (method->has_this && text_equal(method->name, ".ctor") &&
                   expr->in[0]->type->kind == ELEMENT_REFERENCE) {
            Expr *made = cs_new_list(routine, CS_NEW, method->owner, expr->in + 1, count - 1);
            made->member = method;
            expr = cs_assign(routine, cs_target(routine, expr->in[0], method->owner), made);
        }
        if (method->type->kind == ELEMENT_VOID) {
            cs_emit(lifter, expr);
        } else {
            cs_push(lifter, expr);
        }
    }
}

static void make_object(Lifter *lifter) {
    const CilMember *constructor = lifter->step->member;
    bool is_array = constructor->owner->kind == ELEMENT_ARRAY;
    Expr *made = member_expr(lifter, is_array ? CS_NEW_ARRAY : CS_NEW, constructor->owner,
                             constructor->parameters.count);
    if (made->count == 2 && made->in[1]->kind == CS_METHOD &&
        constructor->parameters.items[0]->kind == ELEMENT_OBJECT) {
        const Expr *method = made->in[1];
        made->kind = CS_DELEGATE;
        made->member = method->member;
        made->is_virtual = method->is_virtual;
        made->count = 1;
    }
    cs_push(lifter, made);
}

static void binary(Lifter *lifter, const IlOperation *operation) {
    Expr **pair = cs_pop_many(lifter, 2);
    if (operation->sign >= IL_EQUAL) {
        cs_push(lifter, cs_compare(lifter->routine, operation->sign, operation->is_unsigned,
                                   pair[0], pair[1]));
        return;
    }
    Expr *expr = cs_new(lifter->routine, CS_BINARY, NULL, pair[0], pair[1]);
    expr->sign = (uint8_t)operation->sign;
    expr->is_unsigned = operation->is_unsigned;
    expr->is_checked = operation->is_checked;
    expr->type = cs_binary_type(lifter->routine->job->csharp, expr);
    cs_push(lifter, expr);
}

static void convert(Lifter *lifter, const IlOperation *operation) {
    Routine *routine = lifter->routine;
    Expr *value = cs_pop(lifter);
    Element to = operation->element;
    if (value->kind == CS_LENGTH && to == ELEMENT_I4) {
        cs_push(lifter, value);
    } else if (value->kind == CS_NUMBER && value->type->kind == ELEMENT_I4 &&
               !operation->is_checked &&
               (to == ELEMENT_I8 || to == ELEMENT_U8 || cs_is_native(to))) {
        cs_push(lifter,
                cs_number(routine, cs_is_signed(to) ? value->number : (uint32_t)value->number,
                          cil_type_plain(to)));
    } else {
        bool stays_pointer = cs_is_native(to) && cs_is_pointer(value->type->kind);
        Expr *expr = cs_new(
            routine, CS_CONVERT,
            stays_pointer ? cil_type_around(routine->arena, ELEMENT_POINTER, value->type->element)
                          : cil_type_plain(to),
            value, NULL);
        expr->is_unsigned = operation->is_unsigned;
        expr->is_checked = operation->is_checked;
        cs_push(lifter, expr);
    }
}

static void constant(Lifter *lifter, const IlOperation *operation) {
    union {
        uint64_t bits;
        float narrow;
        double wide;
    } number = {operation->operand};
    Expr *expr = push_new(lifter, cs_is_real(operation->element) ? CS_REAL : CS_NUMBER,
                          cil_type_plain(operation->element), 0);
    expr->number = (int64_t)number.bits;
    if (operation->element == ELEMENT_R4) expr->real = number.narrow;
}

static void intrinsic(Lifter *lifter, const char *name, const CilType *type, uint32_t operands) {
    Expr *expr =
        cs_new_list(lifter->routine, CS_INTRINSIC, type, cs_pop_many(lifter, operands), operands);
    expr->text = name;
    if (type->kind == ELEMENT_VOID) {
        cs_emit(lifter, expr);
    } else {
        cs_push(lifter, expr);
    }
}

static void unbox(Lifter *lifter, const CilType *type) {
    Expr *value = cs_pop(lifter);
    if (value->kind == CS_AS && cil_type_equal(value->subject, type)) {
        value->type = type;
        cs_push(lifter, value);
    } else {
        cs_push(lifter, cs_new(lifter->routine, CS_CAST, type, value, NULL));
    }
}

static void lift_typed(Lifter *lifter, IlKind kind, const CilType *type) {
    Routine *routine = lifter->routine;
    Expr *value;
    switch (kind) {
    case IL_COPY:
        value = cs_target(routine, cs_pop(lifter), type);
        cs_emit(lifter, cs_assign(routine, place_of(lifter), value));
        break;
    case IL_CLEAR:
        cs_emit(lifter, cs_assign(routine, place_of(lifter),
                                  cs_new(routine, CS_DEFAULT, type, NULL, NULL)));
        break;
    case IL_CAST: push_new(lifter, CS_CAST, type, 1); break;
    case IL_AS:
        push_new(lifter, CS_AS,
                 cs_is_object(type) && type->kind != ELEMENT_TYPE_PARAMETER &&
                         type->kind != ELEMENT_METHOD_PARAMETER
                     ? type
                     : CS_TYPE(OBJECT),
                 1)
            ->subject = type;
        break;
    case IL_BOX: push_new(lifter, CS_BOX, CS_TYPE(OBJECT), 1)->subject = type; break;
    case IL_UNBOX:
        cs_push(lifter, cs_address(routine, cs_new(routine, CS_CAST, type, cs_pop(lifter), NULL)));
        break;
    case IL_UNBOX_VALUE: unbox(lifter, type); break;
    case IL_NEW_ARRAY:
        push_new(lifter, CS_NEW_ARRAY, cil_type_around(routine->arena, ELEMENT_VECTOR, type), 1);
        break;
    case IL_SIZE: push_new(lifter, CS_SIZEOF, CS_TYPE(I4), 0)->subject = type; break;
    case IL_MAKE_REFERENCE:
        cs_push(lifter, cs_target(routine, cs_pop(lifter), type));
        intrinsic(lifter, "__makeref", CS_TYPE(TYPED_REFERENCE), 1);
        break;
    case IL_REFERENCE_VALUE:
        push_new(lifter, CS_TYPE_HANDLE, type, 0)->subject = type;
        intrinsic(lifter, "__refvalue", type, 2);
        cs_push(lifter, cs_address(routine, cs_pop(lifter)));
        break;
    default: break;
    }
}

void cs_lift_operation(Lifter *lifter) {
    Routine *routine = lifter->routine;
    const IlOperation *operation = &lifter->step->operation;
    const CilMember *member = lifter->step->member;
    Expr *value;
    switch (operation->kind) {
    case IL_NOTHING:
    case IL_CONSTRAINED: break;
    case IL_LOAD_ARGUMENT:
    case IL_LOAD_LOCAL:
    case IL_LOAD_FIELD:
    case IL_LOAD_STATIC:
    case IL_LOAD_ELEMENT:
    case IL_LOAD: load(lifter); break;
    case IL_ARGUMENT_ADDRESS:
    case IL_LOCAL_ADDRESS:
    case IL_FIELD_ADDRESS:
    case IL_STATIC_ADDRESS:
    case IL_ELEMENT_ADDRESS: cs_push(lifter, cs_address(routine, place_of(lifter))); break;
    case IL_STORE_ARGUMENT:
    case IL_STORE_LOCAL:
    case IL_STORE_FIELD:
    case IL_STORE_STATIC:
    case IL_STORE_ELEMENT:
    case IL_STORE: store(lifter); break;
    case IL_NULL: push_new(lifter, CS_NULL, CS_TYPE(OBJECT), 0); break;
    case IL_NUMBER: constant(lifter, operation); break;
    case IL_STRING: {
        Bytes units = assembly_user_string(routine->job->csharp->catalog->assembly,
                                           token_row((uint32_t)operation->operand));
        work_spend(&routine->job->work, units.size / 8);
        value = push_new(lifter, CS_STRING, CS_TYPE(STRING), 0);
        value->units = units.data;
        value->number = (int64_t)units.size / 2;
        break;
    }
    case IL_DUPLICATE:
        cs_spill(lifter);
        cs_push(lifter, value = cs_pop(lifter));
        cs_push(lifter, cs_clone(routine, value));
        break;
    case IL_POP:
        value = cs_pop(lifter);
        if (value->count || value->kind > CS_LOCAL) cs_emit(lifter, value);
        break;
    case IL_CALL:
    case IL_CALL_VIRTUAL: call(lifter); break;
    case IL_NEW: make_object(lifter); break;
    case IL_FUNCTION:
    case IL_VIRTUAL_FUNCTION:
        cs_push(lifter, member_expr(lifter, CS_METHOD, CS_TYPE(NINT),
                                    operation->kind == IL_VIRTUAL_FUNCTION));
        break;
    case IL_CALL_INDIRECT:
        intrinsic(lifter, "__calli", member->type, member->parameters.count + member->has_this + 1);
        break;
    case IL_TOKEN:
        value = push_new(lifter, member ? CS_TOKEN : CS_TYPE_HANDLE, CS_TYPE(UNKNOWN), 0);
        value->member = member;
        if (!member) value->subject = type_of(lifter);
        break;
    case IL_BINARY: binary(lifter, operation); break;
    case IL_NEGATE:
    case IL_COMPLEMENT:
        value = cs_pop(lifter);
        cs_push(lifter,
                cs_new(routine, operation->kind == IL_NEGATE ? CS_NEGATE : CS_COMPLEMENT,
                       value->type->kind < ELEMENT_I4 ? CS_TYPE(I4) : value->type, value, NULL));
        break;
    case IL_CONVERT: convert(lifter, operation); break;
    case IL_LENGTH: push_new(lifter, CS_LENGTH, CS_TYPE(I4), 1); break;
    case IL_ALLOCATE:
        push_new(lifter, CS_STACKALLOC,
                 cil_type_around(routine->arena, ELEMENT_POINTER, CS_TYPE(U1)), 1);
        cs_spill(lifter);
        break;
    case IL_REFERENCE_TYPE: intrinsic(lifter, "__reftypehandle", CS_TYPE(UNKNOWN), 1); break;
    case IL_COPY_BLOCK: intrinsic(lifter, "__cpblk", CS_TYPE(VOID), 3); break;
    case IL_FILL_BLOCK: intrinsic(lifter, "__initblk", CS_TYPE(VOID), 3); break;
    case IL_ARGUMENT_LIST:
        push_new(lifter, CS_LITERAL, CS_TYPE(UNKNOWN), 0)->text = "__arglist";
        break;
    case IL_CHECK_FINITE: intrinsic(lifter, "__ckfinite", CS_TYPE(R8), 1); break;
    case IL_JUMP_TO_METHOD: cs_fail(routine->job, "C# has no jump to a method");
    default: lift_typed(lifter, operation->kind, type_of(lifter));
    }
}
