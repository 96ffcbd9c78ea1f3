/* Cuts a function's blocks wherever an exception may leave them, and adds the ways that it takes.
 */
#include <inttypes.h>

#include "engine/decompile/exceptions/follow.h"

enum { MOST_LANDINGS = 1024 };

typedef struct {
    Ssa *ssa;
    const Code *code; /* As it was. */
    Code cut;
    const Regions *regions;
    uint32_t *states;   /* By step. */
    uint32_t *block_of; /* By step. */
    bool *starts;       /* By step: a way leads there. */
    uint32_t *piece_of; /* By step, for those. */
    Map step_at;
    VEC(Landing *) landings;
    Map landing_numbers, identities, openings;
    Unwind *covers; /* By range: its landings. */
    struct Return {
        Landing *landing;
        uint32_t step;   /* Where the function goes on, or NONE. */
        uint32_t epilog; /* Plus 1: the block that it jumps to, if that has the return. */
    } * returns;         /* By block. */
    VEC(Role) roles;
    IndexVec first_step;
    VEC(struct Wire) wires;
} Cutter;

/* An edge whose block is not there yet. One of the three says where it leads. */
struct Wire {
    uint32_t edge, old_block, step;
    const Landing *landing;
};

/* Linkers give equal funclets one body, which analysis leaves to one of their functions. */
static void borrow_funclet(Ssa *ssa, Flow *flow, uint64_t address, Map *borrowed) {
    uint32_t owner = program_function_containing(ssa->program, address);
    if (owner == NONE || owner == ssa->function || map_get(borrowed, address) != NONE) return;
    Flow other = program_flow(ssa->program, owner, ssa->arena);
    uint32_t entry = vec_lower_bound(&other.blocks, address), first = flow->blocks.count;
    ssa_spend(ssa, 16 * (uint64_t)other.blocks.count);
    if (entry == other.blocks.count || other.blocks.items[entry].address != address) return;
    IndexVec taken = {0};
    vec_push(ssa->arena, &taken, entry);
    map_put(ssa->arena, borrowed, address, first);
    for (uint32_t i = 0; i < taken.count; i++) {
        Block block = other.blocks.items[taken.items[i]];
        for (uint32_t k = 0; k < block.edge_count; k++) {
            Edge edge = other.edges.items[block.first_edge + k];
            if (edge.block != NONE && map_get(borrowed, edge.address) == NONE) {
                map_put(ssa->arena, borrowed, edge.address, first + taken.count);
                vec_push(ssa->arena, &taken, edge.block);
            }
            vec_push(ssa->arena, &flow->edges,
                     {edge.address, edge.block == NONE ? NONE : map_get(borrowed, edge.address)});
        }
        block.first_edge = flow->edges.count - block.edge_count;
        vec_push(ssa->arena, &flow->blocks, block);
    }
}

static void borrow_funclets(Ssa *ssa, Flow *flow, const Regions *regions) {
    Map borrowed = {0};
    vec_each (clause, &regions->clauses) {
        if (clause->kind != CLAUSE_CATCH) continue;
        for (uint32_t b = 0, count = borrowed.count ? 0 : flow->blocks.count; b < count; b++)
            map_put(ssa->arena, &borrowed, flow->blocks.items[b].address, b);
        borrow_funclet(ssa, flow, clause->code, &borrowed);
    }
}

void exceptions_read(Ssa *ssa, Flow *flow) {
    Regions regions = {0};
    for (uint32_t b = 0; ssa->image->exception_tables.count && b < flow->blocks.count; b++) {
        /* Blocks that touch are looked up at once. */
        Range code = {flow->blocks.items[b].address, flow->blocks.items[b].size};
        while (b + 1 < flow->blocks.count &&
               flow->blocks.items[b + 1].address == code.address + code.size)
            code.size += flow->blocks.items[++b].size;
        regions_read(ssa->image, code, ssa->arena, &regions);
    }
    if (!regions.latest || flow->entry >= flow->blocks.count) return;
    if (regions.is_cut) ssa_warn(ssa, "its table of exceptions is too large, and was read in part");
    borrow_funclets(ssa, flow, &regions);
    ssa->exceptions = arena_copy(ssa->arena, &(Exceptions){regions}, sizeof(Exceptions));
}

