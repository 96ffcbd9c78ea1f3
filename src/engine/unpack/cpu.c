/* Runs code one step at a time until it is warm, and by traces from then on. */
#include "engine/unpack/trace.h"

enum {
    WARM = 12,
    MOST_TRANSLATED = 64 << 20,
    ROOM_FOR_CONSTANTS = 8192,
    COST_OF_LIFTING = 100,
    COST_OF_STEP = 8
};
enum { BEFORE = 16, AFTER = 32 }; /* The bytes around an instruction that a lifter may look at. */
enum {
    FIRST_RESULT = IR_MAX_REGISTERS - CPU_MOST_OPERANDS,
    FIRST_INPUT = FIRST_RESULT - CPU_MOST_OPERANDS
};

static bool load(void *context, uint64_t address, unsigned size, uint64_t *value) {
    Cpu *cpu = context;
    cpu->fault = address;
    return space_load(cpu->space, address, size, value);
}

static bool store(void *context, uint64_t address, unsigned size, uint64_t value) {
    Cpu *cpu = context;
    cpu->fault = address;
    return space_store(cpu->space, address, size, value, 0);
}

static void forget(Cpu *cpu) {
    Translations *all = cpu->translations;
    arena_free(&all->arena);
    memset(all->recent, 0, sizeof *all - offsetof(Translations, recent));
    space_forget_code(cpu->space);
}

void cpu_begin(Cpu *cpu, const Arch *arch, Space *space, Arena *arena) {
    *cpu = (Cpu){arch, space, arena, {.memory = cpu, load, store}};
    cpu->translations = arena_grow(arena, NULL, 0, sizeof(Translations));
    cpu->translations->arena = (Arena){0};
    forget(cpu);
}

void cpu_end(Cpu *cpu) {
    arena_free(&cpu->translations->arena);
}

uint32_t cpu_note_store(Cpu *cpu, StoreSite site) {
    uint32_t index = map_get(&cpu->stores_by_address, site.address);
    if (index == NONE) {
        if (cpu->stores.count == UINT16_MAX) return UINT16_MAX;
        map_put(cpu->arena, &cpu->stores_by_address, site.address, index = cpu->stores.count);
        vec_push(cpu->arena, &cpu->stores, site);
    }
    cpu->stores.items[index].made_by |= site.made_by;
    return index + 1;
}

Step *cpu_step_at(const Cpu *cpu, uint64_t place) {
    uint32_t index = map_get(&cpu->translations->by_place, place);
    return index == NONE ? NULL : cpu->translations->steps.items[index];
}

bool cpu_lift(Cpu *cpu, uint64_t place, IrInstruction *instruction) {
    uint64_t address = cpu_address(place), start = address - MIN(address, BEFORE);
    if (!space_area_at(cpu->space, address)) return false;
    if (!space_area_at(cpu->space, start)) start = address - address % SPACE_PAGE;
    uint8_t bytes[BEFORE + AFTER];
    CodePlace around = {{bytes, space_read(cpu->space, start, bytes, sizeof bytes)},
                        start,
                        address,
                        cpu->space->big_endian};
    const Arch *arch = place & CPU_ALTERNATE ? cpu->arch->alternate : cpu->arch;
    cpu->ir.budget -= MIN(cpu->ir.budget, COST_OF_LIFTING);
    return arch && arch->semantics->lift(&around, instruction);
}

uint64_t cpu_place_after(const Cpu *cpu, uint64_t place, const IrInstruction *instruction,
                         uint64_t next) {
    const IrNode *transfer = trace_transfer(instruction);
    if (transfer && transfer->op != IR_BRANCH &&
        instruction->nodes[transfer->operands[0]].op != IR_CONST)
        return cpu_place_of(cpu, next);
    return next | ((instruction->traits & SCAN_SWITCHES_MODE ? ~place : place) & CPU_ALTERNATE);
}

static Step *add_step(Cpu *cpu) {
    Translations *all = cpu->translations;
    IrInstruction lifted;
    if (!cpu_lift(cpu, cpu->place, &lifted)) return NULL;
    Step *step = arena_new(&all->arena, Step, 1);
    *step = (Step){arena_copy(&all->arena, &lifted, ir_bytes_in_use(&lifted)), .is_plain = true};
    for (const IrNode *node = lifted.nodes; node < lifted.nodes + lifted.count; node++) {
        step->is_plain &= (node->op < IR_COPY || node->op > IR_FIND) && node->op < IR_TRAP;
        if (node->op == IR_CONST && (uint32_t)node->immediate >> 24)
            map_put(cpu->arena, &cpu->constants, (uint32_t)node->immediate, 0);
    }
    map_put(&all->arena, &all->by_place, cpu->place, all->steps.count);
    vec_push(&all->arena, &all->steps, step);
    all->size += ir_bytes_in_use(&lifted);
    space_mark_code(cpu->space, lifted.address, lifted.length);
    uint8_t opcode = 0;
    space_read(cpu->space, lifted.address, &opcode, 1);
    if (opcode >> 3 == 0xd8 >> 3 && !text_equal(lifted.opaque_name, "fnstenv"))
        cpu->latest_x87 = lifted.address;
    return step;
}

