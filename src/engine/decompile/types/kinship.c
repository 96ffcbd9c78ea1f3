/* A library's functions seldom call each other, and a table of methods hides who calls whom. Two
 * structs are taken for one if the larger has every field of the smaller, that is unlikely to be
 * chance, and no third would do as well. Neighbours in the file count for more, as they share a
 * source file, and so do functions whose names start alike. */
#include <ctype.h>

#include "engine/decompile/calls/survey.h"
#include "engine/decompile/types/solver.h"

/* Scores are in the units of a Fit's evidence. */
enum { MOST_COMMON = 24, REACH = 12, NEIGHBOUR_BONUS = 8, WORD_BONUS = 4, MOST_WORDS = 3 };
enum { SURE = 12, LEAD = 4 };

typedef struct {
    uint32_t group;
    unsigned score, rival_score;
} Choice;

static bool is_struct_parameter(Solver *solver, const Formal *formal) {
    return formal->port < RESULT_PORTS &&
           group_at(&solver->types, formal->group)->shape == SHAPE_STRUCT;
}

static const Class *class_of(Solver *solver, uint32_t group) {
    return &solver->classes.items[solver_find(solver, group)];
}

/* How many words two functions' names start with alike, as in nl_socket_get_fd and nl_socket_free.
 */
static unsigned shared_words(const Solver *solver, const Formal *a, const Formal *b) {
    const Program *program = solver->decompiler->program;
    const Symbol *first =
                     image_symbol_at(program->image, program->functions.items[a->function].address),
                 *second =
                     image_symbol_at(program->image, program->functions.items[b->function].address);
    unsigned count = 0;
    if (!first || !second || text_starts_with(first->name, "_Z")) return 0;
    for (const char *x = first->name, *y = second->name; *x && *x == *y; x++, y++)
        count += islower((unsigned char)*x) && !islower((unsigned char)x[1]) &&
                 !islower((unsigned char)y[1]);
    return MIN(count, MOST_WORDS);
}

static unsigned affinity(const Solver *solver, const Formal *a, const Formal *b) {
    if (a->port != b->port) return 0;
    uint64_t distance = MAX(a->function, b->function) - MIN(a->function, b->function);
    return (distance == 1 ? NEIGHBOUR_BONUS : 0) + WORD_BONUS * shared_words(solver, a, b);
}

/* A formal with no function stands for one of the common structs. */
static void consider(Solver *solver, const Formal *formal, const Formal *rival, Choice *choice) {
    uint32_t own = formal->group, other = solver_find(solver, rival->group);
    uint32_t count = class_of(solver, own)->fields.count;
    if (other == solver_find(solver, own) || class_of(solver, other)->fields.count < count) return;
    if (!solver_covers(solver, other, own)) return;
    Fit fit = solver_fit(solver, own, other);
    if (fit.conflicts || fit.matches < MAX(count, 1)) return;
    unsigned score = fit.evidence + (rival->function == NONE ? 0 : affinity(solver, formal, rival));
    if (other == choice->group) {
        choice->score = MAX(choice->score, score);
    } else if (score > choice->score) {
        *choice = (Choice){other, score, choice->score};
    } else {
        choice->rival_score = MAX(choice->rival_score, score);
    }
}

/* The structs that most parameters have. */
static IndexVec find_common(Solver *solver) {
    AddressVec ranks = {0};
    IndexVec common = {0};
    for (uint32_t i = FIRST_SKETCHED; i < solver->classes.count; i++) {
        const Group *group = &solver->types.groups.items[i];
        uint32_t ports = solver->classes.items[i].ports;
        if (group->parent == i && group->shape == SHAPE_STRUCT && ports)
            vec_push(solver->arena, &ranks, (uint64_t)~ports << 32 | i);
    }
    vec_sort(&ranks, vec_by_key);
    for (uint32_t i = 0; i < MIN(ranks.count, MOST_COMMON); i++)
        vec_push(solver->arena, &common, (uint32_t)ranks.items[i]);
    return common;
}

void kinship_join(Solver *solver) {
    IndexVec common = find_common(solver);
    VEC(Formal) formals = {0};
    vec_each (formal, &solver->formals) {
        if (is_struct_parameter(solver, formal)) vec_push(solver->arena, &formals, *formal);
    }
    for (uint32_t i = 0; i < formals.count; i++) {
        const Formal *own = &formals.items[i];
        Choice choice = {NONE};
        for (uint32_t k = i - MIN(i, REACH); k < MIN(i + REACH, formals.count); k++) {
            const Formal *other = &formals.items[k];
            consider(solver, own, other, &choice);
        }
        vec_each (group, &common) consider(solver, own, &(Formal){NONE, *group}, &choice);
        if (choice.score >= SURE && choice.score >= choice.rival_score + LEAD)
            solver_join(solver, choice.group, own->group);
    }
}
