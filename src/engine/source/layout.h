/* Where each node goes in the text. One with a single way in is written where that jump is. One
 * with several comes after its dominator's statement, or after the loops and zones that it lies
 * beyond. */
#pragma once

#include "engine/source/structure.h"

typedef struct {
    NodeVec merges;     /* Those that come after its own statement, in order... */
    NodeVec after_loop; /* ...and, for a header, after its loop. */
    NodeVec exits;      /* For a header: the nodes outside with one way in, from this very loop. */
    Node *anchor;       /* Its dominator, or the guard of the outermost zone that it lies beyond. */
    Node *latch;        /* For a header: the only node that leads back, or NULL. */
    uint32_t weight;    /* The statements of all that it dominates. */
    uint32_t awaited;   /* If not 0, it is written at the last of so many jumps still to come. */
    bool is_open;       /* Control can leave what it dominates, other than by returning. */
    bool is_placed;     /* It is not written at a jump to it. */
} Spot;

/* A spot for each node. */
Spot *layout_find(const Structurer *structurer);

/* Puts the node that a `break` should lead to first in `after_loop`, unless it is `follow`, which
 * comes next in any case. */
void layout_choose_exit(Workspace *work, Spot *spots, Node *header, const Node *follow);

/* The edges into a node, apart from those of its own loop; 0 if it is a side entry of another. */
uint32_t layout_count_entries(const Node *node);
/* The edges into a node from what another dominates. */
uint32_t layout_count_edges(Workspace *work, const Node *from, const Node *to);