/* Where a funclet's return sends the function: an address, or the index of one in the table. */
static uint32_t resumption(const Cutter *cutter, const Landing *landing, uint32_t block) {
    const Code *code = cutter->code;
    unsigned result = call_result_register(cutter->ssa->convention, 0);
    const uint64_t *listed = landing->clause.resumes;
    if (listed[0] && !listed[1]) return map_get(&cutter->step_at, listed[0]);
    uint64_t target = 0;
    for (uint32_t s = code->first_step[block]; s < code->first_step[block + 1]; s++) {
        const IrNode *nodes = code->nodes.items + code->steps.items[s].first;
        uint64_t constant = 0;
        for (const IrNode *node = nodes; node < nodes + code->steps.items[s].count; node++) {
            const IrNode *source = &nodes[node->operands[0]];
            if (node->op == IR_CONST) constant = node->immediate;
            if (node->op == IR_PUT && node->immediate == result)
                target = constant + (source->op == IR_ADD ? target : 0);
        }
    }
    return map_get(&cutter->step_at, listed[0] && target < 2 ? listed[target] : target);
}

static void find_returns(Cutter *cutter, Landing *landing) {
    Ssa *ssa = cutter->ssa;
    const Flow *flow = &cutter->code->flow;
    Map seen = {0};
    IndexVec work = {0};
    vec_push(ssa->arena, &work, cutter->block_of[landing->entry]);
    while (work.count) {
        uint32_t b = vec_pop(&work);
        if (b == NONE || map_get(&seen, b) != NONE) continue;
        map_put(ssa->arena, &seen, b, 0);
        ssa_spend(ssa, 1);
        const Block *block = &flow->blocks.items[b];
        uint32_t next = block->edge_count == 1 ? flow->edges.items[block->first_edge].block : NONE;
        bool is_catch = landing->clause.kind == CLAUSE_CATCH;
        bool shares_epilog = is_catch && next != NONE &&
                             flow->blocks.items[next].end == BLOCK_RETURNS &&
                             resumption(cutter, landing, next) == NONE;
        uint32_t step = is_catch && (shares_epilog || block->end == BLOCK_RETURNS)
                            ? resumption(cutter, landing, b)
                            : NONE;
        if (step == NONE && block->end != BLOCK_RETURNS) {
            for (uint32_t i = 0; i < block->edge_count; i++)
                vec_push(ssa->arena, &work, flow->edges.items[block->first_edge + i].block);
            continue;
        }
        if (step == NONE && landing->clause.kind == CLAUSE_CATCH)
            ssa_warn(ssa, "it is not known where the catch at 0x%" PRIx64 " goes on",
                     landing->clause.code);
        if (step != NONE) cutter->starts[step] = true;
        cutter->returns[b] = (struct Return){landing, step, shares_epilog ? next + 1 : 0};
    }
}

/* False if the pad only ends the program, as that of a noexcept function does. */
static bool find_catch(Cutter *cutter, Landing *landing) {
    Ssa *ssa = cutter->ssa;
    Dispatch dispatch = follow_dispatch(ssa, cutter->code, cutter->block_of[landing->entry],
                                        landing->clause.selector);
    if (dispatch.entry == NONE) return ssa->is_to_run || dispatch.may_go_on || landing->clause.type;
    if (ssa->is_to_run && !dispatch.is_plain) return true;
    landing->entry = dispatch.entry;
    landing->detour = dispatch.steps;
    landing->opening = dispatch.opening;
    landing->is_dispatched = true;
    return true;
}

