/* The entry, calls and returns: where the convention meets the registers. */
#include "engine/decompile/lift/builder.h"

#include "engine/decompile/calls/routines.h"

enum { TAIL_WORDS = 12, MAX_LOOK_AHEAD = 4 };

static unsigned register_size(const Ssa *ssa, unsigned reg) {
    return ssa->semantics->registers[reg].size;
}

static void describe_registers(Builder *builder) {
    Ssa *ssa = builder->ssa;
    const Convention *convention = ssa->convention;
    for (unsigned reg = 0; reg < ssa->semantics->register_count; reg++) {
        bool is_kept = ssa->semantics->registers[reg].kind == REGISTER_SPECIAL ||
                       reg == ssa->semantics->stack_pointer;
        builder->after_call[reg] = is_kept || !register_size(ssa, reg)
                                       ? NULL
                                       : ssa_undefined(ssa, register_size(ssa, reg));
    }
    for (unsigned i = 0; i < convention->preserved.count; i++)
        builder->after_call[convention->preserved.items[i]] = NULL;
    for (unsigned i = 0; i < convention->fixed_count; i++) {
        unsigned reg = convention->fixed[i].reg;
        builder->after_call[reg] =
            ssa_const(ssa, register_size(ssa, reg), convention->fixed[i].value);
    }
    for (unsigned slot = 0; slot < SLOT_STACK; slot++) {
        uint32_t reg = call_argument_register(convention, slot);
        if (reg != NONE) builder->slot_bits[reg] = call_slot_bit(slot);
    }
    /* Where it is no argument, the second result still has a bit, to tell whether it was read. */
    uint32_t second = call_result_register(convention, 1);
    if (convention->aligns_pairs && !builder->slot_bits[second])
        builder->slot_bits[second] = call_slot_bit(SLOT_COUNT - 1);
}

void builder_enter(Builder *builder) {
    Ssa *ssa = builder->ssa;
    Value **registers = cells_of(&builder->registers, ssa->cursor);
    describe_registers(builder);
    for (unsigned reg = 0; reg < ssa->semantics->register_count; reg++) {
        Value *usual = builder->after_call[reg];
        bool has_name = !usual || builder->slot_bits[reg] ||
                        ssa->semantics->registers[reg].kind == REGISTER_GENERAL;
        if (!register_size(ssa, reg)) continue;
        registers[reg] = has_name ? ssa_leaf(ssa, SSA_INPUT, register_size(ssa, reg), reg) : usual;
    }
    registers[ssa->semantics->stack_pointer] = ssa_leaf(ssa, SSA_FRAME, ssa->word_size, 0);
    const Convention *convention = ssa->convention;
    if (convention->entry_register)
        registers[convention->entry_register] =
            ssa_leaf(ssa, SSA_ADDRESS, ssa->word_size, ssa->cursor->address);
    if (convention->global_pointer && ssa->image->global_pointer) {
        registers[convention->global_pointer] = builder->global_pointer =
            ssa_leaf(ssa, SSA_ADDRESS, ssa->word_size, ssa->image->global_pointer);
    }
    for (unsigned slot = 0; !ssa->parameters && slot < SLOT_STACK; slot++) {
        uint32_t reg = call_argument_register(ssa->convention, slot);
        if (reg != NONE)
            registers[reg] = ssa_leaf(ssa, SSA_PARAMETER, register_size(ssa, reg), slot);
    }
    for (uint32_t i = 0; ssa->parameters && i < ssa->parameters->ports.count; i++) {
        const Port *port = &ssa->parameters->ports.items[i];
        uint32_t reg = call_argument_register(ssa->convention, port->slot);
        if (reg == NONE) continue;
        Value *parameter = ssa_leaf(ssa, SSA_PARAMETER, port->size, port->slot);
        if (call_takes_pair(ssa, port->slot, port->size)) {
            registers[reg] = call_half(ssa, parameter, 0);
            registers[call_argument_register(convention, port->slot + 1u)] =
                call_half(ssa, parameter, 1);
        } else if (!port->offset) {
            registers[reg] = ssa_resize(ssa, parameter, register_size(ssa, reg), false);
        }
    }
}

