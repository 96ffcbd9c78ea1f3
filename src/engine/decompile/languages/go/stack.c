#include "engine/decompile/languages/go/stack.h"

#include "engine/ir/builder.h"

enum { MOST_WORDS = 64, LOOK_AHEAD = 24 };

/* Words of the stack, by bit. */
typedef struct {
    uint64_t written, read_first;
} Accesses;

/* `start` is the offset of the first argument from the stack pointer. */
static void note_access(const Semantics *semantics, const Scan *scan, int64_t start,
                        Accesses *accesses) {
    int64_t offset = (int32_t)scan->displacement - start, word = semantics->word_size;
    if (scan->base != semantics->stack_pointer || offset < 0 || offset / word >= MOST_WORDS - 1)
        return;
    uint64_t bits = (uint64_t)(scan->size > word ? 3 : 1) << offset / word;
    if (scan->use == USE_WRITE) accesses->written |= bits;
    if (scan->use == USE_READ) accesses->read_first |= bits & ~accesses->written;
}

static GoResults run_from(const Convention *convention, uint64_t words, unsigned first) {
    GoResults results = {first};
    while (results.count < convention->integer_results.count &&
           first + results.count < MOST_WORDS && words >> (first + results.count) & 1)
        results.count++;
    return results;
}

static unsigned words_up_to_last(uint64_t words) {
    return words ? MOST_WORDS - (unsigned)__builtin_clzll(words) : 0;
}

/* A Go function lowers its stack once, before anything else. */
static const void *find_results(Decompiler *decompiler, uint32_t function, Arena *scratch) {
    const Program *program = decompiler->program;
    const Semantics *semantics = program->semantics;
    const Convention *convention = decompiler->convention;
    int64_t frame = 0;
    Accesses accesses = {0};
    Flow flow = program_flow(program, function, scratch);
    vec_each (block, &flow.blocks) {
        Scan scan;
        for (uint64_t at = block->address;
             at - block->address < block->size && program_scan(program, at, &scan);
             at += scan.length) {
            bool moves_stack = scan.move == MOVE_ADDRESS && scan.base == scan.operand &&
                               scan.operand == semantics->stack_pointer;
            if (moves_stack || scan.stack_change) {
                frame = MAX(frame, moves_stack ? -(int64_t)(int32_t)scan.displacement
                                               : -scan.stack_change);
            } else {
                note_access(semantics, &scan,
                            frame + convention->return_address_size + convention->home_size,
                            &accesses);
            }
        }
    }
    unsigned first = words_up_to_last(accesses.read_first);
    while (first < MOST_WORDS - 1 && !(accesses.written >> first & 1)) first++;
    GoResults results = run_from(convention, accesses.written, first);
    return context_keep(decompiler, &results, sizeof results);
}

GoResults go_results_of(Decompiler *decompiler, uint32_t function) {
    return *(const GoResults *)context_fact(decompiler, FACT_GO_RESULTS, function, find_results);
}

GoResults go_results_seen(const Ssa *ssa, uint64_t block_start, uint64_t call_end) {
    Accesses before = {0}, after = {0};
    int64_t start = ssa->convention->home_size;
    Scan scan;
    uint64_t at = block_start;
    for (; at < call_end && program_scan(ssa->program, at, &scan); at += scan.length) {
        if (scan_is_call(&scan) && at + scan.length < call_end) before = (Accesses){0};
        note_access(ssa->semantics, &scan, start, &before);
    }
    for (unsigned i = 0; i < LOOK_AHEAD && program_scan(ssa->program, at, &scan) &&
                         (scan.control == CONTROL_NEXT || scan.control == CONTROL_BRANCH);
         i++, at += scan.length)
        note_access(ssa->semantics, &scan, start, &after);
    unsigned arguments =
        (unsigned)__builtin_ctzll(~before.written | (uint64_t)1 << (MOST_WORDS - 1));
    return run_from(ssa->convention, after.read_first, arguments);
}

static IrValue place_of(const Ssa *ssa, uint64_t offset, IrInstruction *ir) {
    return ir_with_const(ir, IR_ADD, ir_get(ir, ssa->semantics->stack_pointer, ssa->word_size),
                         ssa->convention->home_size + offset);
}

void go_load_results(const Ssa *ssa, GoResults results, IrInstruction *ir) {
    /* On ARM, one instruction returns and takes down the frame. */
    Scan scan;
    uint64_t below = ssa->convention->return_address_size;
    if (!below && program_scan(ssa->program, ir->address, &scan)) below = MAX(scan.stack_change, 0);
    for (uint32_t i = 0; i < results.count; i++) {
        uint64_t offset = below + (uint64_t)(results.first + i) * ssa->word_size;
        ir_put(ir, ssa->convention->integer_results.items[i],
               ir_load(ir, place_of(ssa, offset, ir), ssa->word_size));
    }
}

void go_store_results(const Ssa *ssa, GoResults results, IrInstruction *ir) {
    for (uint32_t i = 0; i < results.count; i++) {
        ir_store(ir, place_of(ssa, (uint64_t)(results.first + i) * ssa->word_size, ir),
                 ir_get(ir, ssa->convention->integer_results.items[i], ssa->word_size));
    }
}
