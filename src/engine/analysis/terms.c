#include "engine/analysis/terms.h"

#include "engine/analysis/lifts.h"

enum { MAX_FORMULA_TERMS = 64, USUAL_TERMS = 256 };

static uint32_t intern(Terms *terms, Term term) {
    uint64_t hash = map_mix(term.node.op | term.node.size << 8 | term.node.lane << 16, 0);
    hash = map_mix(hash, term.node.immediate);
    for (unsigned i = 0; i < 3; i++) hash = map_mix(hash, term.operands[i]);
    uint32_t index = map_get(&terms->by_content, hash);
    const Term *old = index == NONE ? NULL : &terms->terms.items[index];
    if (old && old->node.op == term.node.op && old->node.size == term.node.size &&
        old->node.immediate == term.node.immediate &&
        !memcmp(old->operands, term.operands, sizeof term.operands)) {
        return index;
    }
    map_put(terms->arena, &terms->by_content, hash, terms->terms.count);
    vec_push(terms->arena, &terms->terms, term);
    return terms->terms.count - 1;
}

static uint32_t constant(Terms *terms, unsigned size, uint64_t value) {
    return intern(terms, (Term){{IR_CONST, size, .immediate = value & ir_mask(size)}});
}

static uint32_t unknown(Terms *terms, unsigned size) {
    return intern(terms, (Term){{IR_GET, size, .immediate = terms->unknown_count++}});
}

static bool is_constant(const Terms *terms, uint32_t index) {
    return terms->terms.items[index].node.op == IR_CONST;
}

/* (x + a) + b is x + (a + b). */
static uint32_t add_constant(Terms *terms, uint32_t index, uint64_t amount) {
    Term term = terms->terms.items[index];
    if (term.node.op == IR_ADD && !term.node.lane && is_constant(terms, term.operands[1])) {
        amount += terms_operand(terms, &term, 1)->node.immediate;
        index = term.operands[0];
    }
    if (!(amount & ir_mask(term.node.size))) return index;
    return intern(
        terms, (Term){{IR_ADD, term.node.size}, {index, constant(terms, term.node.size, amount)}});
}

/* The low part of a value that was widened, or that was put into a wider one, is that value. */
static uint32_t low_part(Terms *terms, uint32_t index, unsigned size) {
    for (;;) {
        Term term = terms->terms.items[index];
        IrOp op = term.node.op;
        if (term.node.size == size) return index;
        if (op == IR_CONST) return constant(terms, size, term.node.immediate);
        bool is_resized = op == IR_ZEXT || op == IR_SEXT || op == IR_EXTRACT || op == IR_INSERT;
        if (!is_resized || term.node.immediate || term.node.lane) break;
        uint32_t inner = term.operands[op == IR_INSERT];
        if (terms->terms.items[inner].node.size >= size) {
            index = inner;
        } else if (op == IR_INSERT) {
            break;
        } else {
            return intern(terms, (Term){{op, size}, {inner}});
        }
    }
    return intern(terms, (Term){{IR_EXTRACT, size}, {index}});
}

static uint32_t combine(Terms *terms, Term term) {
    IrOp op = term.node.op;
    IrOperand operands[3] = {0};
    unsigned constants = 0;
    for (unsigned i = 0; i < ir_ops[op].operand_count; i++) {
        const IrNode *node = &terms_operand(terms, &term, i)->node;
        operands[i] = (IrOperand){node->immediate, node->size};
        constants |= (node->op == IR_CONST) << i;
    }
    if (constants == (1u << ir_ops[op].operand_count) - 1)
        return constant(terms, term.node.size, ir_evaluate(&term.node, operands));
    if (term.node.lane) return intern(terms, term);
    if (op == IR_ADD && constants)
        return add_constant(terms, term.operands[constants & 1], operands[constants >> 1].value);
    if (op == IR_SUB && constants == 2)
        return add_constant(terms, term.operands[0], -operands[1].value);
    if (op == IR_EXTRACT && !term.node.immediate)
        return low_part(terms, term.operands[0], term.node.size);
    /* Masking with 0xff or 0xffff is a widening. */
    if (op == IR_AND && constants == 2 &&
        (operands[1].value == 0xff || operands[1].value == 0xffff)) {
        unsigned size = operands[1].value == 0xff ? 1 : 2;
        if (size < term.node.size)
            term =
                (Term){{op = IR_ZEXT, term.node.size}, {low_part(terms, term.operands[0], size)}};
    }
    if (op == IR_ZEXT && terms_operand(terms, &term, 0)->node.op == IR_ZEXT)
        term.operands[0] = terms_operand(terms, &term, 0)->operands[0];
    return intern(terms, term);
}

