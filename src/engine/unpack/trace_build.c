/* The nodes of a path become values, which are only computed when a load, a store, a branch or an
 * exit first needs them. So flags cost nothing unless they are read, and what only a side exit
 * needs is computed there. */
#include "engine/unpack/trace.h"

enum { MOST_STEPS = 64, MOST_VALUES = 1500, NO_SLOT = UINT16_MAX, COST_OF_OPERATION = 20 };

typedef struct {
    IrNode node; /* Its operands are values. A GET is the register as the trace found it. */
    uint16_t slot;
    uint8_t made_by;
} Value;

typedef VEC(Operation) OperationVec;

typedef struct {
    Cpu *cpu;
    Arena scratch;
    Value values[IR_MAX_REGISTERS + MOST_VALUES + 3 * IR_MAX_NODES];
    uint16_t value_count, next_slot, steps;
    IrValue registers[IR_MAX_REGISTERS];
    OperationVec path, exits, *out;
    IndexVec computed; /* In order, so that those of an exit can be forgotten. */
    AddressVec visited, returns;
} Builder;

static uint16_t constant_slot(Builder *builder, uint64_t number) {
    Translations *all = builder->cpu->translations;
    uint32_t slot = map_get(&all->slot_by_constant, number);
    if (slot != NONE) return (uint16_t)slot;
    slot = TRACE_FIRST_CONSTANT + all->constant_count++;
    all->slots[slot] = number;
    map_put(&all->arena, &all->slot_by_constant, number, slot);
    return (uint16_t)slot;
}

static const IrNode *node_of(const Builder *builder, IrValue value) {
    return &builder->values[value].node;
}

static IrValue add_value(Builder *builder, IrNode node, uint8_t made_by) {
    builder->values[builder->value_count] = (Value){node, NO_SLOT, made_by};
    return builder->value_count++;
}

static IrValue add_constant(Builder *builder, unsigned size, uint64_t number) {
    return add_value(builder,
                     (IrNode){IR_CONST, (uint8_t)size, .immediate = number & ir_mask(size)}, 0);
}

static uint8_t made_by_operation(IrOp op) {
    return op == IR_XOR || op == IR_NOT                   ? MADE_BY_XOR
           : op == IR_ADD || op == IR_SUB || op == IR_NEG ? MADE_BY_ADDING
           : op == IR_MUL                                 ? MADE_BY_MULTIPLYING
           : ir_is_shift(op)                              ? MADE_BY_SHIFTING
                                                          : 0;
}

static IrValue add_pure(Builder *builder, IrNode node) {
    IrOperand operands[3] = {0};
    bool is_constant = true;
    uint8_t made_by = made_by_operation(node.op);
    for (unsigned k = 0; k < ir_ops[node.op].operand_count; k++) {
        const Value *operand = &builder->values[node.operands[k]];
        is_constant &= operand->node.op == IR_CONST;
        operands[k] = (IrOperand){operand->node.immediate, operand->node.size};
        made_by |= operand->made_by;
    }
    if (is_constant) return add_constant(builder, node.size, ir_evaluate(&node, operands));
    const IrNode *a = node_of(builder, node.operands[0]), *b = node_of(builder, node.operands[1]);
    if (node.lane) return add_value(builder, node, made_by);
    if (node.op == IR_EXTRACT && !node.immediate &&
        (a->op == IR_ZEXT || (a->op == IR_INSERT && !a->immediate))) {
        IrValue part = a->operands[a->op == IR_INSERT];
        if (node_of(builder, part)->size == node.size) return part;
    }
    if (node.op == IR_SELECT && a->op == IR_CONST) return node.operands[a->immediate ? 1 : 2];
    if (node.op == IR_ADD && b->op == IR_CONST && a->op == IR_ADD && !a->lane &&
        node_of(builder, a->operands[1])->op == IR_CONST) {
        uint64_t sum =
            (b->immediate + node_of(builder, a->operands[1])->immediate) & ir_mask(node.size);
        if (!sum) return a->operands[0];
        node.operands[0] = a->operands[0];
        node.operands[1] = add_constant(builder, node.size, sum);
    }
    return add_value(builder, node, made_by);
}

static uint16_t emit(Builder *builder, Operation operation) {
    vec_push(&builder->scratch, builder->out, operation);
    return operation.to;
}

