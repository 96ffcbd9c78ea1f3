/* What the runtime does to the registers on the way into a handler, and out of a funclet. */
#include "engine/decompile/exceptions/follow.h"
#include "engine/decompile/lift/builder.h"
#include "engine/runtime/cpp/thrown.h"

enum { FUNCLET_GAP = 0x1000, POINTERS_BELOW_FRAME = 0x14 };

static Value *caught(Ssa *ssa, unsigned size) {
    return ssa_emit(ssa, SSA_CAUGHT, size, NULL, NULL, NULL);
}

void exceptions_catch(Builder *builder) {
    builder_put(builder, call_result_register(builder->ssa->convention, 0),
                caught(builder->ssa, builder->ssa->word_size));
}

static void enter_pad(Builder *builder, const Landing *landing) {
    Ssa *ssa = builder->ssa;
    bool is_dispatched = !ssa->is_to_run && landing->is_dispatched;
    builder_put(builder, follow_pad_register(ssa, 0),
                is_dispatched ? ssa_undefined(ssa, ssa->word_size) : caught(ssa, ssa->word_size));
    builder_put(builder, follow_pad_register(ssa, 1),
                ssa_const(ssa, ssa->word_size, (uint64_t)landing->clause.selector));
}

/* The function's own ebp. That of a site may be a phi, which would hide where the stack is. */
static Value *own_frame_pointer(Builder *builder) {
    Value *first = cells_of(&builder->registers, builder->ssa->nodes.items[1])[EBP];
    return first && first->op == SSA_FRAME ? first : builder_get(builder, EBP);
}

/* The runtime gives the function its registers back, whatever a funclet does with them. */
static void keep_registers(Builder *builder, Landing *landing) {
    Ssa *ssa = builder->ssa;
    const RegisterList *preserved = &ssa->convention->preserved;
    landing->node = ssa->cursor;
    landing->kept = arena_new(ssa->arena, Value *, preserved->count);
    for (unsigned i = 0; i < preserved->count; i++)
        landing->kept[i] = builder_get(builder, preserved->items[i]);
}

static void restore_registers(Builder *builder, const Landing *landing) {
    const RegisterList *preserved = &builder->ssa->convention->preserved;
    for (unsigned i = 0; i < preserved->count; i++)
        builder_put(builder, preserved->items[i], landing->kept[i]);
}

/* Damaged tables may let other code run into a funclet. */
static bool comes_before(const Ssa *ssa, const Node *home, const Node *node) {
    return home->index < ssa->nodes.count && ssa->nodes.items[home->index] == home &&
           graph_dominates(home, node);
}

/* Gives what the place of a caught object counts from. */
static Value *enter_windows_handler(Builder *builder, Landing *landing) {
    Ssa *ssa = builder->ssa;
    Exceptions *exceptions = ssa->exceptions;
    landing->stack = builder_get(builder, ssa->semantics->stack_pointer);
    if (exceptions->regions.is_by_state) {
        Value *own = own_frame_pointer(builder);
        if (exceptions->stack_bias)
            landing->stack = ssa_with_const(ssa, IR_ADD, own, (uint64_t)exceptions->stack_bias);
        builder_put(builder, EBP,
                    ssa_with_const(ssa, IR_ADD, own, (uint64_t)exceptions->frame_bias));
        Value *frame = builder_get(builder, EBP);
        if (landing->clause.kind == CLAUSE_FILTER) {
            Value *pointers = caught(ssa, 4);
            pointers->immediate = CAUGHT_POINTERS;
            ssa_store(ssa, ssa_with_const(ssa, IR_ADD, frame, -(uint64_t)POINTERS_BELOW_FRAME),
                      pointers);
        }
        return frame;
    }
    if (!exceptions->frame) exceptions->frame = landing->stack;
    Value *frame = ssa->convention->link_register       ? ssa_leaf(ssa, SSA_FRAME, 8, 0)
                   : exceptions->frame->op == SSA_FRAME ? exceptions->frame
                                                        : landing->stack;
    if (landing->clause.kind == CLAUSE_EXCEPT) {
        Value *code = caught(ssa, 4);
        code->immediate = CAUGHT_CODE;
        builder_put(builder, call_result_register(ssa->convention, 0),
                    ssa_resize(ssa, code, 8, false));
    } else {
        builder_put(builder, call_argument_register(ssa->convention, 1), frame);
    }
    return frame;
}

