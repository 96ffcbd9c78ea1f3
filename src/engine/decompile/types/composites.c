#include "engine/decompile/types/composites.h"

#include "engine/decompile/calls/survey.h"

enum { MOST_PARAMETERS = 16, DEEPEST_NESTING = 3 };

/* Only a struct's name may lead back to a type, so another pointer is spelled one level deep. */
static const Type *port_type(Solver *solver, uint32_t formal, const bool *is_wide) {
    Types *types = &solver->types;
    const Group *group = group_at(types, formal);
    if (!group->is_pointer)
        return group->is_counted || group->size == 4
                   ? type_integer(is_wide[formal] ? group->size : 4, true)
                   : types->decompiler->void_pointer;
    const Type *type = group->type ? group->type : group->declared;
    return type && type->kind == TYPE_POINTER && type->target->name
               ? type
               : types->decompiler->void_pointer;
}

static uint32_t formal_at(const Solver *solver, uint32_t pointer, unsigned port) {
    return map_get(&solver->open_formals, solver_open_key(THROUGH_POINTER, pointer, port));
}

/* Where floats are passed, their order among the others is not known, so none is listed. */
static const Type *function_type(Solver *solver, uint32_t pointer, const bool *is_wide) {
    Arena *arena = solver->types.arena;
    uint32_t result = formal_at(solver, pointer, RESULT_PORTS);
    Member parameters[MOST_PARAMETERS];
    Type type = {TYPE_FUNCTION,
                 .target = formal_at(solver, pointer, RESULT_PORTS + RESULT_FLOATS) != NONE
                               ? type_float(8)
                           : result == NONE ? &type_void
                                            : port_type(solver, result, is_wide)};
    for (unsigned slot = 0; slot < SLOT_COUNT; slot++) {
        uint32_t formal = formal_at(solver, pointer, slot);
        if (formal == NONE) continue;
        if (call_is_float_slot(slot) || type.count == MOST_PARAMETERS) {
            type.count = 0;
            break;
        }
        parameters[type.count++] = (Member){NULL, port_type(solver, formal, is_wide)};
    }
    if (type.count) type.members = arena_copy(arena, parameters, type.count * sizeof(Member));
    return arena_copy(arena, &type, sizeof type);
}

void composites_type_functions(Solver *solver) {
    Types *types = &solver->types;
    bool *is_wide = arena_new(solver->arena, bool, types->groups.count);
    vec_each (transfer, &solver->transfers)
        is_wide[transfer->formal] |= transfer->actual != SOME_NUMBER;
    vec_each (call, &solver->open_calls) {
        if (call->through != THROUGH_POINTER) continue;
        Group *group = group_at(types, call->function);
        if (group->type || !group->is_pointer || group->shape || !type_is_vague(group->declared) ||
            solver->classes.items[group->parent].fields.count)
            continue;
        group->type =
            type_pointer(types->arena, function_type(solver, call->function, is_wide), group->size);
    }
}

typedef enum { AS_POINTER, AS_DOUBLE, AS_FLOAT, AS_INT64, AS_INT, READING_COUNT } Reading;

/* As a bit; 0 if the uses do not tell. */
static unsigned reading_of(const Group *group) {
    if (group->size < 4) return 0;
    if (group->is_pointer) return 1 << AS_POINTER;
    if (group->float_votes > 0) return 1 << (group->size == 8 ? AS_DOUBLE : AS_FLOAT);
    return group->is_number ? 1 << (group->size == 8 ? AS_INT64 : AS_INT) : 0;
}

static const Type *union_of(Solver *solver, unsigned readings) {
    static const char *const names[] = {"pointer", "f64", "f32", "i64", "i32"};
    const Type **known = &solver->unions[readings];
    if (*known) return *known;
    const Type *types[] = {solver->decompiler->void_pointer, type_float(8), type_float(4),
                           type_integer(8, true), type_integer(4, true)};
    Arena *arena = solver->types.arena;
    Member *members = arena_new(arena, Member, READING_COUNT);
    Type type = {TYPE_STRUCT, .members = members, .is_inferred = true, .is_union = true};
    const char *name = "union ";
    for (unsigned i = 0; i < READING_COUNT; i++) {
        if (!(readings >> i & 1)) continue;
        name = arena_format(arena, "%s%s%s", name, type.count ? "_or_" : "", names[i]);
        members[type.count++] = (Member){arena_format(arena, "%s", names[i]), types[i]};
        type.size = MAX(type.size, types[i]->size);
    }
    type.name = name;
    return *known = arena_copy(arena, &type, sizeof type);
}

