/* Makes expressions, in their simplest form where that costs nothing. */
#include "engine/csharp/tree.h"

enum { COST_OF_EXPR = 12 };

void cs_fail(Job *job, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    job->failure = arena_vformat(job->work.arena, format, arguments);
    va_end(arguments);
    longjmp(*job->work.abandon, 1);
}

Local *cs_new_local(Routine *routine, LocalKind kind, const CilType *type, uint64_t address,
                    uint32_t number) {
    work_spend(&routine->job->work, COST_OF_EXPR);
    Local *local = arena_new(routine->arena, Local, 1);
    *local = (Local){
        kind, type, routine, .address = address, .number = number, .index = routine->locals.count};
    vec_push(routine->arena, &routine->locals, local);
    return local;
}

Expr *cs_measure(Expr *expr) {
    expr->depth = 0;
    for (uint32_t i = 0; i < expr->count; i++)
        expr->depth = MAX(expr->depth, expr->in[i]->depth + 1);
    return expr;
}

Expr *cs_new_list(Routine *routine, ExprKind kind, const CilType *type, Expr *const *operands,
                  uint32_t count) {
    work_spend(&routine->job->work, COST_OF_EXPR + count);
    Expr *expr = arena_new(routine->arena, Expr, 1);
    expr->kind = (uint8_t)kind;
    expr->type = type;
    expr->count = count;
    expr->in = count > COUNT_OF(expr->room) ? arena_new(routine->arena, Expr *, count) : expr->room;
    for (uint32_t i = 0; i < count; i++) expr->in[i] = operands[i];
    if (cs_measure(expr)->depth > 4 * DEEPEST_EXPR)
        cs_fail(routine->job, "an expression is nested too deeply");
    return expr;
}

Expr *cs_new(Routine *routine, ExprKind kind, const CilType *type, Expr *a, Expr *b) {
    return cs_new_list(routine, kind, type, (Expr *[]){a, b}, b ? 2 : a != NULL);
}

Expr *cs_clone(Routine *routine, const Expr *expr) {
    Expr *copy = cs_new_list(routine, expr->kind, expr->type, expr->in, expr->count),
         **in = copy->in;
    *copy = *expr;
    copy->in = in;
    for (uint32_t i = 0; i < expr->count; i++) in[i] = cs_clone(routine, expr->in[i]);
    return copy;
}

Expr *cs_number(Routine *routine, int64_t number, const CilType *type) {
    Expr *expr = cs_new(routine, CS_NUMBER, type, NULL, NULL);
    expr->number = number;
    return expr;
}

Expr *cs_variable(Routine *routine, Local *local) {
    while (local->alias) local = local->alias;
    Expr *expr = cs_new(routine, CS_LOCAL, local->type, NULL, NULL);
    expr->local = local;
    return expr;
}

Expr *cs_assign(Routine *routine, Expr *place, Expr *value) {
    return cs_new(routine, CS_ASSIGN, place->type, place, value);
}

Expr *cs_address(Routine *routine, Expr *place) {
    if (place->kind == CS_TARGET && place->in[0]->type->kind == ELEMENT_REFERENCE)
        return place->in[0];
    return cs_new(routine, CS_ADDRESS,
                  cil_type_around(routine->arena, ELEMENT_REFERENCE, place->type), place, NULL);
}

/* Whether an access of one type may be written as one of the other. */
static bool is_alike(const CSharp *csharp, const CilType *own, const CilType *access) {
    if (access->kind == ELEMENT_OBJECT || cil_type_equal(own, access))
        return own->kind != ELEMENT_VOID;
    Element kind = cs_underlying(csharp, own);
    if (access->kind == ELEMENT_NINT)
        return kind == ELEMENT_NUINT || kind == ELEMENT_POINTER || kind == ELEMENT_FUNCTION;
    if (!cs_is_integer(access->kind) || cs_is_real(kind)) return false;
    return (own->named && !cs_enumeration(csharp, own)) ||
           cil_element_size(kind) == cil_element_size(access->kind);
}

Expr *cs_target(Routine *routine, Expr *address, const CilType *type) {
    if (cs_local(address) && cs_local(address)->closure) return address;
    const CilType *own = cs_is_pointer(address->type->kind) ? address->type->element : NULL;
    if (!own || !is_alike(routine->job->csharp, own, type))
        return cs_new(routine, CS_TARGET, type, address, NULL);
    return address->kind == CS_ADDRESS ? address->in[0]
                                       : cs_new(routine, CS_TARGET, own, address, NULL);
}

