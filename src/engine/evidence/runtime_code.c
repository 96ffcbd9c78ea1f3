/* A runtime is known by the signs in data/runtime-signs.tsv, and by being what runs before main. It
 * calls nothing of the author's but main, and a linker puts its functions side by side. */
#include "engine/evidence/runtime_code.h"

#include "base/map.h"
#include "base/words.h"
#include "engine/analysis/strings.h"
#include "engine/types/api.h"

extern const char runtime_signs[];

enum {
    WIDEST_GAP = 60,
    COMPANY = 3,
    COMPANY_SPAN = 100,
    LARGEST_ENTRY = 100,
    NEIGHBOURS = 30,
    LARGEST_START_UP = 120,
    START_DEPTH = 3
};

typedef struct {
    const Program *program;
    Arena arena;
    TextVec names, strings; /* How they start. */
    TextMap imports;
    bool *is_runtime;
    IndexVec fresh; /* Those whose callees are yet to be marked. */
} Search;

static void read_signs(Search *search) {
    const char *cells[2];
    for (const char *table = runtime_signs; words_next_row(&search->arena, &table, cells, 2);) {
        TextVec words = words_split(&search->arena, cells[1], '|');
        vec_each (word, &words) {
            if (text_equal(cells[0], "import")) {
                text_map_put(&search->arena, &search->imports, *word, 0);
            } else {
                vec_push(&search->arena,
                         text_equal(cells[0], "name") ? &search->names : &search->strings, *word);
            }
        }
    }
}

static bool starts_with_any(const char *text, const TextVec *starts) {
    vec_each (start, starts) {
        if (**start == *text && text_starts_with(text, *start)) return true;
    }
    return false;
}

static bool is_authors(const Program *program, uint32_t function) {
    return program->functions.items[function].flags & (FUNCTION_MAIN | FUNCTION_EXPORTED);
}

static void mark(Search *search, uint32_t function) {
    if (function == NONE || search->is_runtime[function] || is_authors(search->program, function))
        return;
    search->is_runtime[function] = true;
    vec_push(&search->arena, &search->fresh, function);
}

static bool has_sign(Search *search, uint32_t function) {
    const Program *program = search->program;
    ReferenceSpan references = program_references_from(program, function);
    vec_each (reference, &references) {
        uint32_t import = program_import_at(program, reference->to);
        const char *text = import == NONE && reference->kind == REFERENCE_ADDRESS
                               ? string_at(program->image, reference->to, &search->arena, NULL)
                               : NULL;
        if (text && starts_with_any(text, &search->strings)) return true;
        if (import != NONE &&
            text_map_get(&search->imports, program->image->imports.items[import].name) != NONE)
            return true;
    }
    return false;
}

/* The function that a reference calls; NONE for any other, and for an import. */
static uint32_t callee_of(const Program *program, const Reference *reference) {
    uint32_t callee =
        reference->kind <= REFERENCE_JUMP ? program_function_at(program, reference->to) : NONE;
    return callee != NONE && program->functions.items[callee].import == NONE ? callee : NONE;
}

static void mark_callees(Search *search) {
    while (search->fresh.count) {
        ReferenceSpan references =
            program_references_from(search->program, vec_pop(&search->fresh));
        vec_each (reference, &references) mark(search, callee_of(search->program, reference));
    }
}

/* Where main is not known, the way from the entry point leads on into the author's code. So what
 * the entry point reaches first, and with signs, is no ground for marking callees. */
static bool *find_starters(Search *search) {
    const Program *program = search->program;
    bool *is_starter = arena_new(&search->arena, bool, program->functions.count);
    IndexVec level = {0};
    uint32_t entry =
        program->image->has_entry ? program_function_at(program, program->image->entry) : NONE;
    if (entry != NONE) vec_push(&search->arena, &level, entry);
    for (unsigned depth = 0; depth < START_DEPTH; depth++) {
        IndexVec next = {0};
        vec_each (function, &level) {
            if (is_starter[*function]) continue;
            is_starter[*function] = true;
            ReferenceSpan references = program_references_from(program, *function);
            vec_each (reference, &references) {
                uint32_t callee = callee_of(program, reference);
                if (callee != NONE) vec_push(&search->arena, &next, callee);
            }
        }
        level = next;
    }
    return is_starter;
}

/* Whether a third of the functions beside a gap are the runtime's. Copies of inline functions lie
 * among the author's too, but sparsely. */
static bool is_crowded(const Search *search, uint32_t before, uint32_t after) {
    unsigned count = 0;
    for (uint32_t i = 0; i < NEIGHBOURS; i++) {
        count += i <= before && search->is_runtime[before - i];
        count += after + i < search->program->functions.count && search->is_runtime[after + i];
    }
    return 3 * count >= 2 * NEIGHBOURS;
}