typedef struct {
    Builder *builder;
    Call *call;
    Value *operands[1 + SLOT_COUNT];
    uint8_t slots[SLOT_COUNT];
    uint32_t count;
    Value *stack; /* What the callee's own stack offsets count from. */
} Site;

static Value *add_argument(Site *site, Port port) {
    unsigned slot = port.slot, size = port.size;
    Ssa *ssa = site->builder->ssa;
    uint32_t reg = call_argument_register(ssa->convention, slot);
    Value *value;
    if (reg != NONE && call_takes_pair(ssa, slot, size)) {
        value = builder_get(site->builder, reg);
        value = call_join(
            ssa, value,
            builder_get(site->builder, call_argument_register(ssa->convention, slot + 1)));
    } else if (reg != NONE) {
        value = builder_get(site->builder, reg);
        value = port.offset ? ssa_extract(ssa, value, port.offset, size)
                : size      ? ssa_resize(ssa, value, size, false)
                            : value;
    } else {
        unsigned skipped =
            ssa->image->big_endian && size ? ssa->word_size - MIN(size, ssa->word_size) : 0;
        Value *address = ssa_with_const(ssa, IR_ADD, site->stack,
                                        (uint64_t)call_stack_offset(ssa, slot) + skipped);
        value = ssa_emit(ssa, IR_LOAD, size ? size : ssa->word_size, address, NULL, NULL);
        value->is_argument = true;
    }
    site->slots[site->count - 1] = slot;
    return site->operands[site->count++] = value;
}

/* Every slot that the known parameters leave, and that may hold something. */
static void add_candidates(Site *site, uint64_t taken, uint64_t words) {
    Ssa *ssa = site->builder->ssa;
    bool is_survey_of_known = !ssa->parameters && site->call->callee.function != NONE;
    site->call->has_candidates = true;
    for (unsigned slot = 0; slot < SLOT_COUNT; slot++) {
        if (taken & call_slot_bit(slot)) continue;
        if (slot < SLOT_STACK) {
            uint32_t reg = call_argument_register(ssa->convention, slot);
            if (reg == NONE) continue;
            /* This spares the phis that would only merge what calls have left. */
            if (site->builder->pending.spoilt & ~site->builder->pending.written &
                call_slot_bit(slot)) {
                cells_of(&site->builder->registers, ssa->cursor)[reg] =
                    site->builder->after_call[reg];
            }
            add_argument(site, (Port){slot});
        } else if (words >> (slot - SLOT_STACK) & 1) {
            add_argument(site, (Port){slot})->is_guess = !is_survey_of_known;
        }
    }
}

/* The words of a tail call's arguments: those that it stored, or all that it was given. */
static uint64_t tail_words(const Site *site) {
    const Ssa *ssa = site->builder->ssa;
    uint64_t stored =
        site->builder->pending.words >> call_stack_offset(ssa, SLOT_STACK) / ssa->word_size;
    uint64_t given = 0;
    if (!ssa->parameters && site->call->callee.function != NONE) return (1u << TAIL_WORDS) - 1;
    for (uint32_t i = 0; ssa->parameters && i < ssa->parameters->ports.count; i++) {
        const Port *port = &ssa->parameters->ports.items[i];
        if (port->slot >= SLOT_STACK)
            given |= (uint64_t)(port->size > ssa->word_size ? 3 : 1) << (port->slot - SLOT_STACK);
    }
    uint64_t words = stored | given;
    return words ? UINT64_MAX >> __builtin_clzll(words) : 0;
}