static uint64_t memory_key(uint32_t address, unsigned size) {
    return (uint64_t)address << 8 | size;
}

static uint32_t load(Terms *terms, uint32_t address, unsigned size) {
    for (unsigned wider = size; wider <= 8; wider *= 2) {
        uint32_t stored = map_get(&terms->memory, memory_key(address, wider));
        if (stored != NONE) return low_part(terms, stored, size);
    }
    const Knowledge *knowledge = terms->trace->knowledge;
    uint64_t place = terms->terms.items[address].node.immediate, value;
    if (is_constant(terms, address) && !terms->is_indexing &&
        (knowledge_is_fixed(knowledge, place) ||
         (knowledge->arch->origin && image_code_at(knowledge->image, place))) &&
        image_read(knowledge->image, place, size, &value)) {
        return constant(terms, size, value);
    }
    uint32_t loaded = intern(terms, (Term){{IR_LOAD, size}, {address}});
    map_put(terms->arena, &terms->memory, memory_key(address, size), loaded);
    return loaded;
}

/* Such a number may be an index, which a path that is not known yet sets otherwise. */
static bool is_small(uint64_t number) {
    return (uint32_t)(number + 0x100) < 0x1000;
}

static void store(Terms *terms, uint32_t address, uint32_t value) {
    unsigned size = terms->terms.items[value].node.size;
    if (is_constant(terms, value) && is_small(terms->terms.items[value].node.immediate))
        value = unknown(terms, size);
    for (unsigned other = 1; other <= 8; other *= 2) {
        map_put(terms->arena, &terms->memory, memory_key(address, other),
                other == size ? value : NONE);
    }
}

void terms_start(Terms *terms, Trace *trace, uint32_t block, IrInstruction *instruction,
                 Arena *arena) {
    *terms = (Terms){trace, arena, .instruction = instruction};
    vec_reserve(arena, &terms->terms, USUAL_TERMS);
    memset(terms->registers, 0xff, sizeof terms->registers);
    unsigned word = trace->knowledge->arch->bits / 8;
    uint32_t stack = unknown(terms, word);
    Values values;
    values_before(trace, block, NULL, &values);
    for (uint64_t left = values.known; left; left &= left - 1) {
        unsigned item = (unsigned)__builtin_ctzll(left);
        Value value = values.items[item];
        if (value.kind == VALUE_LOADED || (value.kind == VALUE_NUMBER && is_small(value.number)))
            continue;
        uint32_t term = value.kind == VALUE_STACK ? add_constant(terms, stack, value.number)
                                                  : constant(terms, word, value.number);
        if (item < SCAN_REGISTER_COUNT) {
            terms->registers[item] = term;
        } else {
            store(terms, add_constant(terms, stack, trace->spills[item - SCAN_REGISTER_COUNT]),
                  term);
        }
    }
}

static void run_call(Terms *terms, const Step *step) {
    const Arch *arch = terms->trace->knowledge->arch;
    const Scan *scan = &step->scan;
    if (scan->control == CONTROL_CALL && scan->operand != NO_REGISTER) {
        terms->registers[scan->operand] =
            constant(terms, arch->bits / 8, step->address + scan->length);
        return;
    }
    for (uint32_t left = arch->results; left; left &= left - 1)
        terms->registers[__builtin_ctz(left)] = NONE;
}

