#include "engine/decompile/calls/routines.h"

#include "base/words.h"
#include "engine/analysis/trial.h"
#include "engine/ir/evaluate_float.h"

enum {
    LARGEST = 700, /* Instructions. */
    SHORTEST_WORKER = 12,
    BUDGET = 3000,
};

/* Those with a second result come first, since their first is that of another. */
static const Routine routines[] = {
    {"__aeabi_idivmod", IR_SDIV, 4, 4, false, IR_SREM},
    {"__aeabi_uidivmod", IR_UDIV, 4, 4, false, IR_UREM},
    {"__aeabi_ldivmod", IR_SDIV, 8, 8, false, IR_SREM},
    {"__aeabi_uldivmod", IR_UDIV, 8, 8, false, IR_UREM},
    {"__aeabi_idiv|__divsi3", IR_SDIV, 4, 4},
    {"__aeabi_uidiv|__udivsi3", IR_UDIV, 4, 4},
    {"__modsi3", IR_SREM, 4, 4},
    {"__umodsi3", IR_UREM, 4, 4},
    {"__divdi3", IR_SDIV, 8, 8},
    {"__udivdi3", IR_UDIV, 8, 8},
    {"__moddi3", IR_SREM, 8, 8},
    {"__umoddi3", IR_UREM, 8, 8},
    {"__aeabi_l2d|__floatdidf", IR_SINT_TO_FLOAT, 8, 8},
    {"__aeabi_ul2d|__floatundidf", IR_UINT_TO_FLOAT, 8, 8},
    {"__aeabi_l2f|__floatdisf", IR_SINT_TO_FLOAT, 8, 4},
    {"__aeabi_ul2f|__floatundisf", IR_UINT_TO_FLOAT, 8, 4},
    {"__aeabi_d2lz|__fixdfdi", IR_FLOAT_TO_SINT, 8, 8},
    {"__aeabi_d2ulz|__fixunsdfdi", IR_FLOAT_TO_UINT, 8, 8},
    {"__aeabi_f2lz|__fixsfdi", IR_FLOAT_TO_SINT, 4, 8},
    {"__aeabi_f2ulz|__fixunssfdi", IR_FLOAT_TO_UINT, 4, 8},
#define FOR_SOFT_FLOATS(letter, mode, size)                                                        \
    {"__aeabi_" letter "add|__add" mode "3", IR_FADD, size, size},                                 \
        {"__aeabi_" letter "sub|__sub" mode "3", IR_FSUB, size, size},                             \
        {"__aeabi_" letter "rsub", IR_FSUB, size, size, true},                                     \
        {"__aeabi_" letter "mul|__mul" mode "3", IR_FMUL, size, size},                             \
        {"__aeabi_" letter "div|__div" mode "3", IR_FDIV, size, size},                             \
        {"__aeabi_" letter "cmpeq", IR_FEQ, size, 4},                                              \
        {"__aeabi_" letter "cmplt", IR_FLT, size, 4},                                              \
        {"__aeabi_" letter "cmple", IR_FLE, size, 4},                                              \
        {"__aeabi_" letter "cmpgt", IR_FLT, size, 4, true},                                        \
        {"__aeabi_" letter "cmpge", IR_FLE, size, 4, true},                                        \
        {"__aeabi_" letter "cmpun|__unord" mode "2", IR_FUNORDERED, size, 4},                      \
        {"__aeabi_i2" letter "|__floatsi" mode, IR_SINT_TO_FLOAT, 4, size},                        \
        {"__aeabi_ui2" letter "|__floatunsi" mode, IR_UINT_TO_FLOAT, 4, size},                     \
        {"__aeabi_" letter "2iz|__fix" mode "si", IR_FLOAT_TO_SINT, size, 4}, {                    \
        "__aeabi_" letter "2uiz|__fixuns" mode "si", IR_FLOAT_TO_UINT, size, 4                     \
    }
    FOR_SOFT_FLOATS("d", "df", 8),
    FOR_SOFT_FLOATS("f", "sf", 4),
    {"__aeabi_f2d|__extendsfdf2", IR_FRESIZE, 4, 8},
    {"__aeabi_d2f|__truncdfsf2", IR_FRESIZE, 8, 4},
};

