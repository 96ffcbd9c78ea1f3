/* Most instructions of the x86 set flags that nothing reads. A short look ahead tells which ones a
 * trace need not work out when it leaves. */
#include "engine/unpack/trace.h"

enum { LOOK_AHEAD = 24 };

typedef struct {
    uint64_t place;
    RegisterSet open; /* Neither read nor written on the way here. */
} Lead;

static RegisterSet find_dead(Cpu *cpu, uint64_t place) {
    const Semantics *semantics = cpu->arch->semantics;
    RegisterSet flags = 0, read = 0;
    /* The x86's direction, and those of floats after it, are seldom set and so never dead. */
    for (unsigned reg = 0, count = 0; reg < semantics->register_count && count < 8; reg++) {
        if (semantics->registers[reg].kind == REGISTER_FLAG)
            flags |= (RegisterSet)1 << reg, count++;
    }
    Lead leads[LOOK_AHEAD + 2] = {{place, flags}};
    for (unsigned count = 1, steps = 0; count; steps++) {
        Lead lead = leads[--count];
        IrInstruction lifted;
        const Step *step = cpu_step_at(cpu, lead.place);
        const IrInstruction *next = step ? step->instruction : &lifted;
        if (steps >= LOOK_AHEAD || (!step && !cpu_lift(cpu, lead.place, &lifted)) ||
            *next->opaque_name) {
            read |= lead.open;
            continue;
        }
        for (const IrNode *node = next->nodes; node < next->nodes + next->count; node++) {
            if (node->op == IR_GET) read |= lead.open & (RegisterSet)1 << node->immediate;
            if (node->op == IR_PUT) lead.open &= ~((RegisterSet)1 << node->immediate);
        }
        if (!(lead.open &= ~read)) continue;
        const IrNode *transfer = trace_transfer(next);
        bool branches = transfer && transfer->op == IR_BRANCH;
        const IrNode *target = transfer ? &next->nodes[transfer->operands[branches]] : NULL;
        if (target && target->op != IR_CONST) read |= lead.open;
        if (target && target->op == IR_CONST)
            leads[count++] =
                (Lead){cpu_place_after(cpu, lead.place, next, target->immediate), lead.open};
        if (!transfer || branches)
            leads[count++] = (Lead){
                cpu_place_after(cpu, lead.place, next, next->address + next->length), lead.open};
    }
    return flags & ~read;
}

RegisterSet trace_dead_flags(Cpu *cpu, uint64_t place) {
    Translations *all = cpu->translations;
    uint32_t index = map_get(&all->flags_by_place, place);
    if (index != NONE) return all->flags.items[index];
    map_put(&all->arena, &all->flags_by_place, place, all->flags.count);
    vec_push(&all->arena, &all->flags, find_dead(cpu, place));
    return vec_last(&all->flags);
}
