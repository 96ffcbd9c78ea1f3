#include "engine/decompile/ssa/cells.h"

struct OpenPhi {
    Value *phi;
    uint32_t cell;
};

Cells cells_new(Ssa *ssa, uint32_t count) {
    size_t total = (size_t)ssa->nodes.count * count;
    ssa_spend(ssa, total / 32);
    return (Cells){ssa, count, arena_new(ssa->arena, Value *, total)};
}

Value *cells_read(Cells *cells, Node *node, uint32_t cell, unsigned size) {
    Ssa *ssa = cells->ssa;
    Node *source = node;
    while (!cells_of(cells, source)[cell] && source->predecessors.count == 1) {
        source = source->predecessors.items[0];
    }
    Value *value = cells_of(cells, source)[cell];
    if (!value && source->predecessors.count) {
        value = ssa_new_phi(ssa, source, size);
        vec_push(ssa->arena, &cells->open, {value, cell});
    } else if (!value) {
        value = ssa_undefined(ssa, size);
    }
    for (; node != source; node = node->predecessors.items[0]) cells_of(cells, node)[cell] = value;
    cells_of(cells, source)[cell] = value;
    return value;
}

void cells_finish(Cells *cells) {
    while (cells->open.count) {
        struct OpenPhi open = vec_pop(&cells->open);
        for (uint32_t i = 0; i < open.phi->count; i++) {
            Node *from = open.phi->node->predecessors.items[i];
            open.phi->in[i] = cells_read(cells, from, open.cell, open.phi->size);
        }
    }
}
