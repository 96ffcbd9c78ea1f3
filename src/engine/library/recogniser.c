#include "engine/library/recogniser.h"

enum { WORTH_THREADS = 64 };

typedef struct {
    Recogniser *recogniser;
    const uint32_t *functions;
} Work;

static void imprint_one(void *context, uint32_t index, unsigned thread) {
    const Work *work = context;
    Recogniser *recogniser = work->recogniser;
    Arena *arena = &recogniser->thread_arenas[thread];
    Imprint imprint = imprint_make(&recogniser->press, work->functions[index], arena);
    recogniser->imprints[work->functions[index]] = arena_copy(arena, &imprint, sizeof imprint);
}

void recogniser_imprint(Recogniser *recogniser, const IndexVec *functions) {
    static const Imprint awaited;
    uint32_t first = recogniser->imprinted.count;
    vec_each (function, functions) {
        if (recogniser->imprints[*function]) continue;
        recogniser->imprints[*function] = &awaited;
        vec_push(&recogniser->scratch, &recogniser->imprinted, *function);
    }
    uint32_t count = recogniser->imprinted.count - first;
    if (count)
        os_parallel_for(count < WORTH_THREADS ? 1 : recogniser->threads, count, imprint_one,
                        &(Work){recogniser, recogniser->imprinted.items + first});
}

uint8_t recogniser_library(Recogniser *recogniser, const char *name) {
    Recognition *found = &recogniser->found;
    uint32_t index = 0;
    while (index < MIN(found->libraries.count, UINT8_MAX) &&
           !text_equal(found->libraries.items[index].name, name))
        index++;
    if (index == found->libraries.count)
        vec_push(recogniser->arena, &found->libraries,
                 {arena_format(recogniser->arena, "%s", name), ""});
    return (uint8_t)index;
}

const char *recogniser_own_name(const Program *program, uint32_t function) {
    const Symbol *symbol =
        image_symbol_at(program->image, program->functions.items[function].address);
    return symbol && symbol->name[0] != '.' && !symbol_is_placeholder(symbol) ? symbol->name : NULL;
}

ReferenceIndexSpan recogniser_uses(const Recogniser *recogniser, uint32_t function) {
    uint32_t stub = map_get(&recogniser->stub_by_resolver, function);
    /* A pointer to Thumb code is odd. */
    const Function *used = &recogniser->program->functions.items[stub != NONE ? stub : function];
    return program_references_to(recogniser->program, used->address,
                                 used->flags & FUNCTION_ALTERNATE ? 2 : 1);
}
