#include "engine/types/packing.h"

enum { DEEPEST = 8000, LARGEST_SCALAR = 8 };

static uint32_t add(TypePacker *packer, const Type *type) {
    uint32_t number = packer->types.count;
    vec_push(packer->scratch, &packer->types, type);
    map_put(packer->scratch, &packer->by_type, (uintptr_t)type, number);
    return number;
}

static void add_members(TypePacker *packer, const Type *type, uint32_t number) {
    if (type->members && map_get(&packer->by_members, (uintptr_t)type->members) == NONE)
        map_put(packer->scratch, &packer->by_members, (uintptr_t)type->members, number);
}

static void share_one(TypePacker *packer, const Type *type) {
    if (type && map_get(&packer->by_type, (uintptr_t)type) == NONE)
        add_members(packer, type, add(packer, type));
}

void type_packer_share(TypePacker *packer, const Type *type) {
    uint32_t next = packer->types.count;
    for (share_one(packer, type); next < packer->types.count; next++) {
        const Type *shared = packer->types.items[next];
        share_one(packer, shared->target);
        for (uint32_t i = 0; shared->members && i < shared->count; i++)
            share_one(packer, shared->members[i].type);
    }
}

void type_packer_share_scope(TypePacker *packer, const Scope *scope) {
    for (; scope; scope = scope->parent) {
        vec_each (definition, &scope->definitions) type_packer_share(packer, definition->type);
    }
}

TypePacker type_packer_new(Packer *packer, Arena *scratch) {
    TypePacker types = {packer, scratch};
    const Type *statics[] = {&type_void,       &type_bool,    &type_char,       &type_x87,
                             &type_int128,     &type_uint128, &type_vectors[0], &type_vectors[1],
                             &type_vectors[2], type_float(4), type_float(8)};
    for (size_t i = 0; i < COUNT_OF(statics); i++) type_packer_share(&types, statics[i]);
    for (unsigned size = 1; size <= LARGEST_SCALAR; size *= 2) {
        type_packer_share(&types, type_integer(size, false));
        type_packer_share(&types, type_integer(size, true));
    }
    return types;
}

static void pack_constants(Packer *packer, const ConstantSet **constants) {
    if (!pack_value(packer, *constants != NULL, true)) return;
    ConstantSet set = *constants ? **constants : (ConstantSet){0};
    pack_number(packer, set.are_flags, true);
    pack_each (packer, constant, &set.constants) {
        Constant copy = *constant;
        pack_number(packer, copy.value, UINT64_MAX);
        pack_text(packer, &copy.name, false);
        if (packer->is_reading) *constant = copy;
    }
    if (packer->is_reading) *constants = arena_copy(packer->arena, &set, sizeof set);
}

static void pack_properties(Packer *packer, Type *type) {
    pack_number(packer, type->kind, TYPE_FUNCTION);
    pack_number(packer, type->size, UINT32_MAX);
    pack_number(packer, type->count, UINT32_MAX);
    pack_text(packer, &type->name, true);
    bool *flags[] = {&type->is_signed,       &type->is_character,   &type->is_word,
                     &type->is_variadic,     &type->pops_arguments, &type->is_microsoft,
                     &type->has_only_floats, &type->hides_integers, &type->is_inferred,
                     &type->is_union};
    for (size_t i = 0; i < COUNT_OF(flags); i++) pack_number(packer, *flags[i], true);
    uint8_t *small[] = {&type->register_arguments, &type->alignment, &type->wide, &type->nesting};
    for (size_t i = 0; i < COUNT_OF(small); i++) pack_number(packer, *small[i], UINT8_MAX);
    pack_constants(packer, &type->constants);
    bool is_small = type->size && type->size <= LARGEST_SCALAR && !(type->size & (type->size - 1));
    pack_require(packer,
                 (!type_is_scalar(type) || is_small) && (type->name || type->kind >= TYPE_POINTER));
}

/* Where a walk through types stands. A way back to a type that is open must lead through a pointer
 * to a struct with a name, since printing and measuring stop only there. */
typedef struct {
    unsigned depth;
    bool is_pointed_at;
    uint32_t behind_pointer; /* The open types below this number lie behind such a pointer. */
} Way;

static void pack_on_way(TypePacker *packer, const Type **type, Way way);

static void pack_members(TypePacker *packer, Type *type, uint32_t number, Way way) {
    Packer *bytes = packer->packer;
    uint32_t owner = map_get(&packer->by_members, (uintptr_t)type->members);
    pack_index(bytes, owner, number);
    if (owner != NONE) {
        const Type *other = packer->types.items[owner];
        bool is_whole = map_get(&packer->open, owner) == NONE || owner < way.behind_pointer;
        pack_require(bytes, other->kind == type->kind && other->count == type->count && is_whole);
        type->members = other->members;
        return;
    }
    pack_require(bytes, type->count <= reader_left(&bytes->in));
    if (!type->count || bytes->in.failed) return;
    Member *read = bytes->is_reading ? arena_new(bytes->arena, Member, type->count) : NULL;
    if (read) type->members = read;
    add_members(packer, type, number);
    for (uint32_t i = 0; i < type->count; i++) {
        Member member = type->members[i];
        pack_text(bytes, &member.name, type->kind == TYPE_FUNCTION);
        pack_number(bytes, member.offset, UINT32_MAX);
        pack_on_way(packer, &member.type, way);
        if (read) read[i] = member;
    }
}

static void pack_new(TypePacker *packer, const Type **type, Way way) {
    Packer *bytes = packer->packer;
    /* What is written is shared with other threads, and must not be touched. */
    Type *copy = bytes->is_reading ? arena_new(bytes->arena, Type, 1)
                                   : arena_copy(packer->scratch, *type, sizeof **type);
    if (bytes->is_reading) *type = copy;
    uint32_t number = add(packer, *type);
    pack_properties(bytes, copy);
    if (way.is_pointed_at && copy->kind == TYPE_STRUCT && copy->name) way.behind_pointer = number;
    Way inner = {way.depth + 1, copy->kind == TYPE_POINTER, way.behind_pointer};
    map_put(packer->scratch, &packer->open, number, 0);
    if (copy->kind >= TYPE_POINTER && copy->kind != TYPE_STRUCT)
        pack_on_way(packer, &copy->target, inner);
    if (copy->kind >= TYPE_STRUCT) pack_members(packer, copy, number, inner);
    map_put(packer->scratch, &packer->open, number, NONE);
}

static void pack_on_way(TypePacker *packer, const Type **type, Way way) {
    Packer *bytes = packer->packer;
    uint32_t number = bytes->is_reading ? NONE : map_get(&packer->by_type, (uintptr_t)*type);
    pack_index(bytes, number, packer->types.count);
    pack_require(bytes, way.depth < DEEPEST);
    if (bytes->in.failed || way.depth >= DEEPEST) {
        if (bytes->is_reading) *type = &type_void;
    } else if (number == NONE) {
        pack_new(packer, type, way);
    } else if (bytes->is_reading) {
        *type = packer->types.items[number];
        pack_require(bytes,
                     map_get(&packer->open, number) == NONE || number < way.behind_pointer ||
                         (way.is_pointed_at && (*type)->kind == TYPE_STRUCT && (*type)->name));
    }
}

void pack_type(TypePacker *packer, const Type **type) {
    pack_on_way(packer, type, (Way){0});
}
