/* A state variable, and the graph that comes of running each node once for each state it is in. */
#pragma once

#include "engine/decompile/ssa/ssa.h"

typedef struct {
    const Value *phi;
    uint64_t number;
} Binding;

typedef VEC(Binding) BindingVec;

/* A node in one state; or else a choice between two states, which an edge has to make. */
typedef struct Instance {
    Node *node;
    BindingVec bindings;
    Value *choice; /* The first successor is for when it is not zero. */
    /* In the order of the node's, or just the one that the state decides on. */
    VEC(struct Instance *) successors;
    Node *taken; /* That one; else NULL. */
    uint32_t predecessor_count;
    Node *copy;
} Instance;

typedef VEC(Instance *) InstanceVec;

/* Whether it is too large for an enum or a count. */
static inline bool states_is_arbitrary(uint64_t number, unsigned size) {
    return (uint64_t)(ir_signed(number, MIN(size, 4)) + UINT16_MAX) > 2 * UINT16_MAX;
}

/* Whether a value chooses among its successors. None does among the ways of an exception. */
static inline bool states_has_test(const Node *node) {
    return node->end && node->end->op != SSA_UNWIND && node->successors.count > 1;
}

/* The one phi, or load from the frame, that a value is computed from with constants; or NULL. */
Value *states_source(Value *value);
/* Empty if the function has no dispatcher. The first is the entry. */
InstanceVec states_explore(Ssa *ssa);
/* False unless it is a constant in that state. */
bool states_evaluate(Ssa *ssa, const Value *value, const BindingVec *bindings, uint64_t *number);
