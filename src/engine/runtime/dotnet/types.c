#include "engine/runtime/dotnet/types.h"

#define PLAIN(kind, name, size) [kind] = {{kind, 1}, name, size}

static const struct {
    CilType type;
    const char *name;
    unsigned size;
} plain[ELEMENT_METHOD_PARAMETER + 1] = {
    PLAIN(ELEMENT_UNKNOWN, NULL, 0),    PLAIN(ELEMENT_VOID, "Void", 0),
    PLAIN(ELEMENT_BOOL, "Boolean", 1),  PLAIN(ELEMENT_CHAR, "Char", 2),
    PLAIN(ELEMENT_I1, "SByte", 1),      PLAIN(ELEMENT_U1, "Byte", 1),
    PLAIN(ELEMENT_I2, "Int16", 2),      PLAIN(ELEMENT_U2, "UInt16", 2),
    PLAIN(ELEMENT_I4, "Int32", 4),      PLAIN(ELEMENT_U4, "UInt32", 4),
    PLAIN(ELEMENT_I8, "Int64", 8),      PLAIN(ELEMENT_U8, "UInt64", 8),
    PLAIN(ELEMENT_R4, "Single", 4),     PLAIN(ELEMENT_R8, "Double", 8),
    PLAIN(ELEMENT_STRING, "String", 0), PLAIN(ELEMENT_TYPED_REFERENCE, "TypedReference", 0),
    PLAIN(ELEMENT_NINT, "IntPtr", 0),   PLAIN(ELEMENT_NUINT, "UIntPtr", 0),
    PLAIN(ELEMENT_OBJECT, "Object", 0),
};

const CilType *cil_type_plain(Element kind) {
    return &plain[cil_type_plain_name(kind) ? kind : ELEMENT_UNKNOWN].type;
}

const char *cil_type_plain_name(Element kind) {
    return kind < COUNT_OF(plain) ? plain[kind].name : NULL;
}

unsigned cil_element_size(Element kind) {
    return kind < COUNT_OF(plain) ? plain[kind].size : 0;
}

const CilType *cil_type_new(Arena *arena, CilType type) {
    uint64_t parts = 1 + (type.element ? type.element->parts : 0);
    type.is_open = type.kind == ELEMENT_TYPE_PARAMETER || type.kind == ELEMENT_METHOD_PARAMETER ||
                   (type.element && type.element->is_open);
    vec_each (argument, &type.arguments) {
        parts += (*argument)->parts;
        type.is_open |= (*argument)->is_open;
    }
    if (parts > CIL_MOST_PARTS) return cil_type_plain(ELEMENT_UNKNOWN);
    type.parts = (uint16_t)parts;
    return arena_copy(arena, &type, sizeof type);
}

const CilType *cil_type_around(Arena *arena, Element kind, const CilType *element) {
    return cil_type_new(arena, (CilType){kind, .element = element});
}

const CilType *cil_type_within(Arena *arena, const CilType *type, const CilContext *context) {
    if (!type->is_open || !(context->of_type.count + context->of_method.count)) return type;
    if (type->kind == ELEMENT_TYPE_PARAMETER || type->kind == ELEMENT_METHOD_PARAMETER) {
        CilTypes list =
            type->kind == ELEMENT_TYPE_PARAMETER ? context->of_type : context->of_method;
        return type->number < list.count ? list.items[type->number] : type;
    }
    CilType copy = *type;
    if (copy.element) copy.element = cil_type_within(arena, copy.element, context);
    copy.arguments = cil_types_within(arena, copy.arguments, context);
    return cil_type_new(arena, copy);
}

CilTypes cil_types_within(Arena *arena, CilTypes types, const CilContext *context) {
    if (!types.count) return types;
    CilTypes result = {arena_new(arena, const CilType *, types.count), types.count};
    for (uint32_t i = 0; i < types.count; i++)
        result.items[i] = cil_type_within(arena, types.items[i], context);
    return result;
}

bool cil_type_equal(const CilType *a, const CilType *b) {
    return a == b || (a->kind == b->kind && a->named == b->named && a->number == b->number &&
                      (!a->element || cil_type_equal(a->element, b->element)) &&
                      cil_types_equal(a->arguments, b->arguments));
}

bool cil_types_equal(CilTypes a, CilTypes b) {
    for (uint32_t i = 0; a.count == b.count && i < a.count; i++) {
        if (!cil_type_equal(a.items[i], b.items[i])) return false;
    }
    return a.count == b.count;
}