static uint8_t shift_to_sign(unsigned size) {
    return (uint8_t)(64 - 8 * size);
}

/* What has no operation of its own goes to ir_evaluate. */
static void choose_code(Builder *builder, const IrNode *node, Operation *operation) {
    static const uint8_t codes[IR_OP_COUNT] = {
        [IR_ADD] = CODE_ADD + 1,       [IR_SUB] = CODE_SUB + 1,     [IR_MUL] = CODE_MUL + 1,
        [IR_AND] = CODE_AND + 1,       [IR_OR] = CODE_OR + 1,       [IR_XOR] = CODE_XOR + 1,
        [IR_BOOL_AND] = CODE_AND + 1,  [IR_BOOL_OR] = CODE_OR + 1,  [IR_NOT] = CODE_XOR + 1,
        [IR_BOOL_NOT] = CODE_XOR + 1,  [IR_NEG] = CODE_MUL + 1,     [IR_SHL] = CODE_SHL + 1,
        [IR_SHR] = CODE_SHR + 1,       [IR_EXTRACT] = CODE_SHR + 1, [IR_SEXT] = CODE_SEXT + 1,
        [IR_INSERT] = CODE_INSERT + 1, [IR_EQ] = CODE_EQ + 1,       [IR_NE] = CODE_NE + 1,
        [IR_ULT] = CODE_ULT + 1,       [IR_ULE] = CODE_ULE + 1,     [IR_SLT] = CODE_SLT + 1,
        [IR_SELECT] = CODE_SELECT + 1};
    Evaluation evaluation = {*node};
    for (unsigned k = 0; k < ir_ops[node->op].operand_count; k++)
        evaluation.sizes[k] = node_of(builder, node->operands[k])->size;
    if (node->lane || !codes[node->op]) {
        operation->code = CODE_EVALUATE;
        operation->evaluation =
            arena_copy(&builder->cpu->translations->arena, &evaluation, sizeof evaluation);
        return;
    }
    operation->code = codes[node->op] - 1;
    operation->shift = shift_to_sign(evaluation.sizes[0]);
    operation->mask = ir_mask(node->size);
    if (node->op == IR_NOT || node->op == IR_NEG) operation->b = constant_slot(builder, UINT64_MAX);
    if (node->op == IR_BOOL_NOT) operation->b = constant_slot(builder, 1);
    if (node->op == IR_EXTRACT) operation->b = constant_slot(builder, 8 * node->immediate);
    if (node->op == IR_EXTRACT && !node->immediate) operation->code = CODE_ADD;
    if (node->op != IR_INSERT) return;
    operation->shift = (uint8_t)(8 * node->immediate);
    operation->mask = ~(ir_mask(evaluation.sizes[1]) << operation->shift);
}

/* No deeper than the values of one trace are many. */
static uint16_t slot_of(Builder *builder, IrValue index) {
    Value *value = &builder->values[index];
    const IrNode *node = &value->node;
    if (value->slot != NO_SLOT) return value->slot;
    if (node->op == IR_CONST) return constant_slot(builder, node->immediate);
    uint16_t slots[3] = {0};
    for (unsigned k = 0; k < ir_ops[node->op].operand_count; k++)
        slots[k] = slot_of(builder, node->operands[k]);
    if (node->op == IR_ZEXT && !node->lane) return slots[0];
    Operation operation = {.to = builder->next_slot++, slots[0], slots[1], slots[2]};
    choose_code(builder, node, &operation);
    vec_push(&builder->scratch, &builder->computed, index);
    return value->slot = emit(builder, operation);
}

