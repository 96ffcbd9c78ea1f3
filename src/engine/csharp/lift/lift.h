/* From instructions to a graph whose nodes hold statements. */
#pragma once

#include "engine/csharp/tree.h"

/* What a step does in place of its operation, once an idiom has been seen in it. */
typedef enum {
    ROLE_PLAIN,
    ROLE_ALWAYS,  /* A branch that drops its operand and jumps. */
    ROLE_DROPPED, /* A store to a field that nothing needs. */
    ROLE_MARK,    /* A store of a state, or a call of a finally: it ends its node with CS_MARK. */
    ROLE_YIELD,   /* A store to a field. */
    ROLE_AWAIT,   /* The call that asks whether an awaiter is done. */
} Role;

typedef struct {
    uint64_t address;
    IlOperation operation;
    Role role;
    uint32_t target; /* The index of a step. */
    IndexVec cases;
    const CilMember *member;
    Zone *zone;
    Node *node; /* If one starts here. */
} Step;

typedef struct {
    Routine *routine;
    CilContext context;
    VEC(Step) steps;
    VEC(CilHandler) handlers;
    CilTypes locals;
    LocalVec arguments; /* With `this`. */
    bool returns_nothing;
    NodeVec nodes;
    IndexVec first_steps; /* For each node as it was made; NONE if it has none. */
} Code;

/* steps.c */

Code *cs_read_code(Routine *routine, const CilMember *method, LocalVec arguments);
/* The index of the step at an address, which may be the end. */
uint32_t cs_step_at(const Code *code, uint64_t address);
/* The step after this one that does anything, or one that does nothing at the end. */
Step *cs_next_step(const Code *code, const Step *step);
/* Whether a field only keeps a delegate or a table for the next time. */
bool cs_is_cache(const CilMember *field);

/* blocks.c. The nodes are still empty, and not in order. */
void cs_find_blocks(Code *code, Zone *around);
Node *cs_new_node(Routine *routine, NodeVec *nodes, uint64_t address, Zone *zone);

/* stack.c. Adds the code's nodes to the routine, and gives the first. With an `exit`, a return
 * leads there. */
Node *cs_lift(Code *code, Zone *around, Node *exit);

/* machines.c. Lifts the iterator or the async method that `starter` only starts. */
void cs_lift_machine(const Code *starter, const CilClass *named);
/* Once each awaiter has a variable of its own. */
void cs_finish_awaits(Routine *routine);

/* stack.c, for operations.c. */

typedef struct {
    Routine *routine;
    Code *code;
    const Step *step;
    Node *node;
    VEC(Expr *) stack;
    LocalVec locals, caches;
    Map cache_of;
} Lifter;

void cs_push(Lifter *lifter, Expr *value);
Expr *cs_pop(Lifter *lifter);
/* The top of the stack, in order; valid until the next push. */
Expr **cs_pop_many(Lifter *lifter, uint32_t count);
Statement *cs_emit(Lifter *lifter, Expr *value);
/* Makes all that is on the stack safe to evaluate later, and more than once. */
void cs_spill(Lifter *lifter);

/* operations.c. For a step that does not end its node by choosing another. */
void cs_lift_operation(Lifter *lifter);
