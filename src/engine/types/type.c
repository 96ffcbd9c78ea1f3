#include "engine/types/type.h"

const Type type_void = {TYPE_VOID, .name = "void"};
const Type type_bool = {TYPE_BOOL, 1, .name = "bool"};
const Type type_char = {TYPE_INTEGER, 1, true, true, .name = "char"};

const Type type_x87 = {TYPE_FLOAT, 8, true, .name = "long double", .wide = WIDE_X87};

static const Type half = {TYPE_INTEGER, 8, .name = "uint64_t"};
static const Member halves[] = {{"low", &half, 0}, {"high", &half, 8}};
#define OF_HALVES(text, kind)                                                                      \
    {                                                                                              \
        TYPE_STRUCT, 16, .name = (text), .count = 2, .members = halves, .alignment = 16,           \
                         .wide = (kind)                                                            \
    }

const Type type_int128 = OF_HALVES("__int128", WIDE_INTEGER);
const Type type_uint128 = OF_HALVES("__uint128_t", WIDE_INTEGER);
const Type type_vectors[] = {OF_HALVES("__m128", WIDE_VECTOR), OF_HALVES("__m128d", WIDE_VECTOR),
                             OF_HALVES("__m128i", WIDE_VECTOR)};

const Type *type_long_double(unsigned size, bool is_x87) {
    static const Type types[] = {
        {TYPE_STRUCT, 12, .name = "long double", .alignment = 4, .wide = WIDE_X87},
        {TYPE_STRUCT, 16, .name = "long double", .alignment = 16, .wide = WIDE_X87},
        OF_HALVES("long double", WIDE_VECTOR)};
    return &types[is_x87 ? size == 16 : 2];
}

const Type *type_integer(unsigned size, bool is_signed) {
    static const Type types[4][2] = {
        {{TYPE_INTEGER, 1, .name = "uint8_t"}, {TYPE_INTEGER, 1, true, .name = "int8_t"}},
        {{TYPE_INTEGER, 2, .name = "uint16_t"}, {TYPE_INTEGER, 2, true, .name = "int16_t"}},
        {{TYPE_INTEGER, 4, .name = "uint32_t"}, {TYPE_INTEGER, 4, true, .name = "int"}},
        {{TYPE_INTEGER, 8, .name = "uint64_t"}, {TYPE_INTEGER, 8, true, .name = "int64_t"}},
    };
    return &types[__builtin_ctz(size | 8)][is_signed];
}

const Type *type_float(unsigned size) {
    static const Type types[] = {{TYPE_FLOAT, 4, true, .name = "float"},
                                 {TYPE_FLOAT, 8, true, .name = "double"}};
    return &types[size == 8];
}

const Type *type_pointer(Arena *arena, const Type *target, unsigned word_size) {
    return arena_copy(arena, &(Type){TYPE_POINTER, word_size, .target = target}, sizeof(Type));
}

const Type *type_array(Arena *arena, const Type *element, uint32_t count) {
    Type array = {TYPE_ARRAY, element->size * count, .target = element, .count = count};
    return arena_copy(arena, &array, sizeof array);
}

bool type_equal(const Type *a, const Type *b) {
    for (; a != b; a = a->target, b = b->target) {
        if (a->kind != b->kind || a->size != b->size || a->is_signed != b->is_signed) return false;
        if (a->kind == TYPE_STRUCT) return a->members && a->members == b->members;
        if (a->kind != TYPE_POINTER && a->kind != TYPE_ARRAY) return true;
    }
    return true;
}

bool type_holds_only_floats(const Type *type) {
    while (type->kind == TYPE_ARRAY) type = type->target;
    if (type->kind != TYPE_STRUCT) return type->kind == TYPE_FLOAT;
    return type->wide == WIDE_VECTOR || (type->has_only_floats && !type->hides_integers);
}

const Member *type_member_at(const Type *type, uint64_t offset) {
    uint32_t low = 0, high = type->kind == TYPE_STRUCT ? type->count : 0;
    while (low < high) {
        const Member *member = &type->members[low + (high - low) / 2];
        if (offset < member->offset) {
            high = (uint32_t)(member - type->members);
        } else if (offset - member->offset >= member->type->size) {
            low = (uint32_t)(member - type->members) + 1;
        } else {
            return member;
        }
    }
    return NULL;
}

void type_put_member(Arena *arena, Type *type, Member field) {
    Member *members = arena_new(arena, Member, type->count + 1);
    uint32_t count = 0, end = field.offset + field.type->size;
    for (uint32_t i = 0; i < type->count; i++) {
        if (type->members[i].offset + type->members[i].type->size <= field.offset)
            members[count++] = type->members[i];
    }
    members[count++] = field;
    for (uint32_t i = 0; i < type->count; i++) {
        if (type->members[i].offset >= end) members[count++] = type->members[i];
    }
    type->members = members;
    type->count = count;
    type->size = MAX(type->size, end);
}

bool type_step_into(const Type **type, uint32_t *offset) {
    const Member *member = type_member_at(*type, *offset);
    if (!member && (*type)->kind != TYPE_ARRAY) return false;
    *type = member ? member->type : (*type)->target;
    *offset = member ? *offset - member->offset : *offset % (*type)->size;
    return true;
}

static const char *spell_parameters(Arena *arena, const Type *function) {
    Text list = {arena};
    for (uint32_t i = 0; i < function->count; i++) {
        const Member *parameter = &function->members[i];
        if (i) text_add(&list, ", ");
        type_declare_fully(&list, parameter->type, parameter->name ? parameter->name : "");
    }
    if (function->is_variadic) text_add(&list, function->count ? ", ..." : "...");
    return list.length ? list.data : "void";
}

/* C declarations read from the name outwards, so each layer wraps what the last one made. */
static void spell(Text *out, const Type *type, const char *name, bool with_parameters) {
    for (; !type->name && type->target; type = type->target) {
        if (type->kind == TYPE_POINTER) {
            name = arena_format(out->arena, "*%s", name);
            continue;
        }
        if (name[0] == '*') name = arena_format(out->arena, "(%s)", name);
        if (type->kind == TYPE_ARRAY) {
            name = arena_format(out->arena, "%s[%u]", name, type->count);
        } else {
            const char *parameters = with_parameters ? spell_parameters(out->arena, type) : "";
            name = arena_format(out->arena, "%s(%s)", name, parameters);
        }
    }
    text_add(out, type->name ? type->name : "void");
    if (name[0]) text_add_char(out, ' ');
    text_add(out, name);
}

void type_declare(Text *out, const Type *type, const char *name) {
    spell(out, type, name, false);
}

void type_declare_fully(Text *out, const Type *type, const char *name) {
    spell(out, type, name, true);
}
