#include "engine/decompile/calls/habits.h"

#include "engine/decompile/calls/survey.h"
#include "engine/ir/interpreter.h"

enum { MAX_STEPS = 64, MAX_SITES = 8, STEPS_AFTER_CALL = 12, MAX_SAVES = 48 };
enum { FEWEST_WITNESSES = 2, MAX_REFERENCES = 64, MOST_STEPS_OF_CALL = 4 };

/* What a straight run of code does with registers. */
typedef struct {
    RegisterSet used;  /* As they came, and not just to save them or to change a part. */
    RegisterSet saved; /* Stored as they came. */
    RegisterSet written;
    RegisterSet unread; /* Since they were last written. */
} Habits;

static void note_operand(Habits *habits, const IrNode *user, unsigned index,
                         const IrNode *operand) {
    unsigned reg = (unsigned)operand->immediate;
    if (operand->op != IR_GET) return;
    registers_remove(&habits->unread, reg);
    if (registers_have(&habits->written, reg) || (user->op == IR_INSERT && !index)) return;
    registers_add(user->op == IR_STORE && index ? &habits->saved : &habits->used, reg);
}

/* Up to the first instruction that goes elsewhere, whose operation it gives; else IR_CONST. */
static IrOp read_habits(const Program *program, uint64_t at, unsigned steps, Habits *habits,
                        IrInstruction *ir) {
    for (; steps-- && program_lift(program, at, ir); at += ir->length) {
        bool is_live[IR_MAX_NODES] = {0};
        for (uint32_t i = ir->count; i--;) {
            const IrNode *node = &ir->nodes[i];
            is_live[i] |= !ir_is_pure(node->op) && node->op != IR_GET;
            for (unsigned k = 0; k < ir_ops[node->op].operand_count; k++)
                is_live[node->operands[k]] |= is_live[i];
        }
        for (const IrNode *node = ir->nodes; node < ir->nodes + ir->count; node++) {
            for (unsigned k = 0; is_live[node - ir->nodes] && k < ir_ops[node->op].operand_count;
                 k++)
                note_operand(habits, node, k, &ir->nodes[node->operands[k]]);
            if (node->op >= IR_JUMP && node->op <= IR_TRAP) return node->op;
            if (node->op != IR_PUT) continue;
            registers_add(&habits->written, (unsigned)node->immediate);
            registers_add(&habits->unread, (unsigned)node->immediate);
        }
    }
    return IR_CONST;
}

static bool is_listed(const RegisterList *list, unsigned reg) {
    return memchr(list->items, (int)reg, list->count);
}

bool habits_is_fragment(Decompiler *decompiler, uint32_t function, Arena *scratch) {
    const Program *program = decompiler->program;
    const Convention *convention = decompiler->convention;
    if (!convention->link_register) return false;
    Habits habits = {0};
    IrOp end = read_habits(program, program->functions.items[function].address, MAX_STEPS, &habits,
                           arena_new(scratch, IrInstruction, 1));
    bool is_whole =
        program->functions.items[function].block_count == 1 && (end == IR_RETURN || end == IR_JUMP);
    for (unsigned reg = 0; reg < program->semantics->register_count; reg++) {
        RegisterKind kind = program->semantics->registers[reg].kind;
        bool is_argument = is_listed(&convention->integers, reg);
        bool is_preserved = is_listed(&convention->preserved, reg);
        if ((kind != REGISTER_GENERAL && kind != REGISTER_FLAG) ||
            reg == program->semantics->stack_pointer || reg == convention->link_register ||
            (reg && reg == convention->platform_register))
            continue;
        if (registers_have(&habits.used, reg) && !is_argument) return true;
        if (!is_whole || kind == REGISTER_FLAG) continue;
        /* It stores or sets what it has not saved, or computes something only to leave it. */
        bool is_written = registers_have(&habits.written, reg);
        if (is_preserved ? is_written != registers_have(&habits.saved, reg)
                         : !is_argument && registers_have(&habits.saved, reg))
            return true;
        if (registers_have(&habits.unread, reg) && !is_preserved &&
            !(end == IR_RETURN ? is_listed(&convention->integer_results, reg) : is_argument) &&
            !registers_have(&habits.used, reg) && end == IR_RETURN)
            return true;
    }
    return false;
}