/* "<total>5__2" and "<total>__0" were called total. */
static const char *source_name(Arena *arena, const char *name) {
    if (*name == '$' || text_starts_with(name, "CS$")) return NULL;
    if (*name != '<') return name;
    size_t length = strcspn(name + 1, ">");
    return length && name[1] != '$' ? arena_text(arena, name + 1, length) : NULL;
}

static Local *variable_for(Routine *routine, Closure *closure, const CilMember *field) {
    uint32_t token = field->definition->token, index = map_get(&closure->by_field, token);
    if (index != NONE) return closure->variables.items[index];
    const char *hint = source_name(routine->arena, field->name);
    Local *local = cs_new_local(closure->routine, LOCAL_NAMED, field->type, 0, token_row(token));
    local->hint = hint;
    local->is_hoisted = closure->is_machine;
    local->is_shared = !closure->is_machine;
    map_put(routine->arena, &closure->by_field, token, closure->variables.count);
    vec_push(routine->arena, &closure->variables, local);
    return local;
}

Expr *cs_field(Routine *routine, const CilMember *field, Expr *object) {
    const Local *owner = object ? cs_receiver(object) : NULL;
    if (owner && owner->closure && field->definition) {
        Expr *variable = cs_variable(routine, variable_for(routine, owner->closure, field));
        const Local *local = variable->local;
        if (local->is_hoisted && local->routine != routine && !local->closure)
            cs_fail(routine->job, "a lambda uses a variable of a state machine");
        return variable->type->kind == ELEMENT_REFERENCE ? cs_target(routine, variable, field->type)
                                                         : variable;
    }
    Expr *expr = cs_new(routine, CS_FIELD, field->type, object, NULL);
    expr->member = field;
    return expr;
}

static Expr *comparison(Routine *routine, IlSign sign, bool is_unsigned, Expr *a, Expr *b) {
    Expr *expr = cs_new(routine, CS_BINARY, CS_TYPE(BOOL), a, b);
    expr->sign = (uint8_t)sign;
    expr->is_unsigned = is_unsigned && sign > IL_UNEQUAL;
    return expr;
}

static IlSign opposite(IlSign sign) {
    return IL_EQUAL + ((sign - IL_EQUAL) ^ 1);
}

Expr *cs_compare(Routine *routine, IlSign sign, bool is_unsigned, Expr *a, Expr *b) {
    if (cs_is_real(a->type->kind) && is_unsigned && sign > IL_UNEQUAL)
        return cs_not(routine, comparison(routine, opposite(sign), false, a, b));
    bool is_with_nothing = b->kind == CS_NULL || cs_is_number(b, 0);
    if (is_unsigned && is_with_nothing && (sign == IL_GREATER || sign == IL_AT_MOST))
        sign = sign == IL_GREATER ? IL_UNEQUAL : IL_EQUAL;
    if (sign > IL_UNEQUAL) return comparison(routine, sign, is_unsigned, a, b);
    if (a->kind == CS_AS && b->kind == CS_NULL) {
        a->kind = CS_IS;
        a->type = CS_TYPE(BOOL);
    } else if (a->type->kind != ELEMENT_BOOL || !(is_with_nothing || cs_is_number(b, 1))) {
        return comparison(routine, sign, false, a, b);
    }
    return (sign == IL_EQUAL) == is_with_nothing ? cs_not(routine, a) : a;
}

Expr *cs_truth(Routine *routine, Expr *value) {
    bool is_object = cs_is_object(value->type) && value->kind != CS_NUMBER;
    return cs_compare(routine, IL_UNEQUAL, false, value,
                      is_object ? cs_new(routine, CS_NULL, CS_TYPE(OBJECT), NULL, NULL)
                                : cs_number(routine, 0, CS_TYPE(I4)));
}

Expr *cs_not(Routine *routine, Expr *test) {
    if (test->kind == CS_NOT) return test->in[0];
    if (test->kind == CS_NUMBER) return cs_number(routine, !test->number, CS_TYPE(BOOL));
    if (test->kind == CS_AND || test->kind == CS_OR)
        return cs_new(routine, test->kind == CS_AND ? CS_OR : CS_AND, test->type,
                      cs_not(routine, test->in[0]), cs_not(routine, test->in[1]));
    if (test->kind == CS_BINARY && test->sign >= IL_EQUAL &&
        (test->sign <= IL_UNEQUAL || !cs_is_real(test->in[0]->type->kind)))
        return comparison(routine, opposite(test->sign), test->is_unsigned, test->in[0],
                          test->in[1]);
    return cs_new(routine, CS_NOT, CS_TYPE(BOOL), test, NULL);
}

