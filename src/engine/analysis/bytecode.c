#include "engine/analysis/bytecode.h"

#include "engine/analysis/discovery.h"
#include "engine/runtime/dotnet/cil.h"
#include "engine/runtime/python/module.h"

typedef struct {
    uint64_t address;
    unsigned length;
    BlockEnd end;
    bool is_last; /* Of its block. */
    AddressVec successors;
    uint64_t used;
    ReferenceKind use;
} Operation;

typedef VEC(Operation) Listing;

const Method *bytecode_method_at(const Image *image, uint64_t address) {
    uint32_t above = vec_lower_bound(&image->methods, address + 1);
    const Method *method = above ? &image->methods.items[above - 1] : NULL;
    return method && address - method->address < method->size ? method : NULL;
}

static bool decode_cil(const Image *image, Operation *operation, Arena *arena) {
    static const BlockEnd endings[] = {BLOCK_GOES_ON,  BLOCK_GOES_ON, BLOCK_BRANCHES,
                                       BLOCK_SWITCHES, BLOCK_RETURNS, BLOCK_STOPS};
    static const ReferenceKind kinds[] = {[CIL_CALL] = REFERENCE_CALL,
                                          [CIL_READ] = REFERENCE_READ,
                                          [CIL_WRITE] = REFERENCE_WRITE,
                                          [CIL_ADDRESS] = REFERENCE_ADDRESS,
                                          [CIL_STRING] = REFERENCE_ADDRESS};
    CilInstruction instruction;
    if (!cil_decode(image, operation->address, &instruction)) return false;
    CilControl control = instruction.control;
    *operation = (Operation){operation->address,
                             instruction.length,
                             endings[control],
                             control != CIL_GOES_ON,
                             .used = instruction.used.address,
                             kinds[instruction.use]};
    if (control == CIL_JUMPS || control == CIL_BRANCHES)
        vec_push(arena, &operation->successors, instruction.operand);
    for (uint32_t i = 0; control == CIL_SWITCHES && i < instruction.operand; i++)
        vec_push(arena, &operation->successors, cil_case_target(image, &instruction, i));
    if (control == CIL_BRANCHES || control == CIL_SWITCHES)
        vec_push(arena, &operation->successors, operation->address + operation->length);
    return true;
}

static bool decode_python(const Image *image, Operation *operation, Arena *arena) {
    static const BlockEnd endings[] = {BLOCK_GOES_ON, BLOCK_GOES_ON, BLOCK_BRANCHES, BLOCK_RETURNS,
                                       BLOCK_STOPS};
    const PythonInstruction *instruction = python_instruction_at(image->python, operation->address);
    if (!instruction) return false;
    PythonControl control = instruction->control;
    *operation = (Operation){operation->address, instruction->length, endings[control],
                             control != PYTHON_GOES_ON};
    if (instruction->target) vec_push(arena, &operation->successors, instruction->target);
    if (control == PYTHON_BRANCHES)
        vec_push(arena, &operation->successors, operation->address + operation->length);
    return true;
}

bool bytecode_has_listing(const Image *image, const Method *method) {
    return method->token || image->python;
}

/* As far as there are instructions. */
static Listing decode_all(const Image *image, const Method *method, Arena *arena) {
    Listing listing = {0};
    uint64_t end = method->address + method->size;
    for (Operation operation = {method->address};
         bytecode_has_listing(image, method) && operation.address < end &&
         (method->token ? decode_cil : decode_python)(image, &operation, arena) &&
         operation.length <= end - operation.address;
         operation.address += operation.length)
        vec_push(arena, &listing, operation);
    return listing;
}

unsigned bytecode_print(const Image *image, const Method *method, uint64_t address, Text *out) {
    const PythonInstruction *found =
        image->python ? python_instruction_at(image->python, address) : NULL;
    if (found && out) python_print(image->python, found, out);
    if (found) return found->length;
    CilInstruction instruction;
    if (!method->token || !cil_decode(image, address, &instruction)) return 0;
    if (out) cil_print(image, &instruction, out);
    return instruction.length;
}

Flow bytecode_flow(const Image *image, const Method *method, Arena *arena) {
    Listing listing = decode_all(image, method, arena);
    Map is_start = {0};
    vec_each (operation, &listing) {
        if (operation->is_last)
            map_put(arena, &is_start, operation->address + operation->length, 0);
        vec_each (target, &operation->successors) map_put(arena, &is_start, *target, 0);
    }
    Flow flow = {0};
    uint64_t start = method->address;
    vec_each (operation, &listing) {
        uint64_t next = operation->address + operation->length;
        if (map_get(&is_start, next) == NONE && operation != &vec_last(&listing)) continue;
        if (!operation->is_last) vec_push(arena, &operation->successors, next);
        vec_push(arena, &flow.blocks,
                 {start, (uint32_t)(next - start), flow.edges.count, operation->successors.count,
                  operation->end, operation->address + 5, 4});
        vec_each (target, &operation->successors) vec_push(arena, &flow.edges, {*target});
        start = next;
    }
    if (start < method->address + method->size)
        vec_push(arena, &flow.blocks, {start, .end = BLOCK_INVALID});
    vec_each (edge, &flow.edges) {
        uint32_t index = vec_lower_bound(&flow.blocks, edge->address);
        bool is_found =
            index < flow.blocks.count && flow.blocks.items[index].address == edge->address;
        edge->block = is_found ? index : NONE;
    }
    return flow;
}

static Summary summarise(const Image *image, const Method *method, Arena *arena) {
    Listing listing = decode_all(image, method, arena);
    Summary summary = {{method->address, method->size, MAX(listing.count, 1), 1,
                        FUNCTION_BYTECODE | (method->is_main ? FUNCTION_MAIN : 0), NONE, NONE}};
    vec_push(arena, &summary.extents, {method->address, method->size});
    uint64_t size = 0;
    vec_each (operation, &listing) {
        size += operation->length;
        if (operation->used)
            vec_push(arena, &summary.references,
                     {operation->address, operation->used, NONE, operation->use});
    }
    if (image->python && listing.count) {
        uint32_t code = python_instruction_at(image->python, method->address)->code;
        vec_each (use, &image->python->codes.items[code].uses)
            vec_push(arena, &summary.references,
                     {use->from, use->to, NONE, use->is_call ? REFERENCE_CALL : REFERENCE_ADDRESS});
    }
    if (bytecode_has_listing(image, method) && size < method->size)
        summary.function.flags |= FUNCTION_INCOMPLETE;
    return summary;
}

void bytecode_add_methods(Discovery *discovery, const Image *image) {
    vec_each (method, &image->methods) {
        uint32_t native = map_get(&discovery->by_address, method->address);
        if (native != NONE && discovery->candidates.items[native].summary) continue;
        Arena scratch = {0};
        Summary summary = summarise(image, method, &scratch);
        vec_push(&discovery->arena, &discovery->candidates,
                 {method->address, summary_keep(&summary), .is_certain = true});
        arena_free(&scratch);
    }
}