/* NULL if it is not to be shown. */
static Landing *new_landing(Cutter *cutter, Clause clause, uint64_t filter) {
    Ssa *ssa = cutter->ssa;
    Landing landing = {clause, filter, .entry = map_get(&cutter->step_at, clause.code)};
    if (landing.entry == NONE && clause.kind != CLAUSE_FINALLY && clause.code) {
        ssa_warn(ssa, "the handler of exceptions at 0x%" PRIx64 " is left out", clause.code);
        return NULL;
    }
    if (clause.kind == CLAUSE_PAD && !find_catch(cutter, &landing)) return NULL;
    uint64_t key = map_mix(
        map_mix(map_mix(0, landing.entry == NONE ? clause.code : landing.entry), clause.type),
        filter + clause.kind);
    if (map_get(&cutter->identities, key) == NONE)
        map_put(ssa->arena, &cutter->identities, key, cutter->identities.count);
    landing.identity = map_get(&cutter->identities, key);
    Landing *kept = arena_copy(ssa->arena, &landing, sizeof landing);
    if (kept->entry == NONE) return kept;
    cutter->starts[kept->entry] = true;
    if (clause.kind >= CLAUSE_CATCH && clause.kind != CLAUSE_EXCEPT) find_returns(cutter, kept);
    return kept;
}

static Landing *landing_for(Cutter *cutter, Clause clause, uint64_t filter) {
    Ssa *ssa = cutter->ssa;
    uint64_t key =
        map_mix(map_mix(map_mix(map_mix(0, clause.code), clause.type), (uint64_t)clause.selector),
                filter + clause.kind);
    uint32_t number = map_get(&cutter->landing_numbers, key);
    if (number != NONE) return cutter->landings.items[number];
    if (cutter->landings.count >= MOST_LANDINGS) {
        ssa_warn(ssa, "it has too many handlers of exceptions, and some are left out");
        return NULL;
    }
    Landing *landing = new_landing(cutter, clause, filter);
    map_put(ssa->arena, &cutter->landing_numbers, key, cutter->landings.count);
    vec_push(ssa->arena, &cutter->landings, landing);
    return landing;
}

static bool saves_frame(const Ssa *ssa, const Code *code, const Step *step) {
    const IrNode *nodes = code->nodes.items + step->first;
    if (ssa->exceptions->regions.is_by_state || code_last_op(code, step) != IR_STORE) return false;
    const IrNode *stored = &nodes[nodes[step->count - 1].operands[1]];
    return stored->op == IR_GET && stored->immediate == call_argument_register(ssa->convention, 1);
}

/* Whether a store goes by the frame pointer. Its number is the same on both of Intel's. */
static bool stores_local(const Ssa *ssa, const Code *code, const Step *step) {
    enum { ARM_FRAME_POINTER = 29 };
    const IrNode *nodes = code->nodes.items + step->first,
                 *address = &nodes[nodes[step->count - 1].operands[0]],
                 *base = address->op == IR_ADD ? &nodes[address->operands[0]] : address;
    return base->op == IR_GET &&
           base->immediate == (ssa->convention->link_register ? ARM_FRAME_POINTER : EBP);
}

/* The steps of a funclet that cleans up. A reader gets only what it leaves in the frame, which is
 * how clang passes a variable to the catch. */
static IndexVec cleanup_steps(Cutter *cutter, uint64_t address) {
    Ssa *ssa = cutter->ssa;
    const Code *code = cutter->code;
    uint32_t first = map_get(&cutter->step_at, address),
             b = first == NONE ? NONE : cutter->block_of[first];
    BlockEnd end = b == NONE ? BLOCK_INVALID : code->flow.blocks.items[b].end;
    IndexVec steps = {0};
    bool counts = ssa->is_to_run;
    if (end != BLOCK_RETURNS && end != BLOCK_TAIL_CALL) {
        if (counts) ssa_warn(ssa, "the clean-up at 0x%" PRIx64 " is left out", address);
        return steps;
    }
    for (uint32_t s = first; s < code->first_step[b + 1]; s++) {
        const Step *step = &code->steps.items[s];
        IrOp op = code_last_op(code, step);
        bool is_local = op == IR_STORE && stores_local(ssa, code, step);
        ssa_spend(ssa, 4);
        counts |= is_local;
        if (op == IR_RETURN || (s == first && saves_frame(ssa, code, step)) ||
            (!ssa->is_to_run && (op == IR_CALL || op == IR_JUMP || (op == IR_STORE && !is_local))))
            continue;
        if (op == IR_JUMP) code->nodes.items[step->first + step->count - 1].op = IR_CALL;
        vec_push(ssa->arena, &steps, s);
    }
    return counts ? steps : (IndexVec){0};
}