static bool is_union(const Solver *solver, unsigned readings) {
    unsigned floats = 1 << AS_DOUBLE | 1 << AS_FLOAT;
    return (readings & floats && readings & ~floats) ||
           (readings & 1 << AS_POINTER && readings & 1 << AS_INT &&
            solver->decompiler->word_size == 8);
}

void composites_add_unions(Solver *solver, uint32_t group) {
    const AccessVec *fields = &solver->classes.items[group].fields;
    const Type *type = solver->types.groups.items[group].type->target;
    const Access *field = fields->items, *end = field + fields->count;
    for (uint32_t i = 0; i < type->count; i++) {
        Member *member = (Member *)&type->members[i];
        unsigned readings = 0;
        for (; field < end && field->offset <= member->offset; field++) {
            if (field->offset < member->offset || !field->size) continue;
            uint32_t content = solver_find(solver, field->content);
            readings |= reading_of(group_at(&solver->types, content));
            uint32_t rival = solver->classes.items[content].rival;
            if (rival) readings |= reading_of(group_at(&solver->types, rival));
        }
        if (!type_is_scalar(member->type) || !is_union(solver, readings)) continue;
        const Type *choices = union_of(solver, readings);
        if (member->offset + choices->size <= (i + 1 < type->count ? member[1].offset : type->size))
            member->type = choices;
    }
}

/* Whether each member of the outer one that the inner would cover is a member of that too. */
static bool fits_inside(const Type *outer, const Type *inner, uint32_t offset) {
    for (uint32_t i = 0; i < outer->count; i++) {
        const Member *member = &outer->members[i];
        if (member->offset + member->type->size <= offset || member->offset >= offset + inner->size)
            continue;
        const Member *same =
            member->offset < offset ? NULL : type_member_at(inner, member->offset - offset);
        if (!same || same->offset != member->offset - offset ||
            same->type->size != member->type->size || same->type->kind != member->type->kind)
            return false;
    }
    return true;
}

static void nest_parts(Solver *solver, uint32_t group, bool *is_held, NestingJudge *allows,
                       const void *context) {
    const AccessVec *fields = &solver->classes.items[group].fields;
    Type *outer = (Type *)solver->types.groups.items[group].type->target;
    uint32_t limit = solver->types.groups.items[group].extent;
    /* From the last, so that no part runs into the next. */
    if (!limit) limit = LARGEST_INFERRED;
    for (uint32_t i = fields->count; i--;) {
        const Access *part = &fields->items[i];
        if (part->size || part->offset <= 0 || part->offset >= limit) continue;
        const Group *content = group_at(&solver->types, part->content);
        const Type *inner =
            content->type && type_points_at_inferred(content->type) ? content->type->target : NULL;
        uint32_t offset = (uint32_t)part->offset, room = limit - offset;
        if (!inner || inner == outer || inner->count < 2 || inner->size > room ||
            inner->nesting >= DEEPEST_NESTING || !fits_inside(outer, inner, offset) ||
            !allows(context, group, offset, inner->size))
            continue;
        Arena *arena = solver->types.arena;
        type_put_member(arena, outer,
                        (Member){arena_format(arena, "field_%x", offset), inner, offset});
        outer->nesting = MAX(outer->nesting, inner->nesting + 1);
        is_held[content->parent] = true;
        limit = offset;
    }
}

/* A struct that another holds changes no more, so none comes to hold itself. The small go first. */
void composites_nest(Solver *solver, const IndexVec *groups, NestingJudge *allows,
                     const void *context) {
    bool *is_held = arena_new(solver->arena, bool, solver->classes.count);
    AddressVec order = {0};
    vec_each (group, groups) {
        uint64_t size = solver->types.groups.items[*group].type->target->size;
        vec_push(solver->arena, &order, size << 32 | *group);
    }
    vec_sort(&order, vec_by_key);
    vec_each (key, &order) {
        uint32_t group = (uint32_t)*key;
        if (!is_held[group]) nest_parts(solver, group, is_held, allows, context);
    }
}