static bool is_used_outside(const Program *program, const bool *is_inside, uint32_t function) {
    ReferenceIndexSpan span =
        program_references_to(program, program->functions.items[function].address, 1);
    bool is_used = false;
    for (uint32_t i = 0; i < span.count; i++) {
        uint32_t user = program->references.items[span.items[i]].function;
        if (user != NONE && is_inside[user]) return false;
        is_used |= user != NONE;
    }
    return is_used;
}

/* Functions in a short gap between those of the runtime belong to it, unless one calls out. Where
 * the runtime is only start-up code, the author's lies in its midst, and is told by its callers. */
static void fill_gaps(Search *search) {
    const Program *program = search->program;
    uint32_t count = program->functions.count;
    bool *may_be = arena_copy(&search->arena, search->is_runtime, count);
    uint32_t known = 0;
    for (uint32_t i = 0, previous = NONE; i < count; i++) {
        known += search->is_runtime[i];
        if (is_authors(program, i)) previous = NONE;
        if (!search->is_runtime[i]) continue;
        if (previous != NONE && i - previous <= WIDEST_GAP && is_crowded(search, previous, i))
            memset(may_be + previous, true, i - previous);
        previous = i;
    }
    for (uint32_t i = 0; i < count; i++) {
        if (!may_be[i] || search->is_runtime[i]) continue;
        ReferenceSpan references = program_references_from(program, i);
        bool calls_out = known <= LARGEST_START_UP && is_used_outside(program, may_be, i);
        vec_each (reference, &references) {
            uint32_t callee = callee_of(program, reference);
            calls_out |= callee != NONE && !may_be[callee];
        }
        for (uint32_t k = i; calls_out && !search->is_runtime[k]; k--) may_be[k] = false;
        for (uint32_t k = i; calls_out && !search->is_runtime[k]; k++) may_be[k] = false;
    }
    for (uint32_t i = 0; i < count; i++) {
        search->is_runtime[i] |= may_be[i];
    }
}

/* Where metadata names every function, nothing has to be guessed. */
static bool take_authorship(Search *search) {
    const Program *program = search->program;
    uint32_t known = 0;
    for (uint32_t i = 0; i < program->functions.count; i++) {
        const Function *function = &program->functions.items[i];
        const Symbol *symbol = image_symbol_at(program->image, function->address);
        known += (symbol && symbol->authorship) || function->flags & FUNCTION_BYTECODE;
        search->is_runtime[i] = symbol && symbol->authorship == BY_RUNTIME;
    }
    return known > program->functions.count / 2;
}

const bool *runtime_code_find(const Program *program, Arena *arena) {
    uint32_t count = program->functions.count;
    Search search = {program, .is_runtime = arena_new(arena, bool, count + 1)};
    if (!count) return search.is_runtime;
    if (take_authorship(&search)) return search.is_runtime;
    read_signs(&search);
    const Api *api = api_load(&search.arena, program->image);
    const bool *is_starter = find_starters(&search);
    bool has_main = false;
    vec_each (function, &program->functions) has_main |= function->flags & FUNCTION_MAIN;
    IndexVec signed_ones = {0};
    for (uint32_t i = 0; i < count; i++) {
        const Function *function = &program->functions.items[i];
        if (function->import != NONE) continue;
        if ((has_main || !is_starter[i]) && has_sign(&search, i))
            vec_push(&search.arena, &signed_ones, i);
        if (has_main && function->address == program->image->entry &&
            function->instruction_count <= LARGEST_ENTRY)
            mark(&search, i);
    }
    /* An author may use one of the signs too, but a runtime has several close together. */
    for (uint32_t i = 0; i + COMPANY <= signed_ones.count; i++) {
        const uint32_t *group = signed_ones.items + i;
        for (unsigned k = 0; k < COMPANY && group[COMPANY - 1] - group[0] <= COMPANY_SPAN; k++)
            mark(&search, group[k]);
    }
    mark_callees(&search);
    /* Templates call the author's code, so a name says nothing of callees. */
    for (uint32_t i = 0; i < count; i++) {
        const Symbol *symbol = image_symbol_at(program->image, program->functions.items[i].address);
        if (symbol && !is_authors(program, i))
            search.is_runtime[i] |= starts_with_any(symbol->name, &search.names) ||
                                    (!symbol->is_derived && api_function(api, symbol->name));
    }
    fill_gaps(&search);
    arena_free(&search.arena);
    return search.is_runtime;
}
