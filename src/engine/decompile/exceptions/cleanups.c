/* Code that only runs while an exception passes through comes to one line, with what it calls. */
#include <inttypes.h>

#include "base/escape.h"
#include "engine/decompile/exceptions/follow.h"
#include "engine/runtime/cpp/names.h"

enum { MOST_NAMED = 6, LONGEST_NAME = 48 };

/* A handler that the tables name for some purpose other than to catch. */
static bool starts_cleanup(const Ssa *ssa, const Map *catches, uint64_t address) {
    const Image *image = ssa->image;
    for (uint32_t i = vec_lower_bound(&image->hints, address);
         i < image->hints.count && image->hints.items[i].address == address; i++) {
        if (image->hints.items[i].kind == HINT_HANDLER) return map_get(catches, address) == NONE;
    }
    return false;
}

static const char *callee_name(const Ssa *ssa, Callee callee) {
    if (callee.function != NONE)
        return context_function_name(ssa->decompiler, callee.function, ssa->arena);
    if (callee.import == NONE) return "a pointer";
    const Import *import = &ssa->image->imports.items[callee.import];
    const char *name =
        import->slot ? program_name_at(ssa->program, import->slot, ssa->arena) : NULL;
    return name ? name : import->name;
}

typedef struct {
    Text text;
    TextMap seen;
    unsigned count;
} Names;

static bool uses_frame(const Code *code, uint32_t b) {
    const Step *first = &code->steps.items[code->first_step[b]],
               *last = &code->steps.items[code->first_step[b + 1] - 1];
    for (uint32_t i = first->first; i < last->first; i++) {
        if (code->nodes.items[i].op == IR_GET && code->nodes.items[i].immediate == EBP) return true;
    }
    return false;
}

static void add_callees(Ssa *ssa, const Code *code, uint32_t b, Names *names) {
    for (uint32_t s = code->first_step[b]; s < code->first_step[b + 1]; s++) {
        const Step *step = &code->steps.items[s];
        IrOp op = code_last_op(code, step);
        if (op != IR_CALL && !(op == IR_JUMP && code->flow.blocks.items[b].end == BLOCK_TAIL_CALL))
            continue;
        /* The stub that 32-bit code registers only passes on the table. */
        if (op == IR_JUMP && ssa->exceptions->regions.is_by_state && !uses_frame(code, b)) continue;
        const char *name = cpp_familiar_name(callee_name(ssa, step->callee), ssa->arena),
                   *destructor = strstr(name, "::~");
        if (text_starts_with(name, "__cxa_") || strstr(name, "_Unwind_Resume") ||
            strstr(name, "terminate") || strstr(name, "CxxFrameHandler") ||
            strstr(name, "security_check_cookie"))
            continue;
        if (destructor) name = destructor + 2;
        if (text_map_get(&names->seen, name) != NONE) continue;
        text_map_put(ssa->arena, &names->seen, name, 0);
        if (names->count++ >= MOST_NAMED) continue;
        if (names->text.length) text_add(&names->text, ", ");
        text_add_visible(&names->text, name, MIN(strlen(name), LONGEST_NAME));
        if (strlen(name) > LONGEST_NAME) text_add(&names->text, "...");
    }
}

void exceptions_fold_cleanups(Ssa *ssa, Code *code, const bool *is_reached) {
    Flow *flow = &code->flow;
    Map catches = {0};
    vec_each (clause, &ssa->exceptions->regions.clauses) {
        if (clause->kind >= CLAUSE_CATCH) map_put(ssa->arena, &catches, clause->code, 0);
    }
    IndexVec work = {0};
    for (uint32_t b = flow->blocks.count; b--;) {
        if (!is_reached[b] && starts_cleanup(ssa, &catches, flow->blocks.items[b].address))
            vec_push(ssa->arena, &work, b);
    }
    Names names = {{ssa->arena}};
    uint64_t first = UINT64_MAX;
    while (work.count) {
        uint32_t b = vec_pop(&work);
        Block *block = b == NONE ? NULL : &flow->blocks.items[b];
        if (!block || is_reached[b] || block->is_folded) continue;
        block->is_folded = true;
        unsigned before = names.count;
        add_callees(ssa, code, b, &names);
        if (names.count > before) first = MIN(first, block->address);
        for (uint32_t i = 0; i < block->edge_count; i++)
            vec_push(ssa->arena, &work, flow->edges.items[block->first_edge + i].block);
    }
    if (names.count > MOST_NAMED)
        text_format(&names.text, " and %u more", names.count - MOST_NAMED);
    if (names.count)
        vec_push(ssa->arena, &ssa->notes,
                 arena_format(ssa->arena,
                              "On an exception, the clean-up at 0x%" PRIx64 " calls %s.", first,
                              names.text.data));
}