Expr *cs_choice(Routine *routine, const CilType *type, Expr *test, Expr *if_true, Expr *if_false) {
    if (type->kind == ELEMENT_BOOL && if_true->kind == CS_NUMBER && if_false->kind == CS_NUMBER &&
        !if_true->number != !if_false->number)
        return if_true->number ? test : cs_not(routine, test);
    if (type->kind == ELEMENT_BOOL && if_false->kind == CS_NUMBER)
        return cs_new(routine, if_false->number ? CS_OR : CS_AND, type,
                      if_false->number ? cs_not(routine, test) : test, cs_truth(routine, if_true));
    if (type->kind == ELEMENT_BOOL && if_true->kind == CS_NUMBER)
        return cs_new(routine, if_true->number ? CS_OR : CS_AND, type,
                      if_true->number ? test : cs_not(routine, test), cs_truth(routine, if_false));
    return cs_new_list(routine, CS_CHOICE, type, (Expr *[]){test, if_true, if_false}, 3);
}

static bool is_same_member(const CilMember *a, const CilMember *b, bool is_property) {
    if (!cil_type_equal(a->owner, b->owner)) return false;
    return is_property ? text_equal(cs_accessed_name(a), cs_accessed_name(b))
                       : a->token == b->token;
}

bool cs_equal(const Expr *a, const Expr *b) {
    if (!a || !b) return a == b;
    if (a->kind != b->kind || a->count != b->count || a->sign != b->sign ||
        a->number != b->number || a->is_unsigned != b->is_unsigned ||
        a->is_checked != b->is_checked || a->is_postfix != b->is_postfix ||
        a->is_virtual != b->is_virtual)
        return false;
    if (a->kind == CS_LOCAL) return cs_local(a) == cs_local(b);
    bool has_member = a->kind == CS_FIELD || a->kind == CS_PROPERTY || a->kind == CS_CALL;
    if (has_member ? !is_same_member(a->member, b->member, a->kind == CS_PROPERTY)
                   : a->member != b->member)
        return false;
    for (uint32_t i = 0; i < a->count; i++) {
        if (!cs_equal(a->in[i], b->in[i])) return false;
    }
    return cil_type_equal(a->type, b->type);
}

static bool holds(IlSign sign, int order) {
    switch (sign) {
    case IL_EQUAL: return order == 0;
    case IL_UNEQUAL: return order != 0;
    case IL_LESS: return order < 0;
    case IL_AT_LEAST: return order >= 0;
    case IL_GREATER: return order > 0;
    default: return order <= 0;
    }
}

bool cs_fold(const Expr *operation, bool is_long, int64_t a, int64_t b, int64_t *result) {
    bool is_unsigned = operation->is_unsigned;
    Element kind = is_long ? ELEMENT_I8 : is_unsigned ? ELEMENT_U4 : ELEMENT_I4;
    a = cs_wrap(a, kind), b = cs_wrap(b, kind);
    uint64_t x = (uint64_t)a, y = (uint64_t)b, bits, shift = y & (is_long ? 63 : 31);
    bool divides = operation->sign == IL_DIVIDE || operation->sign == IL_REMAINDER;
    if (operation->is_checked || (divides && (!b || b == -1))) return false;
    switch (operation->sign) {
    case IL_ADD: bits = x + y; break;
    case IL_SUBTRACT: bits = x - y; break;
    case IL_MULTIPLY: bits = x * y; break;
    case IL_DIVIDE: bits = is_unsigned ? x / y : (uint64_t)(a / b); break;
    case IL_REMAINDER: bits = is_unsigned ? x % y : (uint64_t)(a % b); break;
    case IL_AND: bits = x & y; break;
    case IL_OR: bits = x | y; break;
    case IL_XOR: bits = x ^ y; break;
    case IL_SHIFT_LEFT: bits = x << shift; break;
    case IL_SHIFT_RIGHT: bits = is_unsigned ? x >> shift : (uint64_t)(a >> shift); break;
    default: bits = holds(operation->sign, is_unsigned ? COMPARE(x, y) : COMPARE(a, b));
    }
    *result = cs_wrap((int64_t)bits, is_long ? ELEMENT_I8 : ELEMENT_I4);
    return true;
}