static uint32_t run_node(Terms *terms, const IrNode *node, const uint32_t *results) {
    Term term = {{node->op, node->size, node->lane, .immediate = node->immediate}};
    for (unsigned i = 0; i < ir_ops[node->op].operand_count; i++)
        term.operands[i] = results[node->operands[i]];
    switch (node->op) {
    case IR_CONST: return constant(terms, node->size, node->immediate);
    case IR_GET:
        if (terms->registers[node->immediate] == NONE)
            terms->registers[node->immediate] = unknown(terms, node->size);
        return terms->registers[node->immediate];
    case IR_PUT: {
        /* Restoring the global pointer leaves it as it was. */
        uint8_t global_pointer = terms->trace->knowledge->convention->global_pointer;
        if (global_pointer && node->immediate == global_pointer &&
            !is_constant(terms, term.operands[0]))
            return NONE;
        return terms->registers[node->immediate] = term.operands[0];
    }
    case IR_LOAD: return load(terms, term.operands[0], node->size);
    case IR_STORE: store(terms, term.operands[0], term.operands[1]); return NONE;
    case IR_JUMP:
    case IR_RETURN:
    case IR_BRANCH: return terms->control = term.operands[0];
    default:
        if (ir_ops[node->op].result_class == IR_CLASS_VOID) return NONE;
        return ir_is_pure(node->op) ? combine(terms, term) : unknown(terms, node->size);
    }
}

void terms_run(Terms *terms, const Step *step) {
    const Knowledge *knowledge = terms->trace->knowledge;
    IrInstruction *instruction = terms->instruction;
    terms->control = NONE;
    terms->is_indexing = step->scan.traits & SCAN_INDEXED;
    terms->trace->work += 8;
    if (values_implies_got(knowledge, &step->scan)) {
        uint32_t *base = &terms->registers[step->scan.base];
        bool is_lost = *base == NONE || terms->terms.items[*base].node.op == IR_GET ||
                       terms->terms.items[*base].node.op == IR_LOAD;
        if (is_lost) *base = constant(terms, knowledge->arch->bits / 8, knowledge->image->got);
    }
    if (scan_is_call(&step->scan)) {
        run_call(terms, step);
    } else if (lifts_get(knowledge, terms->trace->arch, step->address, instruction)) {
        uint32_t results[IR_MAX_NODES];
        for (uint32_t i = 0; i < instruction->count; i++)
            results[i] = run_node(terms, &instruction->nodes[i], results);
    }
}

bool formula_make(Formula *formula, const Terms *terms, uint32_t input, uint32_t output) {
    *formula = (Formula){terms, input};
    IndexVec *order = &formula->order;
    bool uses_input = false;
    vec_push(terms->arena, order, output);
    for (uint32_t next = 0; next < order->count; next++) {
        const Term *term = &terms->terms.items[order->items[next]];
        uses_input |= order->items[next] == input;
        if (order->items[next] == input) continue;
        if (term->node.op == IR_GET || order->count > MAX_FORMULA_TERMS) return false;
        for (unsigned i = 0; i < ir_ops[term->node.op].operand_count; i++)
            vec_push(terms->arena, order, term->operands[i]);
    }
    vec_sort(order, vec_by_index);
    formula->results = arena_new(terms->arena, uint64_t, output + 1);
    return uses_input;
}

static void note_read(Range *read, uint64_t address, unsigned size) {
    uint64_t low = read->size ? MIN(read->address, address) : address;
    *read = (Range){low, MAX(read->address + read->size, address + size) - low};
}

bool formula_compute(Formula *formula, uint64_t input, uint64_t *output) {
    const Terms *terms = formula->terms;
    vec_each (index, &formula->order) {
        const Term *term = &terms->terms.items[*index];
        IrOperand operands[3] = {0};
        for (unsigned i = 0; *index != formula->input && i < ir_ops[term->node.op].operand_count;
             i++) {
            operands[i] = (IrOperand){formula->results[term->operands[i]],
                                      terms_operand(terms, term, i)->node.size};
        }
        if (*index == formula->input) {
            *output = input & ir_mask(term->node.size);
        } else if (term->node.op == IR_CONST) {
            *output = term->node.immediate;
        } else if (term->node.op == IR_LOAD) {
            if (!image_read(terms->trace->knowledge->image, operands[0].value, term->node.size,
                            output))
                return false;
            note_read(&formula->read, operands[0].value, term->node.size);
        } else {
            *output = ir_evaluate(&term->node, operands);
        }
        formula->results[*index] = *output;
    }
    return true;
}
