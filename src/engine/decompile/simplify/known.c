/* Spells out the constants that code only has by way of a test. */
#include "engine/decompile/calls/call.h"
#include "engine/decompile/simplify/simplify.h"
#include "engine/decompile/ssa/tested.h"

/* A value that is equal to another number was most likely meant itself, unless it is returned. */
static void spell(Ssa *ssa, const Tested *tested, Value *user, uint32_t first) {
    for (Value **operand = user->in + first; operand < user->in + user->count; operand++) {
        const Finding *finding = tested_at(tested, *operand, user->node, NULL);
        if (!finding || (finding->number && user->op != IR_RETURN)) continue;
        *operand = ssa_const(ssa, (*operand)->size, finding->number);
        ssa->is_swept = false;
    }
}

void simplify_known_values(Ssa *ssa) {
    if (!ssa->is_swept) ssa_sweep(ssa);
    Tested tested = tested_find(ssa);
    vec_each (item, &ssa->values) {
        Value *value = *item;
        if (value->op == IR_STORE || (value->op == IR_CALL && !value->call->has_candidates))
            spell(ssa, &tested, value, 1);
        if (value->op == IR_RETURN && ssa->results) spell(ssa, &tested, value, 0);
    }
    if (!ssa->is_swept) ssa_sweep(ssa);
}
