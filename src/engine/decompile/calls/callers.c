#include "engine/decompile/calls/callers.h"

static bool add_callers(const Program *program, Callers *callers) {
    for (uint32_t next = 0; next < callers->count; next++) {
        const Function *callee = &program->functions.items[callers->items[next]];
        if (next && callee->target == NONE) continue;
        ReferenceIndexSpan span = program_references_to(program, callee->address, 1);
        for (uint32_t i = 0; i < span.count; i++) {
            const Reference *reference = &program->references.items[span.items[i]];
            if (reference->kind > REFERENCE_JUMP || reference->function == NONE) continue;
            if (reference->function == callers->items[callers->count - 1]) continue;
            if (callers->count > MAX_CALLERS) return false;
            callers->items[callers->count++] = reference->function;
        }
    }
    return true;
}

static const void *find_callers(Decompiler *decompiler, uint32_t function, Arena *scratch) {
    (void)scratch;
    Callers callers = {{function}, 1};
    callers.are_all = add_callers(decompiler->program, &callers);
    return context_keep(decompiler, &callers, sizeof callers);
}

const Callers *callers_of(Decompiler *decompiler, uint32_t function) {
    return context_fact(decompiler, FACT_CALLERS, function, find_callers);
}

unsigned callers_ignoring_result(Decompiler *decompiler, uint32_t function) {
    const Callers *callers = callers_of(decompiler, function);
    uint64_t key = survey_key((Endpoint){function, RESULT_PORTS});
    unsigned count = 0;
    for (uint32_t i = 1; i < callers->count; i++) {
        if (decompiler->program->functions.items[callers->items[i]].target != NONE) continue;
        const Survey *survey = survey_of(decompiler, callers->items[i]);
        bool is_returned = false;
        for (uint32_t k = survey_first_link(survey, key);
             k < survey->links.count && survey->keys[k] == key; k++) {
            const Link *link = &survey->links.items[k];
            if (link->sink.port == PORT_USED || link->looks_passed) return 0;
            is_returned |= link->sink.function == NONE;
        }
        count += !is_returned;
    }
    return count;
}
