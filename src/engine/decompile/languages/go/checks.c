#include "engine/decompile/languages/go/checks.h"

/* The name of the first function that a block calls, or "". */
static const char *first_callee(const Program *program, uint32_t function, const Block *block) {
    ReferenceSpan span = program_references_from(program, function);
    for (uint32_t i = vec_lower_bound(&span, block->address);
         i < span.count && span.items[i].from - block->address < block->size; i++) {
        if (span.items[i].kind != REFERENCE_CALL) continue;
        const Symbol *callee = image_symbol_at(program->image, span.items[i].to);
        return callee ? callee->name : "";
    }
    return "";
}

static bool is_housekeeping(const Ssa *ssa, const Flow *flow, Edge edge) {
    static const char *const routines[] = {"runtime.morestack", "runtime.gcWriteBarrier",
                                           "runtime.wbMove", "runtime.wbZero"};
    if (edge.block == NONE) return false;
    const char *callee = first_callee(ssa->program, ssa->function, &flow->blocks.items[edge.block]);
    for (size_t i = 0; i < COUNT_OF(routines); i++) {
        if (text_starts_with(callee, routines[i])) return true;
    }
    return false;
}

void go_drop_checks(Ssa *ssa, Flow *flow) {
    vec_each (block, &flow->blocks) {
        if (block->end != BLOCK_BRANCHES || block->edge_count != 2) continue;
        const Edge *edges = &flow->edges.items[block->first_edge];
        bool drops_taken = is_housekeeping(ssa, flow, edges[0]);
        if (drops_taken == is_housekeeping(ssa, flow, edges[1])) continue;
        block->end = BLOCK_GOES_ON;
        block->first_edge += drops_taken;
        block->edge_count = 1;
    }
}

static uint64_t slots_read(const Decompiler *decompiler, const IrInstruction *ir) {
    uint64_t slots = 0;
    for (const IrNode *node = ir->nodes; node < ir->nodes + ir->count; node++) {
        for (unsigned slot = 0; node->op == IR_GET && slot < SLOT_STACK; slot++) {
            if (call_argument_register(decompiler->convention, slot) == node->immediate)
                slots |= call_slot_bit(slot);
        }
    }
    return slots;
}

/* Before it asks for more stack, a function saves exactly those registers that hold arguments. */
static const void *find_arguments(Decompiler *decompiler, uint32_t function, Arena *scratch) {
    const Program *program = decompiler->program;
    const Symbol *symbol =
        image_symbol_at(program->image, program->functions.items[function].address);
    /* This one saves every register, to look for the index that was wrong. */
    GoArguments found = {symbol && text_equal(symbol->name, "runtime.panicBounds")};
    Flow flow = program_flow(program, function, scratch);
    vec_each (block, &flow.blocks) {
        const char *callee = first_callee(program, function, block);
        if (!text_starts_with(callee, "runtime.morestack")) continue;
        bool is_closure = !strstr(callee, "_noctxt");
        found = (GoArguments){
            true, is_closure ? call_slot_bit(decompiler->convention->standard_integers) : 0};
        IrInstruction ir;
        for (uint64_t at = block->address;
             at - block->address < block->size && program_lift(program, at, &ir) && ir.count &&
             ir.nodes[ir.count - 1].op != IR_CALL;
             at += ir.length)
            found.slots |= slots_read(decompiler, &ir);
    }
    return context_keep(decompiler, &found, sizeof found);
}

GoArguments go_arguments(Decompiler *decompiler, uint32_t function) {
    if (!decompiler->image->has_go_registers) return (GoArguments){0};
    return *(const GoArguments *)context_fact(decompiler, FACT_GO_ARGUMENTS, function,
                                              find_arguments);
}
