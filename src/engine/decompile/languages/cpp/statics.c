/* A static variable is set up once, under a guard that other threads wait on. What is left of that
 * is a test of the guard, and a store to it. */
#include "engine/decompile/languages/cpp/cpp.h"
#include "engine/decompile/simplify/simplify.h"

void cpp_take_branch(Ssa *ssa, Node *node, Node *kept) {
    uint32_t dropped = ssa->dropped.count;
    ssa_remove_edge(node, node->successors.items[node->successors.items[0] == kept]);
    node->end = NULL;
    ssa_order(ssa);
    ssa->dropped.count = dropped;
}

static bool reaches(const Value *call, const Ssa *ssa, const char *name) {
    if (call->call->api) return text_equal(call->call->api->name, name);
    uint32_t function = call->call->callee.function;
    const Symbol *symbol =
        function == NONE
            ? NULL
            : image_symbol_at(ssa->image, ssa->program->functions.items[function].address);
    return symbol && text_ends_with(symbol->name, name);
}

/* Microsoft's code compares the guard with a count of the thread's, asks for the lock, and then
 * tests for -1. */
static void fold_header(Ssa *ssa, Value *call) {
    Node *node = call->node,
         *before = node->predecessors.count == 1 ? node->predecessors.items[0] : NULL;
    const Value *test = node->end && node->end->op == IR_BRANCH ? node->end->in[0] : NULL;
    if (!before || !before->end || before->end->op != IR_BRANCH || !test ||
        (test->op != IR_EQ && test->op != IR_NE) || !ssa_is_number(test->in[1], UINT64_MAX))
        return;
    ssa->cursor = before;
    ssa->address = before->end->address;
    before->end->in[0] = ssa_with_const(ssa, before->successors.items[0] == node ? IR_EQ : IR_NE,
                                        ssa_load(ssa, call->in[1], 4), 0);
    node->end->in[0] = ssa_const(ssa, 1, test->op == IR_EQ);
    ssa_replace(ssa, call, ssa_undefined(ssa, MAX(call->size, 1)));
}

void cpp_fold_statics(Ssa *ssa) {
    uint32_t edits = ssa->edits, dropped = ssa->dropped.count;
    for (uint32_t i = 0, count = ssa->values.count; i < count; i++) {
        Value *call = ssa->values.items[i];
        if (call->op != IR_CALL || call->count != 2 || call->in[1]->op != SSA_ADDRESS) continue;
        bool is_microsoft = reaches(call, ssa, "_Init_thread_footer");
        if (reaches(call, ssa, "__cxa_guard_acquire")) {
            ssa_replace(ssa, call, ssa_const(ssa, call->size, 1));
        } else if (reaches(call, ssa, "_Init_thread_header") && !call->uses) {
            fold_header(ssa, call);
        } else if ((is_microsoft || reaches(call, ssa, "__cxa_guard_release")) && !call->uses) {
            call->op = IR_STORE;
            call->size = 0;
            call->in[0] = call->in[1];
            call->in[1] = ssa_const(ssa, is_microsoft ? 4 : 1, 1);
            ssa->edits++;
        }
    }
    if (ssa->edits == edits) return;
    ssa_sweep(ssa);
    simplify(ssa, 2);
    ssa->dropped.count = dropped;
}