/* ARM's routines take floats in integer registers even where other functions do not. */
static RoutineRegisters registers_of(const Convention *convention, const RegisterList *integers,
                                     const RegisterList *floats, IrClass class, unsigned size,
                                     unsigned index) {
    if (class == IR_CLASS_FLOAT && convention->floats_only_lead)
        return (RoutineRegisters){1, {floats->items[index]}};
    /* A second result is where a second operand would be. */
    unsigned first = integers->items[0] + index * size / 4;
    return (RoutineRegisters){size / 4, {first, first + 1}};
}

RoutineRegisters routine_operand(const Convention *convention, const Routine *routine,
                                 unsigned index) {
    return registers_of(convention, &convention->integers, &convention->floats,
                        ir_ops[routine->op].operand_class, routine->operand_size,
                        index ^ routine->is_swapped);
}

RoutineRegisters routine_result(const Convention *convention, const Routine *routine,
                                unsigned index) {
    return registers_of(convention, &convention->integer_results, &convention->float_results,
                        ir_ops[routine->op].result_class, routine->result_size, index);
}

typedef struct {
    const Decompiler *decompiler;
    uint32_t function;
    Arena *arena;
    Trial trial;
    Map visited; /* Steps, but for those of callees. */
    unsigned calls, fewest_calls,
        most_calls; /* In the latest run, and in those that were checked. */
    bool divides;
} Probe;

static unsigned shift_of_word(const Probe *probe, RoutineRegisters registers, unsigned word) {
    return registers.count == 2 && word != probe->decompiler->image->big_endian ? 32 : 0;
}

/* False unless it returns, having touched nothing but its frame and constants. */
static bool run(Probe *probe, const Routine *routine, const IrOperand operands[3]) {
    const Convention *convention = probe->decompiler->convention;
    Trial *trial = &probe->trial;
    trial->program = probe->decompiler->program;
    trial_begin(trial, probe->function, BUDGET);
    for (unsigned i = 0; i < ir_ops[routine->op].operand_count; i++) {
        RoutineRegisters registers = routine_operand(convention, routine, i);
        for (unsigned word = 0; word < registers.count; word++)
            trial->machine.registers[registers.items[word]] =
                operands[i].value >> shift_of_word(probe, registers, word);
    }
    IrInstruction ir;
    probe->calls = 0;
    for (unsigned depth = 0; trial->next != TRIAL_RETURN;) {
        if (!depth) map_put(probe->arena, &probe->visited, trial->next, 0);
        ir.count = 0;
        IrStep step = trial_step(trial, &ir);
        for (uint32_t i = 0; i < ir.count; i++)
            probe->divides |= ir.nodes[i].op == IR_UDIV || ir.nodes[i].op == IR_SDIV;
        if (step > IR_STEP_RETURN) return false;
        probe->calls += step == IR_STEP_CALL && !depth++;
        depth -= step == IR_STEP_RETURN && depth;
    }
    return true;
}

static bool gives(const Probe *probe, const Routine *routine, unsigned index,
                  const IrOperand operands[3]) {
    RoutineRegisters registers = routine_result(probe->decompiler->convention, routine, index);
    uint64_t result = 0;
    for (unsigned word = 0; word < registers.count; word++) {
        uint64_t part = probe->trial.machine.registers[registers.items[word]];
        result |= (registers.count == 2 ? (uint32_t)part : part)
                  << shift_of_word(probe, registers, word);
    }
    IrNode node = routine_node(routine, index);
    return (result & ir_mask(routine->result_size)) == ir_evaluate(&node, operands);
}

