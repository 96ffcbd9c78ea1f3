#include "engine/decompile/exceptions/follow.h"

enum {
    MOST_SLOTS = 32,
    MOST_BLOCKS = 512,
    STACK = 0x70000000,
    THREAD = 0x60000000,
    FRAME_REACH = 1 << 24
};

typedef enum { UNKNOWN, KNOWN, SELECTED /* Computed from the selector. */ } Certainty;

/* What is unknown has an arbitrary number, which still tells whether two are the same. */
typedef struct {
    uint64_t number;
    Certainty certainty;
} Term;

typedef struct {
    Term registers[IR_MAX_REGISTERS];
    struct {
        uint64_t address;
        Term held;
    } slots[MOST_SLOTS];
    unsigned slot_count;
    uint64_t seed;
} Machine;

typedef struct {
    uint32_t node; /* In the code; NONE if there was no store. */
    Term address, stored;
    bool is_of_stack; /* It stores the stack pointer. */
} Store;

typedef struct {
    Term condition;
    Store store;
    IrNode *head_load; /* Of the word where a thread's list of handlers starts. */
} Outcome;

static Term unknown(Machine *machine) {
    return (Term){machine->seed = map_mix(machine->seed, 1)};
}

static bool is_in_frame(Term address) {
    return address.certainty && (uint32_t)(address.number - STACK + FRAME_REACH) < 2 * FRAME_REACH;
}

static Term *slot_at(Machine *machine, uint64_t address) {
    for (unsigned i = 0; i < machine->slot_count; i++) {
        if (machine->slots[i].address == address) return &machine->slots[i].held;
    }
    return NULL;
}

static void remember(Machine *machine, Store store, Certainty least) {
    if (!is_in_frame(store.address)) return;
    Term *held = slot_at(machine, store.address.number);
    if (!held && store.stored.certainty >= least && machine->slot_count < MOST_SLOTS) {
        machine->slots[machine->slot_count].address = store.address.number;
        held = &machine->slots[machine->slot_count++].held;
    }
    if (held) *held = store.stored;
}

static Term compute(const IrNode *nodes, const IrNode *node, const Term *terms) {
    IrOperand operands[3] = {0};
    Certainty least = SELECTED, most = KNOWN;
    bool is_absorbed = false;
    for (unsigned i = 0; i < ir_ops[node->op].operand_count; i++) {
        Term term = terms[node->operands[i]];
        unsigned size = nodes[node->operands[i]].size;
        operands[i] = (IrOperand){term.number & ir_mask(size), size};
        least = MIN(least, term.certainty);
        most = MAX(most, term.certainty);
        is_absorbed |= term.certainty && ((node->op == IR_AND && !term.number) ||
                                          (node->op == IR_OR && term.number == ir_mask(size)));
    }
    uint64_t number = ir_evaluate(node, operands);
    is_absorbed |= (node->op == IR_XOR || node->op == IR_SUB) && !number && node->size >= 4;
    return (Term){number, least || is_absorbed ? most : UNKNOWN};
}

/* Only values that are at least so certain are kept in memory. */
static Outcome run(Ssa *ssa, const Code *code, const Step *step, Machine *machine, Certainty kept) {
    IrNode *nodes = code->nodes.items + step->first;
    Term terms[IR_MAX_NODES];
    Outcome outcome = {.store.node = NONE};
    ssa_spend(ssa, 1 + step->count / 4);
    if (code_last_op(code, step) == IR_CALL) return outcome;
    for (uint32_t i = 0; i < step->count; i++) {
        const IrNode *node = &nodes[i];
        Term first = ir_ops[node->op].operand_count ? terms[node->operands[0]] : (Term){0};
        const Term *held =
            node->op == IR_LOAD && first.certainty ? slot_at(machine, first.number) : NULL;
        terms[i] = node->op == IR_CONST   ? (Term){node->immediate, KNOWN}
                   : node->op == IR_GET   ? machine->registers[node->immediate]
                   : held                 ? *held
                   : ir_is_pure(node->op) ? compute(nodes, node, terms)
                                          : unknown(machine);
        if (node->op == IR_PUT) machine->registers[node->immediate] = first;
        if (node->op == IR_LOAD && first.certainty && first.number == THREAD)
            outcome.head_load = &nodes[i];
        if (node->op == IR_BRANCH) outcome.condition = first;
        if (node->op != IR_STORE) continue;
        const IrNode *source = &nodes[node->operands[1]];
        outcome.store =
            (Store){step->first + i, first, terms[node->operands[1]],
                    source->op == IR_GET && source->immediate == ssa->semantics->stack_pointer};
        remember(machine, outcome.store, kept);
    }
    return outcome;
}

static void forget_scratch(const Ssa *ssa, Machine *machine) {
    Machine before = *machine;
    for (unsigned reg = 0; reg < ssa->semantics->register_count; reg++) {
        if (ssa->semantics->registers[reg].kind != REGISTER_SPECIAL)
            machine->registers[reg] = unknown(machine);
    }
    for (unsigned i = 0; i < ssa->convention->preserved.count; i++) {
        unsigned reg = ssa->convention->preserved.items[i];
        machine->registers[reg] = before.registers[reg];
    }
    unsigned top = ssa->semantics->stack_pointer;
    machine->registers[top] =
        ssa->exceptions->regions.is_by_state ? unknown(machine) : before.registers[top];
}