/* `target` is the slot of a pointer to code; or NO_SLOT, to go to `place`. */
static void emit_exit(Builder *builder, uint64_t place, uint16_t target) {
    Cpu *cpu = builder->cpu;
    RegisterSet dead = target == NO_SLOT ? trace_dead_flags(cpu, place) : 0, changed = 0;
    uint16_t registers[IR_MAX_REGISTERS], sources[IR_MAX_REGISTERS + 1];
    unsigned count = 0;
    for (unsigned reg = 0; reg < IR_MAX_REGISTERS; reg++) {
        if (builder->registers[reg] == reg || dead >> reg & 1) continue;
        changed |= (RegisterSet)1 << reg;
        registers[count] = (uint16_t)reg;
        sources[count++] = slot_of(builder, builder->registers[reg]);
    }
    sources[count] = target;
    for (unsigned i = 0; i <= count; i++) {
        if (sources[i] >= IR_MAX_REGISTERS || !(changed >> sources[i] & 1)) continue;
        uint16_t saved = builder->next_slot++;
        sources[i] = emit(builder, (Operation){CODE_MOVE, 0, saved, sources[i], sources[i], saved});
    }
    for (unsigned i = 0; i < count; i += 2) {
        unsigned other = MIN(i + 1, count - 1);
        emit(builder,
             (Operation){CODE_MOVE, 0, registers[i], sources[i], sources[other], registers[other]});
    }
    Exit way = {place, vec_last(&builder->visited)};
    emit(builder, (Operation){target == NO_SLOT ? CODE_LEAVE : CODE_LEAVE_INDIRECTLY,
                              .a = sources[count], .c = builder->steps,
                              .exit = arena_copy(&cpu->translations->arena, &way, sizeof way)});
}

static void emit_side_exit(Builder *builder, Operation test, uint64_t place, uint16_t target) {
    uint32_t computed = builder->computed.count;
    uint16_t next_slot = builder->next_slot;
    test.distance = builder->exits.count;
    emit(builder, test);
    builder->out = &builder->exits;
    emit_exit(builder, place, target);
    builder->out = &builder->path;
    while (builder->computed.count > computed)
        builder->values[vec_pop(&builder->computed)].slot = NO_SLOT;
    builder->next_slot = next_slot;
}

static Operation test_for(Builder *builder, IrValue condition, bool wanted) {
    const IrNode *node = node_of(builder, condition);
    for (; node->op == IR_BOOL_NOT; node = node_of(builder, condition)) {
        condition = node->operands[0];
        wanted = !wanted;
    }
    if (node->op < IR_EQ || node->op > IR_SLE || node->lane)
        return (Operation){wanted ? CODE_IF_NE : CODE_IF_EQ, .a = slot_of(builder, condition),
                           constant_slot(builder, 0)};
    /* The opposite of a < b is b <= a. */
    uint16_t a = slot_of(builder, node->operands[!wanted]),
             b = slot_of(builder, node->operands[wanted]);
    return (Operation){(uint8_t)(CODE_IF_EQ + ((node->op - IR_EQ) ^ !wanted)),
                       shift_to_sign(node_of(builder, node->operands[0])->size), .a = a, b};
}

static Operation access_at(Builder *builder, IrValue address) {
    const IrNode *node = node_of(builder, address);
    bool is_sum = node->op == IR_ADD && !node->lane && builder->values[address].slot == NO_SLOT;
    uint16_t a = slot_of(builder, is_sum ? node->operands[0] : address);
    return (Operation){.a = a,
                       is_sum ? slot_of(builder, node->operands[1]) : constant_slot(builder, 0),
                       .shift = shift_to_sign(node->size)};
}

static uint16_t in_order(Builder *builder, uint16_t slot, unsigned size) {
    if (!builder->cpu->space->big_endian || size == 1) return slot;
    return emit(builder, (Operation){CODE_SWAP, shift_to_sign(size), builder->next_slot++, slot});
}

static IrValue add_node(Builder *builder, IrNode node, uint64_t address) {
    if (node.op == IR_GET) return builder->registers[node.immediate];
    if (node.op == IR_PUT) return builder->registers[node.immediate] = node.operands[0];
    if (node.op != IR_LOAD && node.op != IR_STORE) return add_pure(builder, node);
    Operation access = access_at(builder, node.operands[0]);
    access.distance = node.size;
    if (node.op == IR_STORE) {
        access.code = (uint8_t)(CODE_STORE_1 + __builtin_ctz(node.size));
        access.c = in_order(builder, slot_of(builder, node.operands[1]), node.size);
        access.to = (uint16_t)cpu_note_store(
            builder->cpu, (StoreSite){address, builder->values[node.operands[1]].made_by});
        emit(builder, access);
        return 0;
    }
    access.code = CODE_LOAD;
    access.to = builder->next_slot++;
    access.mask = ir_mask(node.size);
    IrValue loaded = add_value(builder, node, 0);
    builder->values[loaded].slot = in_order(builder, emit(builder, access), node.size);
    return loaded;
}