/* Microsoft's runtime calls the clean-ups in turn, and then the catch. */
static Landing *after_cleanups(Cutter *cutter, Clause clause, Landing *landing) {
    Ssa *ssa = cutter->ssa;
    for (uint32_t i = clause.cleanup_count; landing && i--;) {
        uint64_t address = cutter->regions->cleanups.items[clause.first_cleanup + i],
                 key = map_mix(map_mix(1, address), (uintptr_t)landing);
        uint32_t number = map_get(&cutter->landing_numbers, key);
        if (number != NONE) {
            landing = cutter->landings.items[number];
            continue;
        }
        Landing cleanup = {landing->clause, .identity = landing->identity, .entry = NONE,
                           .detour = cleanup_steps(cutter, address), .next = landing};
        if (!cleanup.detour.count) continue;
        landing = arena_copy(ssa->arena, &cleanup, sizeof cleanup);
        map_put(ssa->arena, &cutter->landing_numbers, key, cutter->landings.count);
        vec_push(ssa->arena, &cutter->landings, landing);
    }
    return landing;
}

static bool has_landing(const Unwind *unwind, const Landing *landing) {
    vec_each (other, &unwind->landings) {
        if (*other == landing) return true;
    }
    return false;
}

/* False if there is none. */
static bool find_landings(Cutter *cutter) {
    Ssa *ssa = cutter->ssa;
    const Regions *regions = cutter->regions;
    bool has_one = false;
    cutter->covers = arena_new(ssa->arena, Unwind, regions->ranges.count);
    vec_each (range, &regions->ranges) {
        Unwind *cover = &cutter->covers[range - regions->ranges.items];
        uint64_t filter = 0;
        ssa_spend(ssa, 1 + range->count);
        for (uint32_t i = 0; i < range->count; i++) {
            Clause clause = regions->clauses.items[range->first + i];
            bool is_elsewhere =
                clause.kind == CLAUSE_FILTER && map_get(&cutter->step_at, clause.code) == NONE;
            bool is_folded = clause.kind == CLAUSE_CLEANUP && !ssa->is_to_run;
            Landing *landing =
                is_elsewhere || is_folded ? NULL : landing_for(cutter, clause, filter);
            landing = after_cleanups(cutter, clause, landing);
            filter = is_elsewhere ? clause.code : 0;
            if (landing && !has_landing(cover, landing))
                vec_push(ssa->arena, &cover->landings, landing);
            has_one |= landing != NULL;
        }
    }
    return has_one;
}

static bool is_call(const Cutter *cutter, uint32_t s) {
    const Step *step = &cutter->code->steps.items[s];
    return code_last_op(cutter->code, step) == IR_CALL && step->helper == HELPER_NONE;
}

/* The landings of a step, or NULL. */
static const Unwind *cover_of(const Cutter *cutter, uint32_t s) {
    const Ssa *ssa = cutter->ssa;
    uint64_t key = cutter->states ? cutter->states[s] : cutter->code->steps.items[s].address;
    /* Windows on x86-64 goes by where a call returns to. */
    if (!cutter->states && cutter->regions->kind != TABLE_ITANIUM &&
        ssa->convention->return_address_size && is_call(cutter, s))
        key += program_step_length(ssa->program, key);
    const ProtectedRange *range = regions_at(cutter->regions, key);
    const Unwind *cover = range ? &cutter->covers[range - cutter->regions->ranges.items] : NULL;
    return cover && cover->landings.count ? cover : NULL;
}

