/* std::endl has the stream's locale widen a '\n', puts that, and flushes. libstdc++ inlines all of
 * it. What is left here is put('\n') and flush(), which print.c writes as std::endl. */
#include "engine/decompile/languages/cpp/idioms.h"

enum { MOST_WAYS = 4 };

static Value *unresized(Value *value) {
    while (value->op >= IR_ZEXT && value->op <= IR_EXTRACT && !value->immediate)
        value = value->in[0];
    return value;
}

/* The load of a '\n' from the table that a ctype<char> keeps of widened letters; or NULL. */
static Value *cached_newline(const Folder *folder, const Value *phi) {
    /* After the facet's own words come a flag, and then the table. */
    int64_t offset = 7 * folder->word + 1 + '\n';
    for (uint32_t i = 0; phi->op == SSA_PHI && i < MIN(phi->count, MOST_WAYS); i++) {
        Value *letter = unresized(phi->in[i]);
        if (letter->op == IR_LOAD && letter->size == 1 &&
            ssa_location(letter->in[0]).offset == offset)
            return letter;
    }
    return NULL;
}

static bool starts_with_call(const Ssa *ssa, const Node *node, const char *name) {
    vec_each (value, &node->values) {
        if (ssa_has_effect(*value))
            return (*value)->op == IR_CALL && text_equal(cpp_callee_name(ssa, *value), name);
    }
    return false;
}

/* The one node before this, if its branch leads to a call of that function otherwise; or NULL. */
static Node *branch_around(const Ssa *ssa, const Node *node, const char *name) {
    Node *before = node->predecessors.count == 1 ? node->predecessors.items[0] : NULL;
    return before && before->end && before->end->op == IR_BRANCH &&
                   starts_with_call(
                       ssa, before->successors.items[before->successors.items[0] == node], name)
               ? before
               : NULL;
}

void idiom_fold_newline(Folder *folder, Value *call) {
    Ssa *ssa = folder->ssa;
    if (call->count != 3 || call->node->index == NONE) return;
    Value *letter = cached_newline(folder, unresized(call->in[2]));
    if (!letter || letter->node->index == NONE ||
        !text_equal(cpp_callee_name(ssa, call), "std::ostream::put"))
        return;
    Node *cache = branch_around(ssa, letter->node, "std::ctype<char>::_M_widen_init");
    if (!cache) return;
    Node *check = branch_around(ssa, cache, "std::__throw_bad_cast");
    call->in[2] = ssa_const(ssa, call->in[2]->size, '\n');
    cpp_take_branch(ssa, cache, letter->node);
    if (check) cpp_take_branch(ssa, check, cache);
    folder->has_changed = true;
}
