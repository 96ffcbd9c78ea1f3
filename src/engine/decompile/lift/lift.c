#include "engine/decompile/lift/lift.h"

#include "engine/decompile/languages/language.h"
#include "engine/decompile/simplify/simplify.h"
#include "engine/decompile/unravel/unravel.h"

FrameFacts lift_function(Ssa *ssa) {
    FrameFacts facts = {0};
    SSA_RUN(lift_build, ssa);
    simplify(ssa, 0);
    if (ssa->language->rewrite_lifted && ssa->parameters) ssa->language->rewrite_lifted(ssa);
    lift_store_arguments(ssa, &facts);
    ssa_end_pass(ssa, "lift_store_arguments");
    bool has_changed = lift_promote_frame(ssa, &facts);
    if (has_changed) simplify(ssa, 0);
    has_changed |= call_settle_arguments(ssa);
    ssa_end_pass(ssa, "call_settle_arguments");
    /* Addresses that only passed through slots, or looked like arguments, are gone now. */
    if (has_changed && lift_promote_frame(ssa, &facts)) simplify(ssa, 0);
    unravel_flow(ssa);
    return facts;
}