/* How far one of the next instructions moves the stack pointer; 0 if none does. */
static int64_t next_adjustment(const Builder *builder, const Step *next) {
    const Code *code = builder->code;
    const Step *end = code->steps.items + code->steps.count;
    for (const Step *step = next; step && step < end && step - next < MAX_LOOK_AHEAD; step++) {
        const IrNode *nodes = code->nodes.items + step->first;
        if (code_last_op(code, step) >= IR_JUMP) return 0;
        for (uint32_t i = 0; i < step->count; i++) {
            const IrNode *sum = &nodes[nodes[i].operands[0]];
            if (nodes[i].op == IR_STORE) break;
            if (nodes[i].op != IR_PUT ||
                nodes[i].immediate != builder->ssa->semantics->stack_pointer)
                continue;
            if ((sum->op != IR_ADD && sum->op != IR_SUB) || nodes[sum->operands[1]].op != IR_CONST)
                return 0;
            /* A pop may as well restore a register, and says nothing. */
            if (nodes[1].op == IR_LOAD) return 0;
            return (sum->op == IR_ADD ? 1 : -1) *
                   ir_signed(nodes[sum->operands[1]].immediate, sum->size);
        }
    }
    return 0;
}

/* The register that a step pushes, or NONE. */
static uint32_t pushed_register(const Builder *builder, const Step *step) {
    const IrNode *nodes = builder->code->nodes.items + step->first;
    uint32_t stored = NONE;
    bool moves_stack = false;
    for (const IrNode *node = nodes; node < nodes + step->count; node++) {
        if (node->op == IR_STORE && nodes[node->operands[1]].op == IR_GET)
            stored = (uint32_t)nodes[node->operands[1]].immediate;
        moves_stack |=
            node->op == IR_PUT && node->immediate == builder->ssa->semantics->stack_pointer;
    }
    return moves_stack ? stored : NONE;
}

/* Code that stores its arguments, and does not push them, has no other use for a push. */
static Fillers find_fillers(const Builder *builder, const Step *next) {
    const Code *code = builder->code;
    const Step *end = code->steps.items + code->steps.count;
    Fillers fillers = {0};
    if (!builder->ssa->convention->callee_may_pop || builder->pending.pushed) return fillers;
    uint32_t count = 0, first = NONE;
    for (const Step *step = next; step && step < end && step - next < 2 * MAX_LOOK_AHEAD; step++) {
        if (code_last_op(code, step) >= IR_JUMP) break;
        uint32_t reg = pushed_register(builder, step);
        if (reg == NONE) continue;
        if (count == COUNT_OF(fillers.steps) || (count && reg != first)) return (Fillers){0};
        first = reg;
        fillers.steps[count++] = step;
    }
    fillers.bytes = count * builder->ssa->word_size;
    return fillers;
}

/* For a callee that does not say: a caller that tidies up calls cdecl, one that lowers the stack
 * again makes up for stdcall, and one that pushed and does neither leaves it to the callee. */
static uint32_t guess_pops(Builder *builder, const Step *next) {
    if (!builder->ssa->convention->callee_may_pop) return 0;
    int64_t adjustment = next_adjustment(builder, next);
    int64_t pushed = __builtin_ctzll(~builder->pending.pushed | (uint64_t)1 << 63) *
                     (int64_t)builder->ssa->word_size;
    uint32_t stored = (uint32_t)__builtin_ctzll(~builder->pending.words | (uint64_t)1 << 63);
    if (!adjustment && builder->fillers.bytes == stored * builder->ssa->word_size)
        adjustment = -(int64_t)builder->fillers.bytes;
    builder->has_guessed |= pushed || adjustment < 0;
    if (builder->guess == GUESS_NONE_DOES) return 0;
    if (builder->guess == GUESS_ALL_DO && pushed) return (uint32_t)pushed;
    if (adjustment < 0 && !pushed) return (uint32_t)-adjustment;
    return adjustment == pushed ? 0 : (uint32_t)pushed;
}

