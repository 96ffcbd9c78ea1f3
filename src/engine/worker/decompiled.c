#include "engine/worker/decompiled.h"

#include <stdatomic.h>

#include "base/os_thread.h"
#include "engine/evidence/hidden/comments.h"
#include "engine/worker/il_listing.h"

enum { MOST_BYTES_KEPT = 256 << 20, BATCH = 8 };

struct Decompiled {
    const Program *program;
    Opinions opinions;
    Decompiler *decompiler;
    HiddenComments *comments;
    Arena arenas[OS_MAX_THREADS];
    const Decompilation **by_function;
    atomic_size_t bytes;
};

static void drop_code(struct Decompiled *kept) {
    for (unsigned i = 0; i < OS_MAX_THREADS; i++) arena_free(&kept->arenas[i]);
    kept->by_function = NULL;
    kept->bytes = 0;
}

Decompiler *decompiled_decompiler(Sample *sample) {
    if (!sample->decompiled) sample->decompiled = arena_new(&sample->arena, struct Decompiled, 1);
    struct Decompiled *kept = sample->decompiled;
    const Program *program = kept->program = sample_program(sample);
    if (!kept->comments)
        kept->comments = hidden_comments_new(program, sample_classifier(sample),
                                             sample_recovery(sample), &sample->arena);
    if (kept->decompiler) return kept->decompiler;
    kept->opinions =
        hidden_comments_add(kept->comments, sample_opinions(sample, &sample->annotations));
    if (program->semantics) kept->decompiler = decompiler_new(program, kept->opinions);
    return kept->decompiler;
}

static Decompilation code_of(const struct Decompiled *kept, uint32_t function, bool wants_tokens,
                             Arena *arena) {
    return kept->program->functions.items[function].flags & FUNCTION_BYTECODE
               ? il_listing(kept->program, &kept->opinions, function, arena)
               : decompile_function(kept->decompiler, function, wants_tokens, arena);
}

Decompilation decompiled_with_tokens(Request *request, uint32_t function) {
    decompiled_decompiler(request->sample);
    return code_of(request->sample->decompiled, function, true, request->arena);
}

void decompiled_forget(Sample *sample) {
    if (!sample->decompiled) return;
    drop_code(sample->decompiled);
    decompiler_free(sample->decompiled->decompiler);
    sample->decompiled->decompiler = NULL;
}

void decompiled_free(Sample *sample) {
    decompiled_forget(sample);
    if (sample->decompiled) hidden_comments_free(sample->decompiled->comments);
}

IndexVec decompiled_functions(Request *request) {
    const Program *program = sample_program(request->sample);
    IndexVec functions = {0};
    for (uint32_t i = 0; i < program->functions.count; i++) {
        if (program->functions.items[i].import == NONE) vec_push(request->arena, &functions, i);
    }
    return functions;
}

typedef struct {
    struct Decompiled *kept;
    IndexVec wanted;
    atomic_uint done;
} Work;

static const char *keep_text(Arena *arena, const char *text) {
    return text ? arena_text(arena, text, strlen(text)) : NULL;
}

static void decompile_one(void *context, uint32_t index, unsigned thread) {
    Work *work = context;
    Arena scratch = {0}, *arena = &work->kept->arenas[thread];
    uint32_t function = work->wanted.items[index];
    Decompilation fresh = code_of(work->kept, function, false, &scratch);
    Decompilation copy = {fresh.error, keep_text(arena, fresh.code),
                          keep_text(arena, fresh.signature)};
    vec_each (warning, &fresh.warnings) vec_push(arena, &copy.warnings, keep_text(arena, *warning));
    work->kept->by_function[function] = arena_copy(arena, &copy, sizeof copy);
    work->kept->bytes += fresh.code ? strlen(fresh.code) : 0;
    arena_free(&scratch);
    if (++work->done % BATCH == 0) request_progress(work->done, work->wanted.count);
}

const Decompilation **decompiled_code(Request *request, const uint32_t *functions, uint32_t count) {
    static const Decompilation on_its_way = {0};
    Sample *sample = request->sample;
    decompiled_decompiler(sample);
    Work work = {sample->decompiled};
    struct Decompiled *kept = work.kept;
    if (kept->bytes > MOST_BYTES_KEPT) drop_code(kept);
    if (!kept->by_function)
        kept->by_function =
            arena_new(&kept->arenas[0], const Decompilation *, sample->program.functions.count);
    for (uint32_t i = 0; i < count; i++) {
        if (kept->by_function[functions[i]]) continue;
        kept->by_function[functions[i]] = &on_its_way;
        vec_push(request->arena, &work.wanted, functions[i]);
    }
    os_parallel_for(MIN(sample->threads, MAX(work.wanted.count, 1)), work.wanted.count,
                    decompile_one, &work);
    const Decompilation **code = arena_new(request->arena, const Decompilation *, count);
    for (uint32_t i = 0; i < count; i++) code[i] = kept->by_function[functions[i]];
    return code;
}