static bool computes(Probe *probe, const Routine *routine) {
    static const int64_t integers[][2] = {{0x123456789abcdef1, 0x7654321},
                                          {-0x3edcba9876543211, 0x1234567b},
                                          {1000003, -7},
                                          {-77777, -13},
                                          {5, 0x100000009},
                                          {INT64_MAX, 0x1f0000003},
                                          {0, 3},
                                          {81, 81},
                                          {0x40000001, 16},
                                          {-1, 1}};
    static const double floats[][2] = {{1234.625, 3.3},       {-77.7, 0.125}, {0.75, 0.75},
                                       {2e9, -1e-3},          {3, 1e30},      {0, 5},
                                       {__builtin_nan(""), 1}};
    const IrOpInfo *info = &ir_ops[routine->op];
    bool takes_floats = info->operand_class == IR_CLASS_FLOAT;
    unsigned size = routine->operand_size;
    unsigned count = takes_floats ? COUNT_OF(floats) - (info->result_class != IR_CLASS_BOOL)
                                  : COUNT_OF(integers);
    for (unsigned i = 0; i < count; i++) {
        IrOperand operands[3] = {0};
        if (routine->op == IR_FLOAT_TO_UINT && floats[i][0] < 0) continue;
        for (unsigned k = 0; k < info->operand_count; k++)
            operands[k] = (IrOperand){takes_floats ? ir_float_bits(floats[i][k], size)
                                                   : (uint64_t)integers[i][k] & ir_mask(size),
                                      size};
        if (!run(probe, routine, operands) || !gives(probe, routine, 0, operands) ||
            (routine->second_op != IR_CONST && !gives(probe, routine, 1, operands)))
            return false;
        probe->fewest_calls = i ? MIN(probe->fewest_calls, probe->calls) : probe->calls;
        probe->most_calls = MAX(probe->most_calls, probe->calls);
    }
    /* A processor that divides needs no routine for one word. */
    if (probe->divides && size == 4) return false;
    /* A program's own division, which has an answer for zero, is no routine. */
    for (int64_t dividend = -1; routine->op <= IR_SREM && dividend <= 1; dividend++) {
        IrOperand operands[3] = {{(uint64_t)dividend & ir_mask(size), size}, {0, size}};
        probe->divides = false;
        if (run(probe, routine, operands) && !probe->divides) return false;
    }
    return true;
}

/* Most functions go to memory with what they are given, or return it, and one run shows that. */
static bool may_be_routine(Probe *probe) {
    const Routine *widest = &(Routine){NULL, IR_UDIV, 8, 8};
    return run(probe, widest, (IrOperand[3]){{0x4093456741234567, 8}, {0x400a666640566666, 8}});
}

static bool went_everywhere(const Probe *probe) {
    Flow flow = program_flow(probe->decompiler->program, probe->function, probe->arena);
    vec_each (block, &flow.blocks) {
        for (uint32_t i = 0;
             map_get(&probe->visited, block->address) != NONE && i < block->edge_count; i++) {
            if (map_get(&probe->visited, flow.edges.items[block->first_edge + i].address) == NONE)
                return false;
        }
    }
    return true;
}

static const void *find_routine(Decompiler *decompiler, uint32_t function, Arena *scratch) {
    static const Routine none = {0};
    uint32_t size = decompiler->program->functions.items[function].instruction_count;
    if (size > LARGEST || !may_be_routine(&(Probe){decompiler, function, scratch})) return &none;
    for (const Routine *routine = routines; routine < routines + COUNT_OF(routines); routine++) {
        bool is_conversion = ir_ops[routine->op].operand_count == 1;
        unsigned integer_size =
            ir_ops[routine->op].operand_class == IR_CLASS_INT  ? routine->operand_size
            : ir_ops[routine->op].result_class == IR_CLASS_INT ? routine->result_size
                                                               : 0;
        /* With floats in hardware, only their conversions to and from 8 bytes are left. */
        if (routine->op >= IR_FADD && !decompiler->image->has_soft_floats &&
            !(is_conversion && integer_size == 8))
            continue;
        Probe probe = {decompiler, function, scratch};
        if (!computes(&probe, routine)) continue;
        /* A function that only calls a routine may do otherwise where the trials did not go. */
        bool does_the_work = size >= SHORTEST_WORKER && !probe.fewest_calls;
        if (does_the_work || (probe.most_calls <= 1 && went_everywhere(&probe))) return routine;
    }
    return &none;
}

const Routine *routine_of(Decompiler *decompiler, Callee callee) {
    const Image *image = decompiler->image;
    if (!decompiler->convention->has_routines) return NULL;
    const Symbol *symbol =
        callee.function == NONE
            ? NULL
            : image_symbol_at(image, decompiler->program->functions.items[callee.function].address);
    const char *name = symbol                  ? symbol->name
                       : callee.import != NONE ? image->imports.items[callee.import].name
                                               : "";
    for (size_t i = 0; text_starts_with(name, "__") && i < COUNT_OF(routines); i++) {
        if (words_contain(routines[i].names, name)) return &routines[i];
    }
    /* A function that the program or the user has named is shown by that name. */
    if (callee.function == NONE || (*name && *name != '_' && *name != '.') ||
        context_opinion(decompiler, decompiler->program->functions.items[callee.function].address)
            .type)
        return NULL;
    const Routine *routine = context_fact(decompiler, FACT_ROUTINE, callee.function, find_routine);
    return routine->names ? routine : NULL;
}