/* What a register held at some point, plus a number. */
typedef struct {
    uint32_t base; /* NONE if nothing is known. */
    uint64_t offset;
} Symbolic;

typedef struct {
    Symbolic registers[IR_MAX_REGISTERS];
    /* A register that was stored as it came, or that was last written by a load, and the place. */
    Symbolic saved_at[IR_MAX_REGISTERS], loaded_from[IR_MAX_REGISTERS];
} Tracker;

static void track_instruction(Tracker *tracker, const IrInstruction *ir) {
    Symbolic values[IR_MAX_NODES];
    for (uint32_t i = 0; i < ir->count; i++) {
        const IrNode *node = &ir->nodes[i];
        values[i] = node->op == IR_GET ? tracker->registers[node->immediate] : (Symbolic){NONE};
        if (!ir_ops[node->op].operand_count) continue;
        const IrNode *first = &ir->nodes[node->operands[0]];
        Symbolic a = values[node->operands[0]];
        if ((node->op == IR_ADD || node->op == IR_SUB) && !node->lane &&
            ir->nodes[node->operands[1]].op == IR_CONST) {
            uint64_t by = (uint64_t)ir_signed(ir->nodes[node->operands[1]].immediate, node->size);
            values[i] = (Symbolic){a.base, node->op == IR_ADD ? a.offset + by : a.offset - by};
        } else if (node->op == IR_STORE) {
            Symbolic stored = values[node->operands[1]];
            if (stored.base < IR_MAX_REGISTERS && !stored.offset)
                tracker->saved_at[stored.base] = a;
        } else if (node->op == IR_PUT) {
            tracker->registers[node->immediate] = a;
            tracker->loaded_from[node->immediate] =
                first->op == IR_LOAD ? values[first->operands[0]] : (Symbolic){NONE};
        }
    }
}

/* Calls are passed over, and all that was loaded before one is forgotten. */
static void track_block(const Program *program, const Block *block, Tracker *tracker,
                        IrInstruction *ir, bool stops_at_call) {
    for (uint64_t at = block->address; at - block->address < block->size; at += ir->length) {
        if (!program_lift(program, at, ir)) return;
        IrOp last = ir->count ? ir->nodes[ir->count - 1].op : IR_CONST;
        if (last == IR_RETURN || (last == IR_CALL && stops_at_call)) return;
        if (last != IR_CALL) track_instruction(tracker, ir);
        if (last == IR_CALL) memset(tracker->loaded_from, 0xff, sizeof tracker->loaded_from);
    }
}

RegisterSet habits_restored(Decompiler *decompiler, const Flow *flow, Arena *scratch) {
    enum { LATER_TOP = IR_MAX_REGISTERS };
    const Program *program = decompiler->program;
    const Convention *convention = decompiler->convention;
    unsigned top = program->semantics->stack_pointer, count = 0;
    RegisterSet restored = {0};
    if (flow->entry >= flow->blocks.count) return restored;
    IrInstruction *ir = arena_new(scratch, IrInstruction, 1);
    Tracker *entry = memset(arena_new(scratch, Tracker, 2), 0xff, sizeof *entry), *end = entry + 1;
    for (unsigned reg = 0; reg < IR_MAX_REGISTERS; reg++) entry->registers[reg] = (Symbolic){reg};
    Block first = flow->blocks.items[flow->entry];
    first.size = MIN(first.size, 4 * MAX_SAVES);
    track_block(program, &first, entry, ir, true);
    for (unsigned reg = 0; reg < program->semantics->register_count; reg++) {
        if (entry->saved_at[reg].base != top || is_listed(&convention->preserved, reg) ||
            reg == convention->integer_results.items[0] || reg == convention->link_register)
            continue;
        registers_add(&restored, reg);
        count++;
    }
    vec_each (block, &flow->blocks) {
        if (block->end == BLOCK_TAIL_CALL) count = 0;
        if (count < 2 || block->end != BLOCK_RETURNS) continue;
        *end = *entry;
        memset(end->loaded_from, 0xff, sizeof end->loaded_from);
        end->registers[top] = (Symbolic){LATER_TOP};
        track_block(program, block, end, ir, false);
        for (unsigned reg = 0; reg < program->semantics->register_count; reg++) {
            Symbolic from = end->loaded_from[reg];
            /* The stack pointer ends as it began, which shows where it was before. */
            if (from.base == LATER_TOP)
                from = end->registers[top].base == LATER_TOP
                           ? (Symbolic){top, from.offset - end->registers[top].offset}
                           : (Symbolic){top, from.offset + entry->registers[top].offset};
            if (!registers_have(&restored, reg) ||
                (from.base == top && from.offset == entry->saved_at[reg].offset))
                continue;
            registers_remove(&restored, reg);
            count--;
        }
    }
    /* One alone may have been pushed and popped only to align the stack. */
    return count < 2 ? (RegisterSet){0} : restored;
}