/* Gives false if the trace has ended; else where it goes on. */
static bool add_step(Builder *builder, const Step *step, uint64_t *place) {
    const IrInstruction *instruction = step->instruction;
    const IrNode *transfer = trace_transfer(instruction);
    IrValue values[IR_MAX_NODES];
    for (uint32_t i = 0; i < instruction->count - !!transfer; i++) {
        IrNode node = instruction->nodes[i];
        for (unsigned k = 0; k < 3; k++)
            node.operands[k] = k < ir_ops[node.op].operand_count ? values[node.operands[k]] : 0;
        values[i] = add_node(builder, node, instruction->address);
    }
    builder->steps++;
    uint64_t end = instruction->address + instruction->length, next = end;
    IrValue operand = transfer ? values[transfer->operands[0]] : 0;
    if (transfer && transfer->op == IR_BRANCH) {
        uint64_t target = instruction->nodes[transfer->operands[1]].immediate;
        bool is_taken = 2 * step->taken > step->runs;
        emit_side_exit(builder, test_for(builder, operand, !is_taken),
                       cpu_place_after(builder->cpu, *place, instruction, is_taken ? end : target),
                       NO_SLOT);
        if (is_taken) next = target;
    } else if (transfer && node_of(builder, operand)->op == IR_CONST) {
        next = node_of(builder, operand)->immediate;
    } else if (transfer) {
        uint16_t target = slot_of(builder, operand);
        if (transfer->op == IR_RETURN && !builder->returns.count) {
            emit_exit(builder, 0, target);
            return false;
        }
        next = transfer->op == IR_RETURN ? vec_last(&builder->returns) : step->latest_next;
        emit_side_exit(builder, (Operation){CODE_IF_NE, .a = target, constant_slot(builder, next)},
                       0, target);
    }
    if (transfer && transfer->op == IR_RETURN && builder->returns.count) builder->returns.count--;
    if (transfer && transfer->op == IR_CALL)
        vec_push(&builder->scratch, &builder->returns, end + (*place & CPU_ALTERNATE ? 1 : 0));
    *place = cpu_place_after(builder->cpu, *place, instruction, next);
    return true;
}

static bool may_go_on(const Builder *builder, const Step *step, uint64_t place) {
    if (!step || !step->is_plain || !step->runs || builder->steps == MOST_STEPS ||
        builder->value_count > MOST_VALUES)
        return false;
    /* A callee may come twice. */
    vec_each (visited, &builder->visited) {
        if (*visited == place && (!builder->returns.count || visited == builder->visited.items))
            return false;
    }
    return true;
}

const Operation *trace_build(Cpu *cpu, uint64_t place) {
    Arena scratch = {0};
    Builder *builder = arena_new(&scratch, Builder, 1);
    builder->cpu = cpu;
    builder->out = &builder->path;
    builder->next_slot = IR_MAX_REGISTERS;
    const Semantics *semantics = cpu->arch->semantics;
    for (unsigned reg = 0; reg < IR_MAX_REGISTERS; reg++) {
        uint8_t size = reg < semantics->register_count ? semantics->registers[reg].size : 0;
        builder->registers[reg] = add_value(builder, (IrNode){IR_GET, size}, 0);
        builder->values[reg].slot = (uint16_t)reg;
    }
    for (const Step *step = cpu_step_at(cpu, place);;) {
        vec_push(&builder->scratch, &builder->visited, place);
        if (!add_step(builder, step, &place)) break;
        if (may_go_on(builder, step = cpu_step_at(cpu, place), place)) continue;
        emit_exit(builder, place, NO_SLOT);
        break;
    }
    OperationVec *path = &builder->path;
    for (uint32_t i = 0; i < path->count; i++) {
        Operation *test = &path->items[i];
        if (test->code >= CODE_IF_EQ && test->code <= CODE_IF_SLE)
            test->distance += path->count - i;
    }
    vec_append(&builder->scratch, path, builder->exits.items, builder->exits.count);
    const Operation *trace =
        arena_copy(&cpu->translations->arena, path->items, path->count * sizeof *trace);
    cpu->translations->size += 2 * (uint64_t)path->count * sizeof *trace;
    cpu->ir.budget -= MIN(cpu->ir.budget, (uint64_t)COST_OF_OPERATION * path->count);
    arena_free(&builder->scratch);
    arena_free(&scratch);
    return trace;
}