static void finish_call(Builder *builder, Value *call, const Step *next) {
    Ssa *ssa = builder->ssa;
    Callee callee = call->call->callee;
    const Effects *effects =
        callee.function == NONE ? NULL : call_effects(ssa->decompiler, callee.function);
    Value **registers = cells_of(&builder->registers, ssa->cursor);
    for (unsigned reg = 0; reg < ssa->semantics->register_count; reg++) {
        if (builder->after_call[reg] && (!effects || call_writes(effects, reg))) {
            registers[reg] = builder->after_call[reg];
            builder->pending.spoilt |= builder->slot_bits[reg];
            builder->pending.written &= ~builder->slot_bits[reg];
        }
    }
    for (unsigned slot = 0; slot < RESULT_COUNT; slot++) {
        uint32_t reg = call_result_register(ssa->convention, slot);
        if (reg == NONE || (effects && !call_writes(effects, reg))) continue;
        builder->pending.written |= builder->slot_bits[reg];
        if (call->call->results) {
            registers[reg] = call_result_value(ssa, call, slot, register_size(ssa, reg));
        } else {
            registers[reg] = ssa_emit(ssa, SSA_RESULT, register_size(ssa, reg), call, NULL, NULL);
            registers[reg]->immediate = slot;
        }
    }
    uint32_t pops = effects ? effects->pops : call_import_pops(ssa->decompiler, callee);
    builder->fillers = find_fillers(builder, next);
    if (pops == NONE) pops = guess_pops(builder, next);
    if (pops != builder->fillers.bytes) builder->fillers = (Fillers){0};
    Value *top = builder_get(builder, ssa->semantics->stack_pointer);
    builder_put(builder, ssa->semantics->stack_pointer, ssa_with_const(ssa, IR_ADD, top, pops));
    /* What is left above a stdcall's arguments was pushed for the call after it. */
    Pending *pending = &builder->pending;
    bool may_be_nested =
        ssa->convention->callee_may_pop && (pops || next_adjustment(builder, next) > 0 ||
                                            (call->call->parameters && call->count == 1));
    pending->registers = 0;
    pending->words = pending->pushed = may_be_nested ? pending->pushed : 0;
}

static void describe_callee(Ssa *ssa, Call *call) {
    call->api = call_api(ssa->decompiler, call->callee);
    if (call->api) {
        Parameters parameters =
            call_declared_parameters(ssa->decompiler, call->api->type, ssa->arena);
        Results results = call_declared_results(ssa->decompiler, call->api->type);
        call->parameters = arena_copy(ssa->arena, &parameters, sizeof parameters);
        call->results = arena_copy(ssa->arena, &results, sizeof results);
    } else if (call->callee.function != NONE && ssa->parameters) {
        call->parameters = call_parameters(ssa->decompiler, call->callee.function);
    }
}

static Value *emit_call(const Site *site) {
    Ssa *ssa = site->builder->ssa;
    Call *call = site->call;
    Value *value = ssa_new(ssa, IR_CALL,
                           call->results && call->results->count ? call->results->ports[0].size : 0,
                           site->count);
    memcpy(value->in, site->operands, site->count * sizeof *value->in);
    value->call = call;
    call->slots = arena_copy(ssa->arena, site->slots, site->count - 1);
    call->types = arena_new(ssa->arena, const Type *, site->count);
    return ssa_append(ssa, value);
}

/* System V for x86-64 has the number in al. */
static uint32_t told_float_count(Builder *builder) {
    const Ssa *ssa = builder->ssa;
    if (ssa->convention->return_address_size != 8 || ssa->convention->is_positional ||
        ssa->image->has_go_registers)
        return NONE;
    const Value *told =
        cells_of(&builder->registers, ssa->cursor)[call_result_register(ssa->convention, 0)];
    return told && ssa_is_const(told) && told->immediate <= ssa->convention->standard_floats
               ? (uint32_t)told->immediate
               : NONE;
}

static void inline_routine(Builder *builder, const Routine *routine) {
    Ssa *ssa = builder->ssa;
    Value *operands[2] = {0};
    for (unsigned i = 0; i < ir_ops[routine->op].operand_count; i++) {
        RoutineRegisters from = routine_operand(ssa->convention, routine, i);
        Value *first = builder_get(builder, from.items[0]);
        operands[i] = from.count == 2 ? call_join(ssa, first, builder_get(builder, from.items[1]))
                                      : ssa_extract(ssa, first, 0, routine->operand_size);
    }
    for (unsigned slot = 0; slot < ssa->convention->standard_integers; slot++)
        builder_put(builder, call_argument_register(ssa->convention, slot),
                    ssa_undefined(ssa, ssa->word_size));
    for (unsigned i = 0; i <= (routine->second_op != IR_CONST); i++) {
        RoutineRegisters to = routine_result(ssa->convention, routine, i);
        Value *result = ssa_make(ssa, routine_node(routine, i), operands[0], operands[1], NULL);
        for (unsigned word = 0; word < to.count; word++) {
            builder_put(builder, to.items[word],
                        to.count == 2
                            ? call_half(ssa, result, word)
                            : ssa_resize(ssa, result, register_size(ssa, to.items[word]), false));
        }
    }
    builder->pending.registers = 0;
}

