/* Turns the evidence into types. What a pointer points at is read off the accesses through it. */
#include "engine/decompile/types/groups.h"

enum { MAX_DEPTH = 8, MAX_STRUCT = LARGEST_INFERRED, MAX_LIKES = 3, FAMILY_INTERNET = 2 };

typedef struct {
    const Access *items;
    uint32_t count;
} Accesses;

static const Type *type_of_group(Types *types, Group *group, unsigned depth);

static Accesses accesses_of(const Types *types, const Group *group) {
    return (Accesses){group->access_count ? types->accesses.items + group->first_access : NULL,
                      group->access_count};
}

static const Type *content_type(Types *types, const Access *access, unsigned depth) {
    return type_of_group(types, group_at(types, access->content), depth + 1);
}

static bool is_float(const Group *group) {
    return group->float_votes > 0 && group->size >= 4 && !group->is_pointer;
}

static bool are_alike(Types *types, Accesses accesses) {
    const Group *first = group_at(types, accesses.items[0].content);
    vec_each (access, &accesses) {
        if (access->size != first->size || access->offset % access->size) return false;
        if (group_at(types, access->content)->is_pointer != first->is_pointer) return false;
    }
    return true;
}

/* The size of the elements, if the accesses go to the fields of an array of structs; else 0. */
static uint32_t record_size(const Group *group, Accesses accesses, bool are_uniform) {
    uint32_t size = are_uniform ? 0 : group->step;
    vec_each (access, &accesses) {
        if (access->stride && (!size || access->stride < size)) size = access->stride;
    }
    vec_each (access, &accesses) {
        if (access->offset < 0 || access->offset + access->size > size || access->size == size)
            return 0;
    }
    return are_uniform && accesses.items[0].offset == vec_last(&accesses).offset &&
                   !accesses.items[0].offset
               ? 0
               : size;
}

static void fill_struct(Types *types, Type *type, Accesses accesses, unsigned depth) {
    Arena *arena = types->arena;
    Member *members = arena_new(arena, Member, accesses.count);
    uint32_t size = type->size;
    type->members = members;
    int64_t end = 0;
    vec_each (access, &accesses) {
        if (access->offset < end || access->offset > MAX_STRUCT) continue;
        const Type *field = content_type(types, access, depth);
        if (access->stride == access->size) {
            const Access *next = access;
            while (next <= &vec_last(&accesses) && next->size == access->size &&
                   (next->stride || next->offset == access->offset))
                next++;
            int64_t limit = next <= &vec_last(&accesses) ? MIN(next->offset, MAX_STRUCT) : size;
            field =
                type_array(arena, field, (uint32_t)MAX((limit - access->offset) / access->size, 1));
        }
        members[type->count++] = (Member){arena_format(arena, "field_%x", (unsigned)access->offset),
                                          field, (uint32_t)access->offset};
        end = access->offset + field->size;
    }
    type->size = MAX(size, (uint32_t)end);
}

typedef struct {
    Shape shape;
    uint32_t size;        /* Of a struct, or 0. */
    const Access *sample; /* Of anything else, the access that has its type. */
} Layout;

/* `room` is that of an object, else 0. */
static Layout layout_of(Types *types, const Group *group, uint32_t room) {
    Accesses accesses = accesses_of(types, group);
    const Access *smallest = accesses.items;
    uint32_t byte_places = 0;
    bool are_uniform = are_alike(types, accesses), starts_indexed = false, is_indexed = false;
    if (types->ssa) ssa_spend(types->ssa, accesses.count);
    vec_each (access, &accesses) {
        if (access->size < smallest->size) smallest = access;
        byte_places +=
            access->size == 1 && access > accesses.items && access->offset == access[-1].offset + 1;
        is_indexed |= access->stride != 0;
        starts_indexed |= access->stride && access->offset <= accesses.items[0].offset;
    }
    uint32_t record = record_size(group, accesses, are_uniform);
    if (record) return (Layout){SHAPE_STRUCT, record};
    bool has_one_place = accesses.items[0].offset == 0 && vec_last(&accesses).offset == 0;
    bool is_array =
        group->step || (byte_places > 8 && 2 * byte_places > vec_last(&accesses).offset) ||
        starts_indexed || vec_last(&accesses).offset < 0 ||
        (are_uniform && (is_indexed || smallest->size == 1 || (room && accesses.count > 8)));
    if (is_array) return (Layout){SHAPE_ARRAY, .sample = smallest};
    return has_one_place ? (Layout){SHAPE_OPEN, .sample = &vec_last(&accesses)}
                         : (Layout){SHAPE_STRUCT, room};
}