static bool is_newly_written(Cpu *cpu) {
    uint8_t wave = space_wave_at(cpu->space, cpu_address(cpu->place));
    if (!wave || map_get(&cpu->waves_run, cpu->place) == wave) return false;
    map_put(cpu->arena, &cpu->waves_run, cpu->place, wave);
    return true;
}

static IrStep run_step(Cpu *cpu, Step *step) {
    const IrInstruction *instruction = cpu->instruction = step->instruction;
    if (*instruction->opaque_name) return IR_STEP_OPAQUE;
    uint64_t next, end = instruction->address + instruction->length;
    IrStep outcome = ir_step(&cpu->ir, instruction, &next);
    if (outcome > IR_STEP_RETURN) return outcome;
    if (outcome == IR_STEP_CALL && !step->runs) map_put(cpu->arena, &cpu->return_sites, end, 0);
    step->runs++;
    step->taken += next != end;
    step->latest_next = next;
    cpu->previous = cpu->place;
    cpu->place = cpu_place_after(cpu, cpu->place, instruction, next);
    return IR_STEP_NEXT;
}

CpuEvent cpu_run(Cpu *cpu) {
    /* An instruction that repeats must not be cut short, since it cannot be taken up again. */
    enum { RESERVE = 1 << 26 };
    Translations *all = cpu->translations;
    while (cpu->ir.budget) {
        if (cpu->space->is_code_stale || all->size > MOST_TRANSLATED ||
            all->constant_count > TRACE_SLOTS - TRACE_FIRST_CONSTANT - ROOM_FOR_CONSTANTS) {
            cpu->ir.budget -= MIN(cpu->ir.budget, cpu->space->pages.count + 1000);
            forget(cpu);
        }
        Step *step = cpu_step_at(cpu, cpu->place);
        if (!step) {
            if (map_get(&cpu->gates, cpu->place) != NONE) return CPU_GATE;
            if (!(step = add_step(cpu))) return CPU_NO_CODE;
            if (is_newly_written(cpu)) return CPU_WRITTEN_CODE;
        }
        if (!step->trace && step->is_plain && ++step->heat > WARM)
            step->trace = trace_build(cpu, cpu->place);
        if (step->trace) {
            if (!trace_run(cpu, step->trace)) return CPU_FAULT;
            continue;
        }
        cpu->ir.budget += RESERVE;
        IrStep outcome = run_step(cpu, step);
        cpu->ir.budget -= MIN(cpu->ir.budget, RESERVE + COST_OF_STEP);
        if (outcome == IR_STEP_OPAQUE) return CPU_OPAQUE;
        if (outcome == IR_STEP_TRAP) return CPU_TRAP;
        if (outcome != IR_STEP_NEXT) return CPU_FAULT;
    }
    return CPU_EXHAUSTED;
}

/* Inputs and results pass through registers that no processor has. */
static uint64_t run_opaque(Cpu *cpu, bool is_whole) {
    IrInstruction copy;
    memcpy(&copy, cpu->instruction, ir_bytes_in_use(cpu->instruction));
    for (uint32_t i = 0, inputs = 0; i < copy.count; i++) {
        IrNode *node = &copy.nodes[i];
        if (node->op == IR_OPAQUE && !is_whole) copy.count = i;
        if (node->op == IR_OPAQUE_INPUT && inputs < CPU_MOST_OPERANDS) {
            node->op = IR_PUT;
            node->immediate = FIRST_INPUT + inputs++;
        } else if (node->op == IR_OPAQUE_RESULT && node->immediate < CPU_MOST_OPERANDS) {
            node->op = IR_GET;
            node->immediate += FIRST_RESULT;
        } else if (node->op >= IR_OPAQUE_INPUT) {
            *node = (IrNode){IR_CONST, MAX(node->size, 1)};
        }
    }
    uint64_t next;
    cpu->ir.budget++;
    ir_step(&cpu->ir, &copy, &next);
    return next;
}

void cpu_opaque_inputs(Cpu *cpu, uint64_t inputs[CPU_MOST_OPERANDS]) {
    memset(&cpu->ir.registers[FIRST_INPUT], 0, CPU_MOST_OPERANDS * sizeof *inputs);
    run_opaque(cpu, false);
    memcpy(inputs, &cpu->ir.registers[FIRST_INPUT], CPU_MOST_OPERANDS * sizeof *inputs);
}

void cpu_pass_opaque(Cpu *cpu, const uint64_t results[CPU_MOST_OPERANDS]) {
    memcpy(&cpu->ir.registers[FIRST_RESULT], results, CPU_MOST_OPERANDS * sizeof *results);
    cpu->previous = cpu->place;
    cpu->place = cpu_place_after(cpu, cpu->place, cpu->instruction, run_opaque(cpu, true));
}
