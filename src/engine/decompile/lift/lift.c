#include "engine/decompile/lift/lift.h"

#include "engine/decompile/simplify/simplify.h"

FrameFacts lift_function(Ssa *ssa) {
    FrameFacts facts = {0};
    lift_build(ssa);
    simplify(ssa, 0);
    lift_store_arguments(ssa, &facts);
    if (lift_promote_frame(ssa, &facts)) simplify(ssa, 0);
    call_settle_arguments(ssa);
    /* Addresses that only passed through slots, or looked like arguments, are gone now. */
    if (lift_promote_frame(ssa, &facts)) simplify(ssa, 0);
    return facts;
}