void builder_call(Builder *builder, Callee callee, Value *target, const Step *next, bool is_tail) {
    Ssa *ssa = builder->ssa;
    const Routine *routine = routine_of(ssa->decompiler, callee);
    if (routine) {
        inline_routine(builder, routine);
        if (is_tail) builder_return(builder);
        return;
    }
    Site site = {builder, arena_new(ssa->arena, Call, 1), .count = 1};
    *site.call = (Call){callee, .is_tail = is_tail, .fresh = builder->pending.registers,
                        .float_count = told_float_count(builder)};
    describe_callee(ssa, site.call);
    const Function *function =
        callee.function == NONE ? NULL : &ssa->program->functions.items[callee.function];
    site.operands[0] = function ? ssa_leaf(ssa, SSA_ADDRESS, ssa->word_size, function->address)
                       : callee.import != NONE
                           ? ssa_leaf(ssa, SSA_IMPORT, ssa->word_size, callee.import)
                           : target;
    Value *top = builder_get(builder, ssa->semantics->stack_pointer);
    site.stack =
        is_tail ? ssa_leaf(ssa, SSA_FRAME, ssa->word_size, 0)
                : ssa_with_const(ssa, IR_ADD, top, -(uint64_t)ssa->convention->return_address_size);
    const Parameters *parameters = site.call->parameters;
    uint64_t taken = 0;
    for (uint32_t i = 0; parameters && i < parameters->ports.count; i++) {
        const Port *port = &parameters->ports.items[i];
        add_argument(&site, *port);
        taken |= (call_takes_pair(ssa, port->slot, port->size) ? 3 : 1) * call_slot_bit(port->slot);
    }
    if (!parameters || parameters->is_variadic) {
        add_candidates(&site, taken,
                       is_tail
                           ? tail_words(&site)
                           : builder->pending.words >> ssa->convention->home_size / ssa->word_size);
    }
    finish_call(builder, emit_call(&site), next);
    if (is_tail && !(function && function->flags & FUNCTION_NO_RETURN)) builder_return(builder);
}

/* Whether a float result was only put in the integer result's register on its way. */
static bool passes_through_integer(const Builder *builder, const Value *end) {
    const Value *integer = end->in[0];
    return builder->pending.registers & call_slot_bit(SLOT_FLOATS) &&
           integer == end->in[RESULT_FLOATS] && !ssa_is_number(integer, 0);
}

void builder_return(Builder *builder) {
    Ssa *ssa = builder->ssa;
    const Results *results = ssa->results;
    Value *end = ssa_new(ssa, IR_RETURN, 0, results ? results->count : RESULT_COUNT);
    for (unsigned i = 0; i < end->count; i++) {
        unsigned slot = results ? results->ports[i].slot : i;
        uint32_t reg = call_result_register(ssa->convention, slot);
        Value *value = reg == NONE ? ssa_undefined(ssa, 8) : builder_get(builder, reg);
        if (results && results->ports[i].size > value->size) {
            Value *high = builder_get(builder, call_result_register(ssa->convention, 1));
            value = call_join(ssa, value, high);
        }
        end->in[i] = results ? ssa_extract(ssa, value, 0, results->ports[i].size) : value;
    }
    if (ssa->convention->aligns_pairs)
        ssa->reads_second_result |= !(builder->pending.registers &
                                      builder->slot_bits[call_result_register(ssa->convention, 1)]);
    if (!results && passes_through_integer(builder, end))
        end->in[0] = ssa_undefined(ssa, ssa->word_size);
    end->node = ssa->cursor;
    ssa->cursor->end = end;
}