bool follow_calls(const Ssa *ssa, const Step *step, const char *name) {
    const ApiFunction *api = call_api(ssa->decompiler, step->callee);
    if (api || step->callee.function == NONE) return api && text_equal(api->name, name);
    const Symbol *symbol =
        image_symbol_at(ssa->image, ssa->program->functions.items[step->callee.function].address);
    return symbol && text_ends_with(symbol->name, name);
}

unsigned follow_pad_register(const Ssa *ssa, unsigned index) {
    bool is_argument = ssa->convention->link_register || (index && ssa->convention->is_positional);
    return is_argument ? call_argument_register(ssa->convention, index)
                       : call_result_register(ssa->convention, index);
}

typedef struct {
    uint32_t block;
    Machine machine;
    uint32_t step_count;
    bool is_plain;
} Path;

bool follow_starts_catch(const Ssa *ssa, const Step *step) {
    return follow_calls(ssa, step, "__cxa_begin_catch") ||
           follow_calls(ssa, step, "__cxa_get_exception_ptr");
}

/* Clang may start several catches with one call, and only then tell them apart. */
static void look_past_start(Ssa *ssa, const Code *code, Path *path, Dispatch *dispatch) {
    const Block *block = &code->flow.blocks.items[path->block];
    uint32_t end = code->first_step[path->block + 1];
    Term condition = {0};
    for (uint32_t s = dispatch->entry; block->end == BLOCK_BRANCHES && s < end; s++) {
        condition = run(ssa, code, &code->steps.items[s], &path->machine, SELECTED).condition;
        if (code_last_op(code, &code->steps.items[s]) == IR_CALL)
            forget_scratch(ssa, &path->machine);
    }
    if (condition.certainty != SELECTED) return;
    uint32_t next = code->flow.edges.items[block->first_edge + !condition.number].block;
    if (next == NONE || code->first_step[next] == code->first_step[next + 1]) return;
    for (uint32_t s = dispatch->entry; s + 1 < end; s++)
        vec_push(ssa->arena, &dispatch->opening, s);
    dispatch->entry = code->first_step[next];
}

/* Takes a path through its block. True if the catch starts there. */
static bool advance(Ssa *ssa, const Code *code, Path *path, Dispatch *dispatch, Term *condition) {
    for (uint32_t s = code->first_step[path->block]; s < code->first_step[path->block + 1]; s++) {
        const Step *step = &code->steps.items[s];
        if (follow_starts_catch(ssa, step)) {
            dispatch->entry = s;
            look_past_start(ssa, code, path, dispatch);
            return true;
        }
        Outcome outcome = run(ssa, code, step, &path->machine, SELECTED);
        IrOp op = code_last_op(code, step);
        bool is_effect =
            op == IR_CALL || (outcome.store.node != NONE && !is_in_frame(outcome.store.address));
        *condition = outcome.condition;
        if (op == IR_CALL) forget_scratch(ssa, &path->machine);
        path->is_plain &= !is_effect;
        bool keeps_selector = outcome.store.stored.certainty == SELECTED && !ssa->is_to_run;
        if (!is_effect && !keeps_selector && op != IR_BRANCH && op != IR_JUMP)
            vec_push(ssa->arena, &dispatch->steps, s);
    }
    return false;
}

Dispatch follow_dispatch(Ssa *ssa, const Code *code, uint32_t block, int64_t selector) {
    Dispatch dispatch = {NONE};
    VEC(Path) paths = {0};
    Map seen = {0};
    Path path = {block, .is_plain = true};
    /* Any register may be what the frame is reached by. */
    for (unsigned reg = 0; reg < ssa->semantics->register_count; reg++)
        path.machine.registers[reg] = (Term){STACK + 0x10000 * reg, KNOWN};
    path.machine.registers[follow_pad_register(ssa, 1)] = (Term){(uint64_t)selector, SELECTED};
    vec_push(ssa->arena, &paths, path);
    while (paths.count && seen.count < MOST_BLOCKS) {
        path = vec_pop(&paths);
        if (map_get(&seen, path.block) != NONE) continue;
        map_put(ssa->arena, &seen, path.block, 0);
        dispatch.steps.count = path.step_count;
        Term condition = {0};
        if (advance(ssa, code, &path, &dispatch, &condition)) {
            dispatch.is_plain = path.is_plain;
            return dispatch;
        }
        const Block *own = &code->flow.blocks.items[path.block];
        dispatch.may_go_on |=
            own->end == BLOCK_RETURNS || own->end == BLOCK_TAIL_CALL || own->end == BLOCK_SWITCHES;
        if (own->end == BLOCK_SWITCHES) return dispatch;
        bool is_decided = own->end == BLOCK_BRANCHES && condition.certainty == SELECTED;
        path.step_count = dispatch.steps.count;
        path.is_plain &= is_decided || own->edge_count == 1;
        for (uint32_t i = 0; i < own->edge_count; i++) {
            path.block = code->flow.edges.items[own->first_edge + i].block;
            if (path.block != NONE && !(is_decided && i == condition.number))
                vec_push(ssa->arena, &paths, path);
        }
    }
    dispatch.may_go_on |= paths.count > 0;
    return dispatch;
}