static Block *open_block(Cutter *cutter, uint64_t address) {
    Arena *arena = cutter->ssa->arena;
    Flow *flow = &cutter->cut.flow;
    vec_push(arena, &cutter->first_step, cutter->cut.steps.count);
    vec_push(arena, &cutter->roles, {0});
    vec_push(arena, &flow->blocks, {address, .first_edge = flow->edges.count});
    return &vec_last(&flow->blocks);
}

/* From the latest block. */
static void add_edge(Cutter *cutter, Edge edge, struct Wire wire) {
    Flow *flow = &cutter->cut.flow;
    wire.edge = flow->edges.count;
    vec_push(cutter->ssa->arena, &cutter->wires, wire);
    vec_push(cutter->ssa->arena, &flow->edges, edge);
    vec_last(&flow->blocks).edge_count++;
}

/* Ends the latest block before an address. It is a site if it has a cover. */
static void close_block(Cutter *cutter, uint64_t end, const Unwind *cover, bool goes_on) {
    Flow *flow = &cutter->cut.flow;
    Block *block = &vec_last(&flow->blocks);
    block->size = (uint32_t)(end - MIN(block->address, end));
    block->end = goes_on ? BLOCK_GOES_ON : BLOCK_STOPS;
    if (goes_on) add_edge(cutter, (Edge){end, flow->blocks.count}, (struct Wire){0, NONE, NONE});
    if (!cover) return;
    Unwind unwind = {{block->address, block->size}, goes_on, cover->landings};
    vec_last(&cutter->roles).unwind = arena_copy(cutter->ssa->arena, &unwind, sizeof unwind);
    vec_each (landing, &cover->landings)
        add_edge(cutter, (Edge){(*landing)->clause.code}, (struct Wire){0, NONE, NONE, *landing});
}

/* Microsoft's 32-bit code runs its own __finally by calling it. Gives its block, if it is one. */
static uint32_t finally_called(const Cutter *cutter, const Step *step) {
    const Code *code = cutter->code;
    if (!cutter->states || code_last_op(code, step) != IR_CALL) return NONE;
    const IrNode *nodes = code->nodes.items + step->first,
                 *target = &nodes[nodes[step->count - 1].operands[0]];
    uint32_t s = target->op == IR_CONST ? map_get(&cutter->step_at, target->immediate) : NONE;
    return s != NONE && cutter->returns[cutter->block_of[s]].landing ? s : NONE;
}

static void copy_step(Cutter *cutter, uint32_t s) {
    const Code *code = cutter->code;
    Step step = code->steps.items[s];
    uint32_t inner = finally_called(cutter, &step);
    if (inner == NONE) vec_push(cutter->ssa->arena, &cutter->cut.steps, step);
    for (uint32_t i = inner; inner != NONE && i + 1 < code->first_step[cutter->block_of[inner] + 1];
         i++) {
        ssa_spend(cutter->ssa, 16);
        vec_push(cutter->ssa->arena, &cutter->cut.steps, code->steps.items[i]);
    }
}

static void copy_ending(Cutter *cutter, uint32_t b) {
    const Flow *flow = &cutter->code->flow;
    Block old = flow->blocks.items[b], *block = &vec_last(&cutter->cut.flow.blocks);
    struct Return back = cutter->returns[b];
    *block = (Block){block->address,    (uint32_t)(old.address + old.size - block->address),
                     block->first_edge, 0,
                     old.end,           old.table,
                     old.entry_size,    old.has_mode_bit};
    for (uint32_t i = 0; !back.landing && i < old.edge_count; i++) {
        Edge edge = flow->edges.items[old.first_edge + i];
        add_edge(cutter, edge, (struct Wire){0, edge.block, NONE});
    }
    if (!back.landing) return;
    const uint32_t *firsts = cutter->code->first_step;
    for (uint32_t s = firsts[back.epilog - !!back.epilog]; back.epilog && s < firsts[back.epilog];
         s++)
        copy_step(cutter, s);
    vec_last(&cutter->cut.steps).count = 0;
    vec_last(&cutter->roles).finishes = back.landing;
    block->end = back.step == NONE ? BLOCK_STOPS : BLOCK_GOES_ON;
    if (back.step != NONE) add_edge(cutter, (Edge){0}, (struct Wire){0, NONE, back.step});
}

