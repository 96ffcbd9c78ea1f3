/* The likeliest C# type of what IL computes. */
#include "engine/csharp/tree.h"

enum { MOST_BASES = 32 };

Element cs_underlying(const CSharp *csharp, const CilType *type) {
    if (!type->named) return type->kind;
    const Enumeration *enumeration = cs_enumeration(csharp, type);
    if (enumeration) return enumeration->underlying;
    return type->named->is_value && !type->named->is_defined && !type->arguments.count
               ? ELEMENT_I4
               : ELEMENT_CLASS;
}

bool cs_is_object(const CilType *type) {
    switch (type->kind) {
    case ELEMENT_CLASS: return !type->named->is_value;
    case ELEMENT_STRING:
    case ELEMENT_OBJECT:
    case ELEMENT_VECTOR:
    case ELEMENT_ARRAY:
    case ELEMENT_TYPE_PARAMETER:
    case ELEMENT_METHOD_PARAMETER: return true;
    default: return false;
    }
}

bool cs_is_nullable(const CilType *type) {
    return type->arguments.count == 1 && cil_type_is(type, "System", "Nullable`1");
}

static bool is_bit(const Expr *expr) {
    return expr->type->kind == ELEMENT_BOOL || cs_is_number(expr, 0) || cs_is_number(expr, 1);
}

static bool is_never_negative(const Expr *expr, Element kind) {
    return expr->kind == CS_NUMBER || !cs_is_signed(kind);
}

static const CilType *integer_type(const CSharp *csharp, const Expr *binary, const Expr *a,
                                   const Expr *b) {
    Element left = cs_underlying(csharp, a->type), right = cs_underlying(csharp, b->type);
    bool is_long = cil_element_size(left) == 8 || cil_element_size(right) == 8;
    bool is_native =
        cs_is_native(left) || cs_is_native(right) || cs_is_pointer(left) || cs_is_pointer(right);
    IlSign sign = binary->sign;
    bool minds_sign = binary->is_checked || sign == IL_DIVIDE || sign == IL_REMAINDER ||
                      sign == IL_SHIFT_RIGHT || sign > IL_UNEQUAL;
    Element wide = is_long ? ELEMENT_U8 : is_native ? ELEMENT_NUINT : ELEMENT_U4;
    bool is_unsigned = minds_sign ? binary->is_unsigned
                                  : (left == wide && is_never_negative(b, right)) ||
                                        (right == wide && is_never_negative(a, left));
    return cil_type_plain(wide - !is_unsigned);
}

const CilType *cs_binary_type(const CSharp *csharp, const Expr *binary) {
    const Expr *a = binary->in[0], *b = binary->in[1];
    Element left = a->type->kind, right = b->type->kind;
    if (cs_is_real(left) || cs_is_real(right)) return left == right ? a->type : CS_TYPE(R8);
    if (binary->sign == IL_SHIFT_LEFT || binary->sign == IL_SHIFT_RIGHT)
        return integer_type(csharp, binary, a, a);
    if ((binary->sign == IL_ADD || binary->sign == IL_SUBTRACT) &&
        cs_is_pointer(left) != cs_is_pointer(right))
        return cs_is_pointer(left) ? a->type : b->type;
    bool is_bitwise = binary->sign >= IL_AND && binary->sign <= IL_XOR;
    if (is_bitwise || binary->sign >= IL_EQUAL) {
        if ((left == ELEMENT_BOOL || right == ELEMENT_BOOL) && is_bit(a) && is_bit(b) &&
            binary->sign <= IL_UNEQUAL)
            return CS_TYPE(BOOL);
        const Expr *named = a->type->named ? a : b, *other = named == a ? b : a;
        Element kind = cs_underlying(csharp, named->type);
        bool fits = other->kind == CS_NUMBER ? is_bitwise || cil_element_size(kind) >= 4 ||
                                                   cs_wrap(other->number, kind) == other->number
                                             : cil_type_equal(a->type, b->type);
        bool keeps_order = binary->sign <= IL_UNEQUAL ||
                           binary->is_unsigned == (kind == ELEMENT_U4 || kind == ELEMENT_U8);
        if (named->type->named && fits && keeps_order) return named->type;
    }
    return integer_type(csharp, binary, a, b);
}

