#include "engine/arch/scan_lifted.h"

/* A value as up to two registers and a constant. */
typedef struct {
    uint64_t constant;
    uint8_t base, index;
    bool is_relative;
    bool has_more; /* Something else is added, too. */
} Sum;

static Sum sum_of(const IrInstruction *ir, IrValue value) {
    const IrNode *node = &ir->nodes[value];
    Sum sum = {0, NO_REGISTER, NO_REGISTER};
    bool subtracts = node->op == IR_SUB && ir->nodes[node->operands[1]].op == IR_CONST;
    if (node->op == IR_CONST) {
        sum.is_relative = node->is_address;
        sum.constant =
            sum.is_relative ? node->immediate : (uint64_t)ir_signed(node->immediate, node->size);
    } else if (node->op == IR_GET && node->immediate < SCAN_REGISTER_COUNT) {
        sum.base = (uint8_t)node->immediate;
    } else if (node->op == IR_ADD || subtracts) {
        Sum other = sum_of(ir, node->operands[1]);
        sum = sum_of(ir, node->operands[0]);
        sum.constant += subtracts ? -other.constant : other.constant;
        sum.is_relative |= other.is_relative;
        sum.has_more |= other.has_more || other.index != NO_REGISTER || sum.index != NO_REGISTER;
        *(sum.base == NO_REGISTER ? &sum.base : &sum.index) = other.base;
    } else {
        sum.has_more = true;
    }
    return sum;
}

static void name_address(Scan *scan, Sum sum) {
    scan->displacement = sum.constant;
    scan->base = sum.is_relative ? NO_REGISTER : sum.base;
    scan->index = sum.has_more ? NO_REGISTER : sum.is_relative ? sum.base : sum.index;
    if (sum.is_relative) scan->traits |= SCAN_RELATIVE;
    if (sum.has_more || scan->index != NO_REGISTER) scan->traits |= SCAN_INDEXED;
}

/* (register & 0xffff) | constant */
static bool sets_upper_half(const IrInstruction *ir, const IrNode *value, uint64_t reg) {
    const IrNode *masked = &ir->nodes[value->operands[0]];
    if (value->op != IR_OR || masked->op != IR_AND) return false;
    const IrNode *source = &ir->nodes[masked->operands[0]], *mask = &ir->nodes[masked->operands[1]];
    return source->op == IR_GET && source->immediate == reg && mask->op == IR_CONST &&
           mask->immediate == 0xffff && ir->nodes[value->operands[1]].op == IR_CONST;
}

/* False if the Scan has no way, or no room left, to tell what the register gets. */
static bool describe_put(const IrInstruction *ir, const IrNode *put, const IrNode *access,
                         Scan *scan) {
    const IrNode *value = &ir->nodes[put->operands[0]];
    Sum sum = sum_of(ir, put->operands[0]);
    bool has_target = scan->control == CONTROL_JUMP || scan->control == CONTROL_BRANCH;
    if (scan->move != MOVE_NONE || scan->control >= CONTROL_CALL) return false;
    if (access) {
        if (value != access) return false;
        scan->move = MOVE_LOAD;
    } else if (value->op == IR_CONST && !value->is_address && !has_target) {
        scan->move = MOVE_VALUE;
        scan->value = value->immediate;
    } else if (sets_upper_half(ir, value, put->immediate) && !has_target) {
        scan->move = MOVE_UPPER;
        scan->value = ir->nodes[value->operands[1]].immediate;
    } else if (!sum.has_more && (sum.is_relative || sum.base != NO_REGISTER)) {
        scan->move = MOVE_ADDRESS;
        name_address(scan, sum);
        if (value->op != IR_GET) scan->use = USE_ADDRESS;
    } else {
        return false;
    }
    scan->operand = (uint8_t)put->immediate;
    if (!access) scan->size = put->size;
    return true;
}

static void describe_control(const IrInstruction *ir, const IrNode *last, Scan *scan) {
    const IrNode *target = &ir->nodes[last->operands[last->op == IR_BRANCH]];
    if (last->op == IR_TRAP || last->op == IR_RETURN) {
        scan->control = last->op == IR_TRAP ? CONTROL_TRAP : CONTROL_RETURN;
        if (last->op == IR_RETURN && target->op == IR_GET &&
            target->immediate < SCAN_REGISTER_COUNT)
            scan->operand = (uint8_t)target->immediate;
    } else if (target->op == IR_CONST) {
        scan->control = last->op == IR_BRANCH ? CONTROL_BRANCH
                        : last->op == IR_CALL ? CONTROL_CALL
                                              : CONTROL_JUMP;
        scan->value = target->immediate;
    } else {
        scan->control = last->op == IR_CALL ? CONTROL_CALL_INDIRECT : CONTROL_JUMP_INDIRECT;
        if (target->op == IR_GET && target->immediate < SCAN_REGISTER_COUNT)
            scan->operand = (uint8_t)target->immediate;
    }
}

/* The first access stands for all. Gives it, or NULL. */
static const IrNode *describe_accesses(const IrInstruction *ir, Scan *scan) {
    const IrNode *first = NULL;
    for (const IrNode *node = ir->nodes; node < ir->nodes + ir->count; node++) {
        if (node->op != IR_LOAD && node->op != IR_STORE) continue;
        scan->size = (uint8_t)MIN(scan->size + node->size, UINT8_MAX);
        if (!first) first = node;
    }
    if (!first) return NULL;
    name_address(scan, sum_of(ir, first->operands[0]));
    scan->use = first->op == IR_LOAD ? USE_READ : USE_WRITE;
    const IrNode *stored = &ir->nodes[first->operands[1]];
    if (first->op == IR_STORE && stored->op == IR_GET && stored->immediate < SCAN_REGISTER_COUNT) {
        scan->move = MOVE_STORE;
        scan->operand = (uint8_t)stored->immediate;
    }
    return first;
}

bool scan_lifted(const Semantics *semantics, const CodePlace *place, Scan *scan) {
    IrInstruction ir;
    if (!semantics->lift(place, &ir)) return false;
    *scan = (Scan){.traits = ir.traits,
                   .length = (uint8_t)ir.length,
                   .operand = NO_REGISTER,
                   .base = NO_REGISTER,
                   .index = NO_REGISTER};
    const IrNode *end = ir.nodes + ir.count, *access = describe_accesses(&ir, scan);
    if (ir.count && end[-1].op >= IR_JUMP && end[-1].op <= IR_TRAP)
        describe_control(&ir, end - 1, scan);
    for (const IrNode *put = ir.nodes; put < end; put++) {
        if (put->op != IR_PUT || put->immediate >= SCAN_REGISTER_COUNT ||
            semantics->registers[put->immediate].kind != REGISTER_GENERAL)
            continue;
        Sum sum = sum_of(&ir, put->operands[0]);
        if (put->immediate == semantics->stack_pointer && sum.base == put->immediate &&
            !sum.has_more && sum.index == NO_REGISTER) {
            if ((int64_t)sum.constant > 0) scan->traits |= SCAN_EPILOGUE;
            if (access) scan->stack_change = (int16_t)sum.constant;
            if (access) continue;
        }
        if (!describe_put(&ir, put, access, scan)) scan->overwritten |= 1u << put->immediate;
    }
    return true;
}