/* A function that sees only a few bytes or one array of a struct must not keep it from the rest. */
Shape shapes_of(Types *types, const Group *group) {
    enum { FEW_BYTES = 8 };
    if (!group->access_count) return SHAPE_OPEN;
    Shape shape = layout_of(types, group, 0).shape;
    const Access *first = accesses_of(types, group).items;
    if (shape != SHAPE_ARRAY || group->step || first->offset < 0) return shape;
    if (first->offset >= FEW_BYTES && !first->stride) return SHAPE_STRUCT;
    return first->stride && !first->offset ? SHAPE_ARRAY : SHAPE_OPEN;
}

/* One element of what the group points at. `pointer` gets a struct before its fields have types,
 * so that a list can point at itself. */
static const Type *element_type(Types *types, const Group *group, Type *pointer, uint32_t room,
                                unsigned depth) {
    Layout layout = layout_of(types, group, room);
    if (layout.sample) return content_type(types, layout.sample, depth);
    /* The solver's structs all have names by now. */
    if (!types->ssa) return &type_void;
    Type *type = arena_copy(types->arena, &(Type){TYPE_STRUCT, layout.size}, sizeof *type);
    if (pointer) pointer->target = type;
    fill_struct(types, type, accesses_of(types, group), depth);
    return type;
}

void shapes_name_struct(Types *types, Group *group, const char *name) {
    uint32_t size = record_size(group, accesses_of(types, group), false);
    Type type = {TYPE_STRUCT, size ? size : group->extent, .name = name, .is_inferred = true};
    group->type =
        type_pointer(types->arena, arena_copy(types->arena, &type, sizeof type), group->size);
}

void shapes_fill_struct(Types *types, Group *group) {
    fill_struct(types, (Type *)group->type->target, accesses_of(types, group), 0);
}

/* Whether a struct that others have inferred explains most of a group's accesses. */
static bool suits(Types *types, const Group *group, const Type *type) {
    Accesses accesses = accesses_of(types, group);
    uint32_t explained = 0;
    vec_each (access, &accesses) {
        const Member *member = type_member_at(type, (uint64_t)access->offset);
        explained += member && (member->offset == access->offset || !type_is_scalar(member->type));
    }
    return !type->is_inferred || 2 * explained >= accesses.count;
}

static const Type *pointer_type(Types *types, Group *group, unsigned depth) {
    const Type *vague = group->declared && group->declared->kind == TYPE_POINTER
                            ? group->declared
                            : types->decompiler->void_pointer;
    bool is_telling = group->access_count
                          ? vague->target->kind != TYPE_VOID && suits(types, group, vague->target)
                          : !type_is_vague(vague);
    if (is_telling || depth > MAX_DEPTH) return vague;
    if (!group->access_count) {
        const Group *like = group;
        for (unsigned hops = 0; hops < MAX_LIKES && like->like != NONE; hops++) {
            Group *next = group_at(types, like->like);
            if (next->access_count || !type_is_vague(next->declared)) {
                const Type *type = type_of_group(types, next, depth + 1);
                return type->kind == TYPE_POINTER && type_is_scalar(type->target) ? type : vague;
            }
            like = next;
        }
        return vague;
    }
    Type *pointer = arena_new(types->arena, Type, 1);
    *pointer = (Type){TYPE_POINTER, group->size};
    group->type = pointer;
    pointer->target = element_type(types, group, pointer, 0, depth);
    return pointer;
}

static const Type *type_of_group(Types *types, Group *group, unsigned depth) {
    /* Only a struct can break a cycle of pointers. */
    if (group->type && group->type->kind == TYPE_POINTER && !group->type->target)
        return types->decompiler->void_pointer;
    if (group->type) return group->type;
    if (group->is_pointer && group->size == types->decompiler->word_size)
        return group->type = pointer_type(types, group, depth);
    if (is_float(group)) return type_float(group->size);
    if (group->declared && (group->declared->kind != TYPE_BOOL || !group->exceeds_bool))
        return group->declared;
    if (group->size == 1 && !group->exceeds_bool) return &type_bool;
    if (group->size == 1 && (group->sign > 0 || (group->is_text && !group->sign)))
        return &type_char;
    return type_integer(group->size, group->sign > 0 || (!group->sign && group->size >= 4));
}

