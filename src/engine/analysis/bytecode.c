#include "engine/analysis/bytecode.h"

#include "engine/analysis/discovery.h"
#include "engine/runtime/dotnet/cil.h"

typedef VEC(CilInstruction) Listing;

const Method *bytecode_method_at(const Image *image, uint64_t address) {
    uint32_t above = vec_lower_bound(&image->methods, address + 1);
    const Method *method = above ? &image->methods.items[above - 1] : NULL;
    return method && address - method->address < method->size ? method : NULL;
}

/* As far as there are instructions. */
static Listing decode_all(const Image *image, const Method *method, Arena *arena) {
    Listing listing = {0};
    CilInstruction instruction;
    for (uint64_t at = method->address, end = at + method->size;
         method->token && at < end && cil_decode(image, at, &instruction) &&
         instruction.length <= end - at;
         at += instruction.length)
        vec_push(arena, &listing, instruction);
    return listing;
}

static AddressVec successors(const Image *image, const CilInstruction *instruction, Arena *arena) {
    AddressVec targets = {0};
    CilControl control = instruction->control;
    if (control == CIL_JUMPS || control == CIL_BRANCHES)
        vec_push(arena, &targets, instruction->operand);
    for (uint32_t i = 0; control == CIL_SWITCHES && i < instruction->operand; i++)
        vec_push(arena, &targets, cil_case_target(image, instruction, i));
    if (control == CIL_GOES_ON || control == CIL_BRANCHES || control == CIL_SWITCHES)
        vec_push(arena, &targets, instruction->address + instruction->length);
    return targets;
}

Flow bytecode_flow(const Image *image, const Method *method, Arena *arena) {
    static const BlockEnd endings[] = {BLOCK_GOES_ON,  BLOCK_GOES_ON, BLOCK_BRANCHES,
                                       BLOCK_SWITCHES, BLOCK_RETURNS, BLOCK_STOPS};
    Listing listing = decode_all(image, method, arena);
    Map is_start = {0};
    vec_each (instruction, &listing) {
        if (instruction->control == CIL_GOES_ON) continue;
        map_put(arena, &is_start, instruction->address + instruction->length, 0);
        AddressVec targets = successors(image, instruction, arena);
        vec_each (target, &targets) map_put(arena, &is_start, *target, 0);
    }
    Flow flow = {0};
    uint64_t start = method->address;
    vec_each (instruction, &listing) {
        uint64_t next = instruction->address + instruction->length;
        if (map_get(&is_start, next) == NONE && instruction != &vec_last(&listing)) continue;
        AddressVec targets = successors(image, instruction, arena);
        vec_push(arena, &flow.blocks,
                 {start, (uint32_t)(next - start), flow.edges.count, targets.count,
                  endings[instruction->control], instruction->address + 5, 4});
        vec_each (target, &targets) vec_push(arena, &flow.edges, {*target});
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
    static const ReferenceKind kinds[] = {[CIL_CALL] = REFERENCE_CALL,
                                          [CIL_READ] = REFERENCE_READ,
                                          [CIL_WRITE] = REFERENCE_WRITE,
                                          [CIL_ADDRESS] = REFERENCE_ADDRESS,
                                          [CIL_STRING] = REFERENCE_ADDRESS};
    Listing listing = decode_all(image, method, arena);
    Summary summary = {{method->address, method->size, MAX(listing.count, 1), 1,
                        FUNCTION_BYTECODE | (method->is_main ? FUNCTION_MAIN : 0), NONE, NONE}};
    vec_push(arena, &summary.extents, {method->address, method->size});
    uint64_t size = 0;
    vec_each (instruction, &listing) {
        size += instruction->length;
        if (instruction->used.address)
            vec_push(
                arena, &summary.references,
                {instruction->address, instruction->used.address, NONE, kinds[instruction->use]});
    }
    if (method->token && size < method->size) summary.function.flags |= FUNCTION_INCOMPLETE;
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