static void cut_block(Cutter *cutter, uint32_t b) {
    const Code *code = cutter->code;
    const Block *old = &code->flow.blocks.items[b];
    bool anything_faults = cutter->regions->kind == TABLE_SCOPES;
    uint32_t first = code->first_step[b], end = code->first_step[b + 1];
    open_block(cutter, old->address);
    for (uint32_t s = first; s < end; s++) {
        cutter->piece_of[s] = cutter->cut.flow.blocks.count - 1;
        copy_step(cutter, s);
        const Unwind *cover = cover_of(cutter, s);
        IrOp op = code_last_op(code, &code->steps.items[s]);
        bool is_last = s + 1 == end;
        if (op == IR_BRANCH || op == IR_JUMP || op == IR_RETURN) continue;
        IrOp next_op = is_last ? IR_JUMP : code_last_op(code, &code->steps.items[s + 1]);
        bool changes = !is_last && (cutter->starts[s + 1] || cover != cover_of(cutter, s + 1));
        bool leaves = next_op == IR_BRANCH || next_op == IR_JUMP || next_op == IR_RETURN;
        bool is_site = cover && (is_call(cutter, s) || (anything_faults && (changes || leaves)));
        if (!is_site && (is_last || !(cutter->starts[s + 1] || (changes && anything_faults))))
            continue;
        uint64_t next = is_last ? old->address + old->size : code->steps.items[s + 1].address;
        bool stops = is_last && old->end == BLOCK_STOPS;
        close_block(cutter, next, is_site ? cover : NULL, !stops);
        if (stops) return;
        open_block(cutter, next);
    }
    copy_ending(cutter, b);
}

static void add_landing(Cutter *cutter, Landing *landing) {
    landing->block = cutter->cut.flow.blocks.count;
    open_block(cutter, landing->clause.code)->end =
        landing->entry == NONE && !landing->next ? BLOCK_STOPS : BLOCK_GOES_ON;
    vec_last(&cutter->roles).landing = landing;
    vec_each (s, &landing->detour) copy_step(cutter, *s);
    if (landing->next) add_edge(cutter, (Edge){0}, (struct Wire){0, NONE, NONE, landing->next});
    if (landing->entry == NONE) return;
    if (landing->opening.count) {
        uint32_t shared = map_get(&cutter->openings, landing->identity), next = landing->block + 1;
        add_edge(cutter, (Edge){0, shared == NONE ? next : shared}, (struct Wire){0, NONE, NONE});
        if (shared != NONE) return;
        map_put(cutter->ssa->arena, &cutter->openings, landing->identity, next);
        open_block(cutter, cutter->code->steps.items[landing->entry].address);
        vec_each (s, &landing->opening) copy_step(cutter, *s);
    }
    add_edge(cutter, (Edge){0}, (struct Wire){0, NONE, landing->entry});
}

/* An __except of 32-bit code starts by loading the stack pointer, and a 64-bit funclet by saving
 * the address of the frame. The landing knows both. */
static void drop_first_step(const Cutter *cutter, Code *code, const Landing *landing) {
    if (landing->entry == NONE) return;
    const Ssa *ssa = cutter->ssa;
    Step *step = &code->steps.items[landing->entry];
    if (!step->count) return;
    const IrNode *nodes = code->nodes.items + step->first, *last = &nodes[step->count - 1];
    bool loads_stack = cutter->states && last->op == IR_PUT &&
                       last->immediate == ssa->semantics->stack_pointer &&
                       nodes[last->operands[0]].op == IR_LOAD;
    if (loads_stack || (landing->clause.kind == CLAUSE_CATCH && saves_frame(ssa, code, step)))
        step->count = 0;
}

/* `catch` says what these two do. */
static void hide_catch_calls(const Ssa *ssa, Code *code) {
    vec_each (step, &code->steps) {
        if (code_last_op(code, step) != IR_CALL) continue;
        if (follow_calls(ssa, step, "__cxa_end_catch")) step->helper = HELPER_PROBE;
        if (follow_starts_catch(ssa, step)) step->helper = HELPER_CATCHES;
    }
}