static void find_sites(const Program *program, uint64_t callee, AddressVec *sites, Arena *arena) {
    ReferenceIndexSpan span = program_references_to(program, callee, 1);
    for (uint32_t i = 0; i < MIN(span.count, MAX_REFERENCES) && sites->count < MAX_SITES; i++) {
        const Reference *reference = &program->references.items[span.items[i]];
        if (reference->function == NONE) continue;
        const Function *from = &program->functions.items[reference->function];
        if (from->import != NONE && from->address != callee && !sites->count)
            find_sites(program, from->address, sites, arena);
        if (reference->kind == REFERENCE_CALL) vec_push(arena, sites, reference->from);
    }
}

/* How many of an import's first calls are followed by a use of what each register then holds. */
typedef struct {
    uint8_t sites, first_argument, first_result, second_result;
    uint8_t lost_result; /* Those after which it is overwritten unread. */
} Aftermath;

/* Where a call returns to. It may take several steps. */
static uint64_t after_call(const Program *program, uint64_t at, IrInstruction *ir) {
    for (unsigned steps = 0; steps < MOST_STEPS_OF_CALL && program_lift(program, at, ir); steps++) {
        at += ir->length;
        if (ir->count && ir->nodes[ir->count - 1].op == IR_CALL) break;
    }
    return at;
}

static const void *find_aftermath(Decompiler *decompiler, uint32_t import, Arena *scratch) {
    const Program *program = decompiler->program;
    const Convention *convention = decompiler->convention;
    IrInstruction *ir = arena_new(scratch, IrInstruction, 1);
    uint32_t first = call_result_register(convention, 0),
             second = call_result_register(convention, 1);
    AddressVec sites = {0};
    find_sites(program, decompiler->image->imports.items[import].slot, &sites, scratch);
    Aftermath aftermath = {(uint8_t)sites.count};
    vec_each (site, &sites) {
        Habits habits = {0};
        uint64_t next = after_call(program, *site, ir);
        if (program_function_containing(program, next) !=
            program_function_containing(program, *site))
            continue;
        IrOp end = read_habits(program, next, STEPS_AFTER_CALL, &habits, ir);
        bool is_read = registers_have(&habits.used, first) || registers_have(&habits.saved, first);
        bool is_left = !registers_have(&habits.written, first);
        bool may_be_passed = is_left && end == IR_CALL && first == convention->integers.items[0] &&
                             convention->standard_integers;
        aftermath.first_result += is_read || may_be_passed;
        aftermath.lost_result += !is_left || end == IR_CALL;
        /* Elsewhere the first argument's register is also the result's, and shows nothing. */
        if (convention->return_address_size != 8) continue;
        aftermath.first_argument += registers_have(&habits.used, convention->integers.items[0]);
        aftermath.second_result += second != NONE && (registers_have(&habits.used, second) ||
                                                      registers_have(&habits.saved, second));
    }
    return context_keep(decompiler, &aftermath, sizeof aftermath);
}

