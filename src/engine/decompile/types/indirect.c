/* Calls whose callee has no sketch. All calls of one import agree on which arguments are pointers.
 * All calls through one class of pointers agree on more, and so do the functions whose addresses
 * that class is given, by code or by a table in the image. */
#include "engine/decompile/calls/survey.h"
#include "engine/decompile/types/solver.h"

enum { MAX_ELEMENTS = 256, MAX_HOLDERS = 1 << 16 };

static void hold(Solver *solver, Map *seen, uint64_t address, uint32_t group) {
    uint64_t key = map_mix(map_mix(0, address), group = solver_find(solver, group));
    if (solver->holders.count >= MAX_HOLDERS || map_get(seen, key) != NONE) return;
    map_put(solver->arena, seen, key, 0);
    vec_push(solver->arena, &solver->holders, {address, group});
}

static bool hold_content(Solver *solver, Map *seen, uint64_t place, uint32_t content) {
    const Pointer *pointer = image_pointer_at(solver->decompiler->image, place);
    if (pointer && pointer->import == NONE) hold(solver, seen, pointer->target, content);
    return pointer;
}

/* What a table holds is held by the class's fields. */
static void follow_tables(Solver *solver) {
    Map seen = {0};
    vec_each (global, &solver->globals) {
        if (global->is_content) {
            hold_content(solver, &seen, global->address, global->group);
        } else {
            hold(solver, &seen, global->address, global->group);
        }
    }
    for (uint32_t i = 0; i < solver->holders.count && solver->budget > 0; i++) {
        Global holder = solver->holders.items[i];
        vec_each (field, &solver->classes.items[solver_find(solver, holder.group)].fields) {
            solver->budget--;
            if (!group_at(&solver->types, field->content)->is_pointer || !field->size) continue;
            uint64_t place = holder.address + (uint64_t)field->offset;
            for (unsigned count = 0; hold_content(solver, &seen, place, field->content) &&
                                     field->stride && ++count < MAX_ELEMENTS;)
                place += field->stride;
        }
    }
}

static uint32_t open_formal(Solver *solver, uint64_t key) {
    uint32_t formal = map_get(&solver->open_formals, key);
    if (formal != NONE) return formal;
    Group group = {.like = NONE, .size = solver->decompiler->word_size, .exceeds_bool = true};
    map_put(solver->arena, &solver->open_formals, key,
            formal = solver_add_group(solver, group, NONE));
    return formal;
}

static void link_target(Solver *solver, uint32_t pointer, uint32_t function) {
    for (uint32_t i = vec_lower_bound(&solver->formals, function);
         i < solver->formals.count && solver->formals.items[i].function == function; i++) {
        const Formal *own = &solver->formals.items[i];
        uint32_t formal =
            map_get(&solver->open_formals, solver_open_key(THROUGH_POINTER, pointer, own->port));
        if (formal != NONE)
            vec_push(solver->arena, &solver->transfers, {own->group, formal, TRANSFER_TO_TARGET});
    }
}

void indirect_link(Solver *solver) {
    solver->first_open = solver->types.groups.count;
    vec_each (call, &solver->open_calls) {
        bool is_import = call->through == THROUGH_IMPORT;
        if (!is_import) call->function = solver_find(solver, call->function);
        uint32_t formal =
            open_formal(solver, solver_open_key(call->through, call->function, call->port));
        vec_push(solver->arena, &solver->transfers,
                 {call->group, formal,
                  is_import || call->port >= RESULT_PORTS ? TRANSFER_LOOSE : TRANSFER_PLAIN});
    }
    follow_tables(solver);
    vec_each (holder, &solver->holders) {
        uint32_t function = program_function_at(solver->decompiler->program, holder->address);
        if (function != NONE) link_target(solver, solver_find(solver, holder->group), function);
    }
}