static void index_steps(Cutter *cutter) {
    Ssa *ssa = cutter->ssa;
    const Code *code = cutter->code;
    cutter->block_of = arena_new(ssa->arena, uint32_t, code->steps.count);
    cutter->piece_of = arena_new(ssa->arena, uint32_t, code->steps.count);
    cutter->starts = arena_new(ssa->arena, bool, code->steps.count);
    cutter->returns = arena_new(ssa->arena, struct Return, code->flow.blocks.count);
    for (uint32_t b = code->flow.blocks.count; b--;) {
        for (uint32_t s = code->first_step[b + 1]; s-- > code->first_step[b];) {
            cutter->block_of[s] = b;
            map_put(ssa->arena, &cutter->step_at, code->steps.items[s].address, s);
        }
    }
}

/* A 64-bit function starts by putting -2 in a word that only the runtime reads. */
static void drop_unwind_help(Code *code) {
    for (uint32_t s = code->first_step[code->flow.entry];
         s < code->first_step[code->flow.entry + 1]; s++) {
        const Step *step = &code->steps.items[s];
        if (code_last_op(code, step) == IR_CALL) return;
        if (code_last_op(code, step) != IR_STORE) continue;
        IrNode *nodes = code->nodes.items + step->first, *store = &nodes[step->count - 1];
        const IrNode *stored = &nodes[store->operands[1]];
        if (stored->op != IR_CONST || stored->immediate != (uint64_t)-2) continue;
        store->immediate = ACCESS_IS_MACHINERY;
        return;
    }
}

static bool may_catch(const Ssa *ssa) {
    vec_each (clause, &ssa->exceptions->regions.clauses) {
        if (clause->kind != CLAUSE_CLEANUP || ssa->is_to_run) return true;
    }
    return false;
}

void exceptions_add_sites(Ssa *ssa, Code *code) {
    Cutter cutter = {ssa, code, {.nodes = code->nodes}, &ssa->exceptions->regions};
    if (cutter.regions->is_by_state) cutter.states = follow_states(ssa, code);
    if (!cutter.states && cutter.regions->kind == TABLE_FUNCTION_INFO) drop_unwind_help(code);
    if (!may_catch(ssa)) return;
    index_steps(&cutter);
    if (!find_landings(&cutter)) return;
    if (cutter.regions->kind == TABLE_ITANIUM && !ssa->is_to_run) hide_catch_calls(ssa, code);
    vec_each (landing, &cutter.landings) {
        if (*landing) drop_first_step(&cutter, code, *landing);
    }
    uint32_t *first_piece = arena_new(ssa->arena, uint32_t, code->flow.blocks.count);
    for (uint32_t b = 0; b < code->flow.blocks.count; b++) {
        first_piece[b] = cutter.cut.flow.blocks.count;
        cut_block(&cutter, b);
    }
    vec_each (landing, &cutter.landings) {
        if (*landing) add_landing(&cutter, *landing);
    }
    for (uint32_t b = 0; b < code->flow.blocks.count; b++) {
        uint32_t epilog = cutter.returns[b].epilog;
        if (epilog) cutter.cut.flow.blocks.items[first_piece[epilog - 1]].is_folded = true;
    }
    vec_each (wire, &cutter.wires) {
        Edge *edge = &cutter.cut.flow.edges.items[wire->edge];
        edge->block = wire->landing             ? wire->landing->block
                      : wire->step != NONE      ? cutter.piece_of[wire->step]
                      : wire->old_block != NONE ? first_piece[wire->old_block]
                                                : edge->block;
    }
    vec_push(ssa->arena, &cutter.first_step, cutter.cut.steps.count);
    cutter.cut.first_step = cutter.first_step.items;
    cutter.cut.flow.entry = first_piece[code->flow.entry];
    ssa->exceptions->roles = cutter.roles.items;
    *code = cutter.cut;
}