/* The runtime calls a funclet from frames of its own. */
static void lower_stack(Builder *builder, const Landing *landing) {
    Ssa *ssa = builder->ssa;
    uint64_t gap = FUNCLET_GAP + ssa->convention->return_address_size;
    builder_put(builder, ssa->semantics->stack_pointer,
                ssa_with_const(ssa, IR_ADD, landing->stack, -gap));
}

void exceptions_enter(Builder *builder, Role role) {
    Ssa *ssa = builder->ssa;
    Landing *landing = role.landing;
    ClauseKind kind = landing->clause.kind;
    for (unsigned reg = 0; reg < ssa->semantics->register_count; reg++) {
        if (builder->after_call[reg])
            cells_of(&builder->registers, ssa->cursor)[reg] = builder->after_call[reg];
    }
    if (landing->next) {
        keep_registers(builder, landing);
        enter_windows_handler(builder, landing);
        lower_stack(builder, landing);
    } else if (kind <= CLAUSE_CLEANUP && landing->entry != NONE) {
        enter_pad(builder, landing);
    } else if (landing->entry == NONE) {
        ssa_emit(ssa, SSA_VERDICT, 0, NULL, NULL, NULL);
    } else {
        if (kind == CLAUSE_CATCH && !ssa->exceptions->regions.is_by_state)
            keep_registers(builder, landing);
        Value *frame = enter_windows_handler(builder, landing);
        if (kind == CLAUSE_EXCEPT)
            builder_put(builder, ssa->semantics->stack_pointer, landing->stack);
        if (kind != CLAUSE_EXCEPT) lower_stack(builder, landing);
        if (landing->clause.object)
            ssa_store(ssa, ssa_with_const(ssa, IR_ADD, frame, (uint64_t)landing->clause.object),
                      caught(ssa, thrown_size(ssa->image, &landing->clause)));
    }
    builder->pending = (Pending){0};
}

void exceptions_leave(Builder *builder, Role role) {
    Ssa *ssa = builder->ssa;
    Node *node = ssa->cursor;
    if (role.unwind) {
        node->end = ssa_new(ssa, SSA_UNWIND, 0, 0);
        node->end->node = node;
        node->end->unwind = role.unwind;
    }
    if (role.landing && role.landing->next) {
        builder_put(builder, ssa->semantics->stack_pointer, role.landing->stack);
        restore_registers(builder, role.landing);
    }
    const Landing *landing = role.finishes;
    if (!landing) return;
    Value *result = builder_get(builder, call_result_register(ssa->convention, 0));
    if (!node->successors.count) {
        vec_each (value, &node->values)
            (*value)->is_lasting = (*value)->op == IR_STORE && !(*value)->is_push;
        ssa_emit(ssa, SSA_VERDICT, 0,
                 landing->clause.kind == CLAUSE_FILTER ? ssa_extract(ssa, result, 0, 4) : NULL,
                 NULL, NULL);
        return;
    }
    builder_put(builder, call_result_register(ssa->convention, 0),
                ssa_undefined(ssa, ssa->word_size));
    if (landing->kept && comes_before(ssa, landing->node, node))
        restore_registers(builder, landing);
    const Node *home = landing->stack ? landing->stack->node : NULL;
    if (landing->stack && (!home || comes_before(ssa, home, node)))
        builder_put(builder, ssa->semantics->stack_pointer, landing->stack);
    if (ssa->exceptions->regions.is_by_state)
        builder_put(builder, EBP,
                    ssa_with_const(ssa, IR_ADD, own_frame_pointer(builder),
                                   (uint64_t)ssa->exceptions->frame_bias));
}