static const Aftermath *aftermath_of(Decompiler *decompiler, uint32_t import) {
    static const Aftermath nothing = {0};
    if (import == NONE) return &nothing;
    return context_fact(decompiler, FACT_IMPORT_AFTERMATH, import, find_aftermath);
}

bool habits_import_keeps_all(Decompiler *decompiler, uint32_t import) {
    const Aftermath *aftermath = aftermath_of(decompiler, import);
    return 4 * aftermath->first_argument > aftermath->sites;
}

bool habits_import_gives_pair(Decompiler *decompiler, uint32_t import) {
    return aftermath_of(decompiler, import)->second_result;
}

bool habits_import_is_ignored(Decompiler *decompiler, uint32_t import) {
    const Aftermath *aftermath = aftermath_of(decompiler, import);
    return !aftermath->first_result && aftermath->lost_result >= FEWEST_WITNESSES;
}

typedef struct {
    uint64_t possible, prepared;
} ImportSlots;

static const void *find_slots(Decompiler *decompiler, uint32_t import, Arena *scratch) {
    const Program *program = decompiler->program;
    AddressVec sites = {0};
    find_sites(program, decompiler->image->imports.items[import].slot, &sites, scratch);
    uint64_t undefined = 0, prepared = 0;
    vec_each (site, &sites) {
        uint32_t caller = program_function_containing(program, *site);
        if (caller == NONE) continue;
        vec_each (call, &survey_of(decompiler, caller)->import_calls) {
            undefined |= call->import == import ? call->undefined : 0;
            prepared |= call->import == import ? call->prepared : 0;
        }
    }
    ImportSlots slots = {(undefined & -undefined) - 1, prepared};
    /* If another call sets up more, it is variadic. */
    if (prepared & ~slots.possible) slots.possible = UINT64_MAX;
    return context_keep(decompiler, &slots, sizeof slots);
}

static const ImportSlots *slots_of(Decompiler *decompiler, uint32_t import) {
    return context_fact(decompiler, FACT_IMPORT_SLOTS, import, find_slots);
}

uint64_t habits_import_slots(Decompiler *decompiler, uint32_t import) {
    return slots_of(decompiler, import)->possible;
}

uint64_t habits_import_prepared(Decompiler *decompiler, uint32_t import) {
    return slots_of(decompiler, import)->prepared;
}

static bool load_or_zero(void *image, uint64_t address, unsigned size, uint64_t *value) {
    if (!image_read(image, address, size, value)) *value = 0;
    return true;
}

static bool store_nothing(void *image, uint64_t address, unsigned size, uint64_t value) {
    (void)image, (void)address, (void)size, (void)value;
    return true;
}

static const void *find_resolved(Decompiler *decompiler, uint32_t resolver, Arena *scratch) {
    const Program *program = decompiler->program;
    IrInstruction *ir = arena_new(scratch, IrInstruction, 1);
    IrMachine machine = {.memory = (void *)decompiler->image,
                         .load = load_or_zero,
                         .store = store_nothing,
                         .budget = 4 * MAX_STEPS};
    uint64_t at = program->functions.items[resolver].address, next;
    IrStep step = IR_STEP_NEXT;
    while ((step == IR_STEP_NEXT || step == IR_STEP_CALL) && program_lift(program, at, ir)) {
        step = ir_step(&machine, ir, &next);
        at = step == IR_STEP_CALL ? at + ir->length : next;
    }
    uint64_t picked = machine.registers[call_result_register(decompiler->convention, 0)];
    uint32_t function = step == IR_STEP_RETURN ? program_function_at(program, picked) : NONE;
    return context_keep(decompiler, &function, sizeof function);
}

uint32_t habits_resolve(Decompiler *decompiler, uint32_t resolver) {
    return *(const uint32_t *)context_fact(decompiler, FACT_RESOLVED, resolver, find_resolved);
}
