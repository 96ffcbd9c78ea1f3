/* Questions to a finished Program. */
#include "engine/analysis/assembly.h"

#include "engine/analysis/bytecode.h"
#include "engine/analysis/lifts.h"

uint32_t program_function_at(const Program *program, uint64_t address) {
    uint32_t index = vec_lower_bound(&program->functions, address + 1) - 1;
    if (index == NONE) return NONE;
    const Function *function = &program->functions.items[index];
    return address - function->address <= ((function->flags & FUNCTION_ALTERNATE) != 0) ? index
                                                                                        : NONE;
}

uint32_t program_function_containing(const Program *program, uint64_t address) {
    uint32_t function = program_function_at(program, address);
    if (function != NONE) return function;
    uint32_t above = vec_lower_bound(&program->extents, address + 1);
    const Extent *extent = above ? &program->extents.items[above - 1] : NULL;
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

uint32_t program_resolver_behind(const Program *program, uint32_t function) {
    const Function *stub = &program->functions.items[function];
    uint64_t slot = program->knowledge && stub->flags & FUNCTION_THUNK && stub->import == NONE &&
                            stub->target == NONE
                        ? knowledge_stub_slot(program->knowledge, stub->address)
                        : 0;
    const Pointer *pointer = slot ? image_pointer_at(program->image, slot) : NULL;
    return pointer && pointer->is_indirect ? program_function_at(program, pointer->target) : NONE;
}

bool program_is_resolver(const Program *program, uint32_t function) {
    ReferenceIndexSpan uses =
        program_references_to(program, program->functions.items[function].address, 2);
    /* Those from data are few, and a resolver has no other. */
    for (uint32_t i = 0; i < MIN(uses.count, 8); i++) {
        const Pointer *pointer =
            image_pointer_at(program->image, program->references.items[uses.items[i]].from);
        if (pointer && pointer->is_indirect) return true;
    }
    return false;
}

/* Outside all functions, code is taken to be as the function before it. */
static const Arch *arch_around(const Program *program, uint64_t address) {
    const Knowledge *knowledge = program->knowledge;
    if (!knowledge->uses_alternate) return knowledge->arch;
    uint32_t function = program_function_containing(program, address);
    if (function == NONE) function = vec_lower_bound(&program->functions, address) - 1;
    return knowledge_arch_at(
        knowledge, function == NONE ? address : program->functions.items[function].address);
}

bool program_lift(const Program *program, uint64_t step, IrInstruction *instruction) {
    return lifts_get(program->knowledge, arch_around(program, step), step, instruction);
}

bool program_scan(const Program *program, uint64_t step, Scan *scan) {
    return knowledge_scan(program->knowledge, arch_around(program, step), step, scan);
}

uint64_t program_origin(const Program *program, uint64_t step) {
    return program->knowledge ? knowledge_origin(program->knowledge, step) : step;
}

uint64_t program_next_step(const Program *program, const IrInstruction *step, uint64_t next) {
    const IrNode *last = step->count ? &step->nodes[step->count - 1] : NULL;
    bool is_indirect = last && last->op >= IR_JUMP && last->op <= IR_RETURN &&
                       last->op != IR_BRANCH && step->nodes[last->operands[0]].op != IR_CONST;
    return is_indirect ? knowledge_pointee(program->knowledge, next) : next;
}

unsigned program_alignment(const Program *program, uint64_t address) {
    return program->knowledge ? arch_around(program, address)->alignment : 1;
}

unsigned program_print_instruction(const Program *program, uint64_t address, Text *out) {
    const Method *method = bytecode_method_at(program->image, address);
    if (method) return bytecode_print(program->image, method, address, out);
    if (!program->knowledge) return 0;
    CodePlace place = knowledge_place(program->knowledge, address);
    /* Data before a function must not pass for the start of an IT block. */
    uint32_t before = vec_lower_bound(&program->functions, address + 1) - 1;
    if (before != NONE && program->functions.items[before].address > place.start) {
        place.region = place_bytes_at(&place, program->functions.items[before].address);
        place.start = program->functions.items[before].address;
    }
    return arch_around(program, address)->print(&place, out);
}

unsigned program_step_length(const Program *program, uint64_t step) {
    const Method *method = bytecode_method_at(program->image, step);
    if (method) {
        unsigned length = bytecode_print(program->image, method, step, NULL);
        return length ? length : 1;
    }
    Scan scan;
    return program_scan(program, step, &scan) ? scan.length : program_alignment(program, step);
}
