/* Turns reads and writes of numbered cells (registers, stack slots) into SSA values, after Braun et
 * al., "Simple and Efficient Construction of Static Single Assignment Form".
 *
 * Fill the nodes in order, writing every cell in the entry; then call cells_finish. */
#pragma once

#include "engine/decompile/ssa/ssa.h"

typedef struct {
    Ssa *ssa;
    uint32_t count;
    Value **contents; /* For each node and cell: the last value so far, or NULL. */
    VEC(struct OpenPhi) open;
} Cells;

Cells cells_new(Ssa *ssa, uint32_t count);

static inline Value **cells_of(const Cells *cells, const Node *node) {
    return &cells->contents[(size_t)node->index * cells->count];
}

/* What a cell holds at the present end of a node. */
Value *cells_read(Cells *cells, Node *node, uint32_t cell, unsigned size);
void cells_finish(Cells *cells);
