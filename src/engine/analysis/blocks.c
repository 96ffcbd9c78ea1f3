/* Turns the runs of a trace into its blocks, edges and lists of predecessors. */
#include "engine/analysis/trace.h"

uint32_t trace_block_at(const Trace *trace, uint64_t address) {
    uint32_t index = vec_lower_bound(&trace->flow.blocks, address);
    return index < trace->flow.blocks.count && trace->flow.blocks.items[index].address == address
               ? index
               : NONE;
}

static void add_edge(Trace *trace, uint32_t from, uint64_t address) {
    const Block *next =
        from + 1 < trace->flow.blocks.count ? &trace->flow.blocks.items[from + 1] : NULL;
    uint32_t to = next && next->address == address ? from + 1 : trace_block_at(trace, address);
    vec_push(trace->arena, &trace->flow.edges, {address, to});
    if (to != NONE) trace->bodies[to].predecessor_count++;
}

static void add_edges(Trace *trace, uint32_t index, uint32_t table) {
    Block *block = &trace->flow.blocks.items[index];
    const Step *last = trace_last_step(trace, index);
    block->first_edge = trace->flow.edges.count;
    if (block->end == BLOCK_GOES_ON) {
        if (last->scan.control == CONTROL_BRANCH) block->end = BLOCK_BRANCHES;
        if (last->scan.control == CONTROL_BRANCH || last->scan.control == CONTROL_JUMP)
            add_edge(trace, index, last->scan.value);
        if (last->scan.control != CONTROL_JUMP)
            add_edge(trace, index, block->address + block->size);
    } else if (block->end == BLOCK_SWITCHES) {
        block->table = trace->tables.items[table].address;
        block->entry_size = trace->tables.items[table].entry_size;
        block->has_mode_bit = trace->tables.items[table].has_mode_bit;
        vec_each (target, &trace->tables.items[table].targets) add_edge(trace, index, *target);
    }
    block->edge_count = trace->flow.edges.count - block->first_edge;
}

static void list_predecessors(Trace *trace) {
    uint32_t total = 0;
    for (uint32_t i = 0; i < trace->flow.blocks.count; i++) {
        BlockBody *body = &trace->bodies[i];
        body->first_predecessor = total;
        total += body->predecessor_count;
        body->predecessor_count = 0;
    }
    trace->predecessors = arena_new(trace->arena, uint32_t, total);
    for (uint32_t from = 0; from < trace->flow.blocks.count; from++) {
        const Block *block = &trace->flow.blocks.items[from];
        for (uint32_t i = 0; i < block->edge_count; i++) {
            uint32_t to = trace->flow.edges.items[block->first_edge + i].block;
            if (to == NONE) continue;
            BlockBody *body = &trace->bodies[to];
            trace->predecessors[body->first_predecessor + body->predecessor_count++] = from;
        }
    }
}

void trace_set_blocks(Trace *trace, Runs pieces) {
    trace->flow.blocks.count = trace->flow.edges.count = 0;
    vec_reserve(trace->arena, &trace->flow.blocks, pieces.count);
    vec_reserve(trace->arena, &trace->flow.edges, 2 * pieces.count);
    trace->bodies = arena_new(trace->arena, BlockBody, pieces.count);
    for (uint32_t i = 0; i < pieces.count; i++) {
        const Run *piece = &pieces.items[i];
        trace->bodies[i] = (BlockBody){piece->first_step, piece->step_count};
        const Step *last = trace_last_step(trace, i);
        uint32_t size = last ? (uint32_t)(last->address + last->scan.length - piece->address) : 0;
        vec_push(trace->arena, &trace->flow.blocks, {piece->address, size, .end = piece->end});
    }
    for (uint32_t i = 0; i < pieces.count; i++) add_edges(trace, i, pieces.items[i].table);
    list_predecessors(trace);
    trace->flow.entry = trace_block_at(trace, trace->start);
}