static const CilType *base_of(const CilType *type) {
    const CilType *base = type->named ? type->named->base : NULL;
    return base && !base->is_open ? base : NULL;
}

static bool derives_from(const CilType *type, const CilType *base) {
    for (unsigned i = 0; type && i < MOST_BASES; i++, type = base_of(type)) {
        if (cil_type_equal(type, base)) return true;
    }
    return false;
}

const CilType *cs_common_type(const CSharp *csharp, const Expr *a, const Expr *b) {
    if (is_bit(a) && is_bit(b) && a->type->kind != ELEMENT_I8 && a->type->kind < ELEMENT_I8)
        return CS_TYPE(BOOL);
    if (cil_type_equal(a->type, b->type) || b->kind == CS_NULL) return a->type;
    if (a->kind == CS_NULL) return b->type;
    if (cs_is_pointer(a->type->kind) || cs_is_pointer(b->type->kind))
        return cs_is_pointer(a->type->kind) ? a->type : b->type;
    if (cs_is_object(a->type) || cs_is_object(b->type)) {
        if (cs_is_interface(a->type) != cs_is_interface(b->type) &&
            a->type->kind != ELEMENT_OBJECT && b->type->kind != ELEMENT_OBJECT) {
            const CilType *type = cs_is_interface(a->type) ? a->type : b->type,
                          *other = type == a->type ? b->type : a->type;
            bool is_sequence = other->kind == ELEMENT_VECTOR && type->arguments.count == 1 &&
                               cil_type_equal(other->element, type->arguments.items[0]);
            if (is_sequence) return type;
        }
        const CilType *base = a->type;
        for (unsigned i = 0; base && i < MOST_BASES; i++, base = base_of(base)) {
            if (derives_from(b->type, base)) return base;
        }
        return CS_TYPE(OBJECT);
    }
    const Expr *number = a->kind == CS_NUMBER ? a : b, *other = number == a ? b : a;
    Element kind = cs_underlying(csharp, other->type);
    if (number->kind == CS_NUMBER && kind != ELEMENT_BOOL &&
        (cil_element_size(kind) >= 4 || cs_wrap(number->number, kind) == number->number))
        return other->type;
    return cs_is_real(kind) ? CS_TYPE(R8) : integer_type(csharp, &(Expr){CS_BINARY, IL_ADD}, a, b);
}

bool cs_needs_cast(const CSharp *csharp, const CilType *type, const CilMember *member) {
    const CilType *owner = member->owner;
    if (cil_type_equal(type, owner) || type->kind == ELEMENT_TYPE_PARAMETER ||
        type->kind == ELEMENT_METHOD_PARAMETER)
        return false;
    if (type->kind == ELEMENT_OBJECT) return true;
    /* C# allows no cast to the base whose protected member is called. */
    if (member->definition && (member->definition->flags & MEMBER_ACCESS) == MEMBER_PROTECTED)
        return false;
    /* IEnumerable<T> and IEnumerator<T> hide the members of their plain bases. */
    if (cs_is_interface(owner))
        return !cs_is_interface(type) ||
               (owner->arguments.count != type->arguments.count &&
                (text_equal(member->name, "GetEnumerator") ||
                 text_equal(member->name, "get_Current") ||
                 text_starts_with(type->named->name, "IList`"))) ||
               (type->named->is_defined && cs_declares(csharp, type->named, member->name));
    for (unsigned i = 0; i < MOST_BASES && type && type->named && type->named != owner->named;
         i++) {
        if (cs_declares(csharp, type->named, member->name)) return true;
        type = type->named->base;
    }
    return false;
}