typedef struct {
    Ssa *ssa;
    Code *code;
    uint32_t *states;
    bool *is_seen;
    VEC(Store) stores;
    VEC(IrNode *) head_loads;
    uint64_t record; /* The function's entry in the thread's list of handlers; 0 if not found. */
    unsigned state_offset;
    Machine body; /* Where the function first has a state. */
    bool has_body;
} StateFinder;

static void note_step(StateFinder *finder, uint32_t s, Machine *machine) {
    Ssa *ssa = finder->ssa;
    const Step *step = &finder->code->steps.items[s];
    const Term *state = slot_at(machine, finder->record + finder->state_offset);
    finder->states[s] = state && state->certainty ? (uint32_t)state->number : NONE;
    if (finder->states[s] < INT32_MAX && !finder->has_body) {
        finder->body = *machine;
        finder->has_body = true;
    }
    Outcome outcome = run(ssa, finder->code, step, machine, KNOWN);
    Store store = outcome.store;
    if (outcome.head_load) vec_push(ssa->arena, &finder->head_loads, outcome.head_load);
    if (code_last_op(finder->code, step) == IR_CALL) forget_scratch(ssa, machine);
    if (store.node == NONE || !store.address.certainty) return;
    vec_push(ssa->arena, &finder->stores, store);
    if (store.address.number == THREAD && is_in_frame(store.stored) && !finder->record)
        finder->record = store.stored.number;
}

static void find_states_from(StateFinder *finder, uint32_t block, const Machine *machine) {
    const Code *code = finder->code;
    VEC(Path) paths = {0};
    if (!finder->is_seen[block]) vec_push(finder->ssa->arena, &paths, {block, *machine});
    finder->is_seen[block] = true;
    while (paths.count) {
        Path path = vec_pop(&paths);
        for (uint32_t s = code->first_step[path.block]; s < code->first_step[path.block + 1]; s++)
            note_step(finder, s, &path.machine);
        const Block *own = &code->flow.blocks.items[path.block];
        for (uint32_t i = 0; i < own->edge_count; i++) {
            path.block = code->flow.edges.items[own->first_edge + i].block;
            if (path.block == NONE || finder->is_seen[path.block]) continue;
            finder->is_seen[path.block] = true;
            ssa_spend(finder->ssa, 32);
            vec_push(finder->ssa->arena, &paths, path);
        }
    }
}

uint32_t *follow_states(Ssa *ssa, Code *code) {
    Exceptions *exceptions = ssa->exceptions;
    bool has_scopes = exceptions->regions.kind == TABLE_SCOPES;
    StateFinder finder = {ssa, code, arena_new(ssa->arena, uint32_t, code->steps.count),
                          arena_new(ssa->arena, bool, code->flow.blocks.count),
                          .state_offset = has_scopes ? 12 : 8};
    memset(finder.states, 0xff, code->steps.count * sizeof *finder.states);
    Machine machine = {0};
    for (unsigned reg = 0; reg < ssa->semantics->register_count; reg++) {
        bool is_base = ssa->semantics->registers[reg].kind == REGISTER_SPECIAL;
        machine.registers[reg] = is_base ? (Term){THREAD, KNOWN} : unknown(&machine);
    }
    machine.registers[ssa->semantics->stack_pointer] = (Term){STACK, KNOWN};
    find_states_from(&finder, code->flow.entry, &machine);
    if (!finder.record) return finder.states;
    uint64_t frame = finder.record + finder.state_offset + 4,
             own = finder.body.registers[EBP].number, saved = finder.record - (has_scopes ? 8 : 4);
    const Term *stack = NULL;
    vec_each (store, &finder.stores) {
        if (!stack && store->address.number == saved && is_in_frame(store->stored) &&
            store->stored.number <= saved && store->is_of_stack)
            stack = &store->stored;
    }
    bool saves_stack = stack;
    exceptions->frame_bias = (int32_t)(frame - own);
    exceptions->stack_bias = saves_stack ? (int32_t)(stack->number - own) : 0;
    /* A handler starts with the runtime's ebp, and in no state that it has not set itself. */
    machine.registers[ssa->semantics->stack_pointer] = unknown(&machine);
    machine.registers[EBP] = (Term){frame, KNOWN};
    for (uint32_t b = 0; b < code->flow.blocks.count; b++) find_states_from(&finder, b, &machine);
    vec_each (load, &finder.head_loads) (*load)->immediate = ACCESS_IS_MACHINERY;
    vec_each (store, &finder.stores) {
        uint64_t at = store->address.number;
        if (at == THREAD || (at >= finder.record && at < frame) || (saves_stack && at == saved))
            code->nodes.items[store->node].immediate = ACCESS_IS_MACHINERY;
    }
    return finder.states;
}
