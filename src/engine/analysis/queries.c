/* Questions to a finished Program. A flow is not stored: it is traced again when it is asked for.
 */
#include "engine/analysis/assembly.h"

#include "engine/analysis/trace.h"

uint32_t program_function_at(const Program *program, uint64_t address) {
    uint32_t index = vec_lower_bound(&program->functions, address);
    return index < program->functions.count && program->functions.items[index].address == address
               ? index
               : NONE;
}

uint32_t program_function_containing(const Program *program, uint64_t address) {
    uint32_t function = program_function_at(program, address);
    if (function != NONE) return function;
    uint32_t above = vec_lower_bound(&program->extents, address + 1);
    const struct Extent *extent = above ? &program->extents.items[above - 1] : NULL;
    return extent && address - extent->address < extent->size ? extent->function : NONE;
}

ReferenceSpan program_references_from(const Program *program, uint32_t function) {
    uint32_t first = program->first_reference.items[function];
    uint32_t count = program->first_reference.items[function + 1] - first;
    return (ReferenceSpan){count ? program->references.items + first : NULL, count};
}

static uint32_t first_with_target(const Program *program, uint64_t address) {
    uint32_t low = 0, high = program->by_target.count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (program->references.items[program->by_target.items[middle]].to < address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

ReferenceIndexSpan program_references_to(const Program *program, uint64_t address, uint64_t size) {
    uint32_t first = first_with_target(program, address);
    uint32_t count = first_with_target(program, address + MIN(size, UINT64_MAX - address)) - first;
    return (ReferenceIndexSpan){count ? program->by_target.items + first : NULL, count};
}

uint32_t program_import_at(const Program *program, uint64_t address) {
    uint32_t function = program_function_at(program, address);
    return function != NONE ? program->functions.items[function].import
                            : knowledge_import_in(program->image, address);
}

Flow program_flow(const Program *program, uint32_t function, Arena *arena) {
    Arena scratch = {0};
    Trace trace;
    trace_function(&trace, program->knowledge, program->functions.items[function].address, NULL, 0,
                   &scratch);
    Flow flow = {.entry = trace.flow.entry};
    vec_reserve(arena, &flow.blocks, trace.flow.blocks.count);
    vec_reserve(arena, &flow.edges, trace.flow.edges.count);
    vec_each (block, &trace.flow.blocks) vec_push(arena, &flow.blocks, *block);
    vec_each (edge, &trace.flow.edges) vec_push(arena, &flow.edges, *edge);
    arena_free(&scratch);
    return flow;
}

unsigned program_print_instruction(const Program *program, uint64_t address, Text *out) {
    if (!program->knowledge) return 0;
    return program->knowledge->arch->print(image_bytes_at(program->image, address), address, out);
}
