#include "engine/evidence/hidden/code.h"

enum {
    BUDGET = 1 << 20,
    REACH_BEFORE = 112,
    REACH_AFTER = 48,
    MOST_USES = 8,
    MOST_CALLS = 64,
    MOST_DATA = 12,
    ANCHOR_REACH = 4096,
};

typedef struct FunctionFacts {
    bool has_constants, has_loops, has_unrolled;
    ConstantVec constants; /* By address. */
    XorSiteVec loops, unrolled;
} FunctionFacts;

CodeReader code_reader(const Program *program) {
    return (CodeReader){program, .budget = BUDGET};
}

static FunctionFacts *facts_of(CodeReader *reader, uint32_t function) {
    if (map_get(&reader->by_function, function) == NONE) {
        map_put(&reader->arena, &reader->by_function, function, reader->facts.count);
        vec_push(&reader->arena, &reader->facts, {0});
    }
    return &reader->facts.items[map_get(&reader->by_function, function)];
}

/* Whether something is yet to be learnt about a function, and can be afforded. */
static bool should_learn(CodeReader *reader, uint32_t function, bool *is_known) {
    uint32_t cost = reader->program->functions.items[function].instruction_count;
    if (*is_known || cost > reader->budget) return false;
    reader->budget -= cost;
    return *is_known = true;
}

static ConstantVec constants_of(CodeReader *reader, uint32_t function) {
    FunctionFacts *facts = facts_of(reader, function);
    if (should_learn(reader, function, &facts->has_constants)) {
        Flow flow = program_flow(reader->program, function, &reader->arena);
        vec_each (block, &flow.blocks)
            constants_of_block(reader->program, block, &reader->arena, &facts->constants);
    }
    return facts->constants;
}

static XorSiteVec loops_of(CodeReader *reader, uint32_t function) {
    FunctionFacts *facts = facts_of(reader, function);
    if (reader->program->semantics && should_learn(reader, function, &facts->has_loops))
        xor_sites_in_loops(reader->program, function, &reader->arena, &facts->loops);
    return facts->loops;
}

static XorSiteVec unrolled_of(CodeReader *reader, uint32_t function) {
    FunctionFacts *facts = facts_of(reader, function);
    if (reader->program->semantics && should_learn(reader, function, &facts->has_unrolled))
        xor_sites_unrolled(reader->program, function, &reader->arena, &facts->unrolled);
    return facts->unrolled;
}

static void add_once(Arena *arena, AddressVec *values, uint64_t value) {
    vec_each (known, values) {
        if (*known == value) return;
    }
    vec_push(arena, values, value);
}

void code_surroundings(CodeReader *reader, uint32_t function, uint64_t address,
                       Surroundings *around) {
    const Program *program = reader->program;
    uint64_t first = address - MIN(address, REACH_BEFORE), end = address + REACH_AFTER, offset;
    ConstantVec constants = constants_of(reader, function);
    for (uint32_t i = vec_lower_bound(&constants, first);
         i < constants.count && constants.items[i].address < end; i++) {
        add_once(&reader->arena, &around->constants, constants.items[i].value);
    }
    ReferenceSpan span = program_references_from(program, function);
    for (uint32_t i = vec_lower_bound(&span, first); i < span.count && span.items[i].from < end;
         i++) {
        const Reference *reference = &span.items[i];
        if (reference->kind != REFERENCE_ADDRESS && reference->kind != REFERENCE_READ) continue;
        const Pointer *pointer = image_pointer_at(program->image, reference->to);
        if (pointer && pointer->import != NONE) continue;
        uint64_t target = pointer ? pointer->target : reference->to;
        if (around->data.count < MOST_DATA && program_function_at(program, target) == NONE &&
            image_address_to_offset(program->image, target, &offset))
            add_once(&reader->arena, &around->data, offset);
    }
}

/* Compilers for AArch64 reach neighbouring objects from one anchor, which may be all that has a
 * reference. So data without a use of its own has those of the nearest anchor before it. */
static IndexVec uses_of(CodeReader *reader, uint64_t offset, uint64_t size) {
    IndexVec uses = string_uses(reader->program, offset, MAX(size, 1), &reader->arena);
    for (uint64_t reach = 16; !uses.count && reach <= ANCHOR_REACH && reach <= offset; reach *= 2) {
        uses = string_uses(reader->program, offset - reach, reach, &reader->arena);
    }
    uses.count = MIN(uses.count, MOST_USES);
    return uses;
}

Surroundings code_around_data(CodeReader *reader, uint64_t offset, uint64_t size) {
    Surroundings around = {0};
    IndexVec uses = uses_of(reader, offset, size);
    vec_each (use, &uses) {
        const Reference *reference = &reader->program->references.items[*use];
        code_surroundings(reader, reference->function, reference->from, &around);
    }
    return around;
}

typedef struct {
    XorSite site;
    uint64_t distance;
} Choice;

/* The nearest after the use is best. One before it, or with another constant key, is far worse. */
static void consider(Choice *best, XorSite site, uint64_t at, uint64_t use, uint64_t handicap,
                     const XorKey *key) {
    uint64_t distance = (at >= use ? at - use : (use - at) + (1 << 16)) + handicap;
    if (site.key && key->size == 1 && site.key != key->bytes[0]) distance += 1 << 24;
    if (!best->site.address || distance < best->distance) *best = (Choice){site, distance};
}

static uint32_t callee_of(const Program *program, const Reference *reference) {
    if (reference->kind != REFERENCE_CALL && reference->kind != REFERENCE_JUMP) return NONE;
    uint32_t callee = program_function_at(program, reference->to);
    if (callee == NONE) return NONE;
    const Function *function = &program->functions.items[callee];
    return function->import != NONE ? NONE : function->target != NONE ? function->target : callee;
}

/* A loop in the function, or else in one that it calls, as a wrapper that allocates does. */
static XorSite loop_in_or_under(CodeReader *reader, uint32_t function) {
    XorSiteVec loops = loops_of(reader, function);
    ReferenceSpan span = program_references_from(reader->program, function);
    for (uint32_t i = 0; !loops.count && i < span.count && span.count <= MOST_USES; i++) {
        uint32_t callee = callee_of(reader->program, &span.items[i]);
        if (callee != NONE) loops = loops_of(reader, callee);
    }
    return loops.count ? loops.items[0] : (XorSite){0};
}

XorSite code_find_decoder(CodeReader *reader, const HiddenString *string) {
    const Program *program = reader->program;
    Choice best = {0};
    IndexVec uses = uses_of(reader, string->place.offset, string->place.size);
    vec_each (index, &uses) {
        const Reference *use = &program->references.items[*index];
        XorSiteVec own = loops_of(reader, use->function);
        vec_each (site, &own) consider(&best, *site, site->address, use->from, 0, &string->key);
        own = unrolled_of(reader, use->function);
        vec_each (site, &own) consider(&best, *site, site->address, use->from, 16, &string->key);
        ReferenceSpan span = program_references_from(program, use->function);
        uint32_t first = vec_lower_bound(&span, use->from);
        for (uint32_t i = first; i < MIN(span.count, first + MOST_CALLS); i++) {
            uint32_t callee = callee_of(program, &span.items[i]);
            XorSite site = callee == NONE ? (XorSite){0} : loop_in_or_under(reader, callee);
            if (site.address) consider(&best, site, span.items[i].from, use->from, 0, &string->key);
        }
    }
    return best.site;
}
