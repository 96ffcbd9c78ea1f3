/* The control-flow graph of one function, for any front end: its edits, order, dominators and
 * loops.
 *
 * Value and Expr are the front end's own, and nothing in this folder looks into them. */
#pragma once

#include <setjmp.h>
#include <stdbool.h>

#include "base/vec.h"

/* The memory and the effort that one function may take. Running out abandons it by a longjmp. */
typedef struct {
    Arena *arena;
    int64_t budget;
    jmp_buf *abandon;
} Workspace;

static inline void work_spend(Workspace *work, uint64_t effort) {
    if ((work->budget -= (int64_t)effort) < 0) longjmp(*work->abandon, 1);
}

typedef struct Node Node;
typedef struct Value Value;
typedef struct Expr Expr;
typedef VEC(Value *) ValueVec;
typedef VEC(Node *) NodeVec;

typedef struct {
    uint64_t value;
    Node *target;
    Expr *label; /* The value as the source has it. It is set before structuring. */
} Case;

struct Node {
    uint64_t address;
    /* These three are for a front end in SSA form, which has its own edits to keep them right. */
    ValueVec phis, values;
    /* BRANCH (to successors[0] if true), SWITCH, RETURN or TRAP; NULL for a plain jump. */
    Value *end;
    /* No node is twice among these. A phi's operands are in the order of the predecessors. */
    NodeVec predecessors, successors;
    VEC(Case) cases;
    Node *fallback; /* A switch's default, if it has one. */

    /* Set by graph_order. */
    uint32_t index; /* In reverse postorder. */
    Node *dominator;
    uint32_t depth;       /* In the dominator tree. */
    uint32_t first, last; /* Its subtree's numbers in that tree. */
    Node *loop;           /* The header of the innermost loop that holds it, or NULL. */
    Node *outer_loop;     /* For a header: that of the loop around its own. */

    /* For structuring; see structure.h. */
    struct Body *body;
    struct Zone *zone; /* The innermost that holds it, or NULL. */
};

Node *graph_new_node(Workspace *work, NodeVec *nodes, uint64_t address);
void graph_add_edge(Workspace *work, Node *from, Node *to);
/* The last predecessor of `to` moves into the place of `from`, which this gives. */
uint32_t graph_remove_edge(Node *from, Node *to);
/* Makes the edge from `from` to `old` lead to `to` instead. Gives what graph_remove_edge would. */
uint32_t graph_redirect(Workspace *work, Node *from, Node *old, Node *to);
/* Puts a new, empty node on an edge. */
Node *graph_split_edge(Workspace *work, NodeVec *nodes, Node *from, Node *to);
/* Gives `to` the successors of `from`, and its cases. */
void graph_move_successors(Node *from, Node *to);
uint32_t graph_position(const NodeVec *nodes, const Node *node); /* Or NONE. */

/* Sees a node that nothing reaches, before its edges are removed. */
typedef void GraphDropper(void *context, Node *node);

/* Drops what the first node does not reach, sorts the rest, and finds dominators and loops. Gives
 * whether some loop has several entries. `drop` may be NULL. */
bool graph_order(Workspace *work, NodeVec *nodes, GraphDropper *drop, void *context);

static inline bool graph_dominates(const Node *a, const Node *b) {
    return a->first <= b->first && b->first <= a->last;
}
/* Whether the loop with this header holds the node. NULL stands for the whole function. */
bool graph_loop_holds(const Node *header, const Node *node);
