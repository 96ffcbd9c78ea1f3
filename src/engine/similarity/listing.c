/* Instructions are compared by their text, which every processor and .NET's IL have. */
#include <ctype.h>

#include "base/map.h"
#include "engine/analysis/knowledge.h"
#include "engine/similarity/fingerprint.h"

enum { MOST_NUMBERS = 8 };
enum { DELAY_REACH = 8 }; /* A branch with a delay slot starts this far from its block's end. */

typedef struct {
    uint64_t hash, shape;
    uint64_t numbers[MOST_NUMBERS];
    unsigned count;
} Reading;

static Reading read_instruction(const char *text) {
    Reading reading = {0};
    size_t mnemonic = strcspn(text, " ");
    reading.hash = reading.shape = map_hash_bytes(text, mnemonic);
    for (const char *at = text + mnemonic, *end; *at; at = end) {
        for (end = at; isalnum((uint8_t)*end);) end++;
        if (end == at) end++;
        if (isdigit((uint8_t)*at)) {
            if (reading.count < MOST_NUMBERS)
                reading.numbers[reading.count++] = strtoull(at, NULL, 0);
            continue;
        }
        /* The sign belongs to a number, which may be the part of an address. */
        if (strchr("+- ", *at)) continue;
        reading.hash = map_mix(reading.hash, map_hash_bytes(at, (size_t)(end - at)));
        reading.shape = map_mix(reading.shape, isalpha((uint8_t)*at) ? 0 : (uint8_t)*at);
    }
    return reading;
}

static ReferenceSpan references_at(ReferenceSpan all, uint64_t address) {
    uint32_t first = vec_lower_bound(&all, address), last = vec_lower_bound(&all, address + 1);
    return (ReferenceSpan){last > first ? all.items + first : NULL, last - first};
}

static uint32_t bit_of(uint8_t reg) {
    return reg < SCAN_REGISTER_COUNT ? 1u << reg : 0;
}

/* Goes back over one step. `bases` are the registers from which later code makes an address. True
 * if the step builds one of them. */
static bool builds_base(const Scan *scan, bool has_reference, uint32_t *bases) {
    bool sets = scan->move != MOVE_NONE && scan->move < MOVE_STORE;
    bool builds = sets && *bases & bit_of(scan->operand);
    *bases &= ~(scan->overwritten | (sets ? bit_of(scan->operand) : 0));
    if (!builds && !has_reference) return false;
    if (scan->use != USE_NONE || scan->move == MOVE_ADDRESS) *bases |= bit_of(scan->base);
    if (scan->move == MOVE_UPPER ||
        (scan->use == USE_NONE &&
         (scan->control == CONTROL_CALL_INDIRECT || scan->control == CONTROL_JUMP_INDIRECT)))
        *bases |= bit_of(scan->operand);
    return builds;
}

/* Setting MIPS's global pointer, and reading by it, take numbers that only the layout decides. */
static bool involves_global_pointer(const Program *program, const Scan *scan) {
    uint8_t reg = program->knowledge->convention->global_pointer;
    return reg && (scan->base == reg || scan->operand == reg);
}

/* The instructions whose numbers are parts of an address that a later one completes, such as the
 * offset of the GOT. */
static Map find_address_parts(const Program *program, const Flow *flow, ReferenceSpan all,
                              Arena *arena) {
    Map parts = {0};
    uint32_t bases = 0;
    AddressVec steps = {0};
    for (uint32_t i = flow->blocks.count; i--;) {
        const Block *block = &flow->blocks.items[i];
        /* What an epilogue restores does not reach the code that lies after it. */
        uint32_t passing = block->end == BLOCK_RETURNS ? bases : 0;
        for (uint64_t at = block->address; at < block->address + block->size;
             at += program_step_length(program, at))
            vec_push(arena, &steps, at);
        while (steps.count) {
            uint64_t step = steps.items[--steps.count], address = program_origin(program, step);
            Scan scan;
            if (!program_scan(program, step, &scan)) continue;
            if (builds_base(&scan, references_at(all, address).count, &bases) ||
                scan.traits & SCAN_RELATIVE || scan.control == CONTROL_CALL ||
                involves_global_pointer(program, &scan))
                map_put(arena, &parts, address, 0);
        }
        bases |= passing;
    }
    return parts;
}

/* Keeps the numbers that are no addresses, nor parts of one. */
static void drop_addresses(const Program *program, ReferenceSpan references, bool is_part,
                           bool ends_block, Reading *reading) {
    unsigned kept = 0;
    for (unsigned i = 0; i < reading->count; i++) {
        bool is_address = ends_block && image_segment_at(program->image, reading->numbers[i]) &&
                          reading->numbers[i] > UINT8_MAX;
        vec_each (reference, &references) is_address |= reference->to == reading->numbers[i];
        if (!is_address) reading->numbers[kept++] = reading->numbers[i];
    }
    is_part = kept == reading->count && (is_part || references.count);
    reading->count = is_part ? 0 : kept;
}

PlainListing fingerprint_listing(const Program *program, uint32_t function, AddressVec *numbers,
                                 Arena *arena) {
    PlainListing listing = {0};
    Flow flow = program_any_flow(program, function, arena);
    ReferenceSpan all = program_references_from(program, function);
    bool is_bytecode = program->functions.items[function].flags & FUNCTION_BYTECODE;
    Map parts = is_bytecode ? (Map){0} : find_address_parts(program, &flow, all, arena);
    Text text = {arena};
    vec_each (block, &flow.blocks) {
        for (uint64_t at = block->address, end = at + block->size, next; at < end; at = next) {
            next = at + program_step_length(program, at);
            uint64_t address = program_origin(program, at);
            if (listing.count && vec_last(&listing).address == address) continue;
            text_truncate(&text, 0);
            if (!program_print_instruction(program, address, &text)) continue;
            /* Padding comes and goes with alignment. */
            if (strstr(text.data, "nop")) continue;
            Reading reading = read_instruction(text.data);
            drop_addresses(program, references_at(all, address), map_get(&parts, address) != NONE,
                           next + DELAY_REACH >= end && block->end != BLOCK_RETURNS, &reading);
            for (unsigned i = 0; i < reading.count; i++) {
                reading.hash = map_mix(reading.hash, reading.numbers[i]);
                if (numbers) vec_push(arena, numbers, reading.numbers[i]);
            }
            vec_push(arena, &listing, {address, reading.hash, reading.shape});
        }
    }
    return listing;
}