const Type *shapes_type(Types *types, Group *group) {
    return type_of_group(types, group, 0);
}

const Type *types_of(Types *types, const Value *value) {
    return type_of_group(types, group_of(types, value), 0);
}

const Type *types_hint(Types *types, Value *value, unsigned size) {
    const Group *group = group_of(types, value);
    if (types_is_place(value) || value->op == SSA_IMPORT)
        return size == value->size ? types->decompiler->void_pointer : NULL;
    if (size != value->size || ssa_is_const(value)) return NULL;
    bool is_known = group->is_pointer || group->declared || is_float(group) || group->sign ||
                    (size == 1 && !group->exceeds_bool);
    const Type *type = is_known ? types_of(types, value) : NULL;
    /* A register that a caller fills may hold more than 0 or 1. */
    return type == &type_bool && value->op == SSA_PARAMETER ? NULL : type;
}

const char *types_name_hint(Types *types, const Value *value) {
    return group_of(types, value)->name;
}

/* A struct sockaddr only stands in for that of its family. macOS has a length before that. */
static const Type *by_family(const Types *types, const Object *object, const Type *type) {
    if (!type->name || !text_equal(type->name, "struct sockaddr")) return type;
    bool has_length = types->ssa->image->format == FORMAT_MACHO;
    const Definition *internet =
        object->first_bytes >> (has_length ? 8 : 0) == FAMILY_INTERNET
            ? scope_find_tag(api_scope(types->decompiler->api), "sockaddr_in")
            : NULL;
    return internet ? internet->type : type;
}

static const Type *object_type(Types *types, const Object *object) {
    Group *group = group_at(types, object->group);
    const Type *pointer =
        group->declared && group->declared->kind == TYPE_POINTER ? group->declared : NULL;
    if (!group->access_count && type_is_vague(pointer)) pointer = type_of_group(types, group, 0);
    const Type *element =
        pointer && pointer->target->size ? by_family(types, object, pointer->target) : NULL;
    if (element && element->is_inferred &&
        ((object->room && element->size > object->room) || !suits(types, group, element)))
        element = NULL;
    /* A callee that only knows the first field takes a struct for a pointer to that. */
    Accesses accesses = accesses_of(types, group);
    if (element && type_is_scalar(element) && element->size > 1 && !element->is_character &&
        accesses.count > 1 && vec_last(&accesses).offset && !are_alike(types, accesses))
        element = NULL;
    if (element && element->size == 1 && !element->is_character && accesses.count &&
        accesses.items[0].size > 1 && !vec_last(&accesses).offset)
        element = NULL;
    if (!element && group->access_count)
        element = element_type(types, group, NULL, object->room, 0);
    bool is_array = !element || element->is_character || group->like != NONE;
    vec_each (access, &accesses)
        is_array |= access->stride >= element->size || access->offset >= element->size;
    if (!element) element = &type_char;
    /* The room after a scalar is usually padding. */
    is_array |= object->room >= element->size + 32 && element->kind != TYPE_STRUCT;
    if (object->room && object->room < 2 * element->size) is_array = false;
    bool is_one_place = accesses.count && !accesses.items[0].stride && !accesses.items[0].offset &&
                        !vec_last(&accesses).offset;
    if (is_one_place && (!object->room || (element->size >= 4 && group->like == NONE)))
        is_array = false;
    /* A callee that reads one byte says little about an object with room for many. */
    is_array |= type_is_scalar(element) && object->room >= 2 * element->size &&
                (object->used > element->size ||
                 (element->size == 1 && !accesses.count && object->room >= 16));
    return is_array ? type_array(types->arena, element, object->room / element->size) : element;
}

Object *types_object(Types *types, const Value *place) {
    Object *object = objects_holding(types, place->op, (int64_t)place->immediate);
    if (!object->type) {
        object->type = object_type(types, object);
        object->name = group_at(types, object->group)->name;
    }
    return object;
}
