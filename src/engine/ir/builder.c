#include "engine/ir/builder.h"

#include <assert.h>
#include <stdio.h>

void ir_begin(IrInstruction *ir, uint64_t address, unsigned length) {
    ir->address = address;
    ir->length = length;
    ir->count = 0;
    ir->traits = 0;
    ir->opaque_name[0] = 0;
}

static bool has_constant_operands(const IrInstruction *ir, const IrNode *node) {
    unsigned count = ir_ops[node->op].operand_count;
    for (unsigned i = 0; i < count; i++) {
        if (!ir_is_const(ir, node->operands[i])) return false;
    }
    return count && ir_is_pure(node->op);
}

IrValue ir_emit(IrInstruction *ir, IrNode node) {
    if (has_constant_operands(ir, &node)) {
        IrOperand operands[3] = {0};
        for (unsigned i = 0; i < ir_ops[node.op].operand_count; i++) {
            const IrNode *operand = &ir->nodes[node.operands[i]];
            operands[i] = (IrOperand){operand->immediate, operand->size};
        }
        bool is_address = node.op == IR_ADD && ir->nodes[node.operands[0]].is_address;
        node = (IrNode){IR_CONST, node.size, .is_address = is_address,
                        .immediate = ir_evaluate(&node, operands)};
    }
    /* The lifters' code bounds this, whatever the sample holds. */
    assert(ir->count < IR_MAX_NODES);
    ir->nodes[ir->count] = node;
    return (IrValue)ir->count++;
}

IrValue ir_const(IrInstruction *ir, unsigned size, uint64_t value) {
    return ir_emit(ir, (IrNode){IR_CONST, size, .immediate = value & ir_mask(size)});
}

IrValue ir_address(IrInstruction *ir, unsigned size, uint64_t address) {
    IrValue value = ir_const(ir, size, address);
    ir->nodes[value].is_address = true;
    return value;
}

IrValue ir_get(IrInstruction *ir, unsigned reg, unsigned size) {
    return ir_emit(ir, (IrNode){IR_GET, size, .immediate = reg});
}

void ir_put(IrInstruction *ir, unsigned reg, IrValue value) {
    ir_emit(ir, (IrNode){IR_PUT, ir_size(ir, value), .operands = {value}, .immediate = reg});
}

IrValue ir_load(IrInstruction *ir, IrValue address, unsigned size) {
    return ir_convert(ir, IR_LOAD, size, address, 0);
}

void ir_store(IrInstruction *ir, IrValue address, IrValue value) {
    ir_emit(ir, (IrNode){IR_STORE, ir_size(ir, value), .operands = {address, value}});
}

IrValue ir_ternary(IrInstruction *ir, IrOp op, IrValue a, IrValue b, IrValue c) {
    unsigned size = ir_ops[op].result_class == IR_CLASS_BOOL ? 1 : ir_size(ir, a);
    return ir_emit(ir, (IrNode){op, size, .operands = {a, b, c}});
}

IrValue ir_unary(IrInstruction *ir, IrOp op, IrValue a) {
    return ir_ternary(ir, op, a, 0, 0);
}

IrValue ir_binary(IrInstruction *ir, IrOp op, IrValue a, IrValue b) {
    return ir_ternary(ir, op, a, b, 0);
}

IrValue ir_with_const(IrInstruction *ir, IrOp op, IrValue a, uint64_t b) {
    if (!b && (op == IR_ADD || ir_is_shift(op))) return a;
    return ir_binary(ir, op, a, ir_const(ir, ir_size(ir, a), b));
}

IrValue ir_select(IrInstruction *ir, IrValue condition, IrValue if_true, IrValue if_false) {
    if (ir_is_const(ir, condition)) return ir->nodes[condition].immediate ? if_true : if_false;
    return ir_emit(
        ir, (IrNode){IR_SELECT, ir_size(ir, if_true), .operands = {condition, if_true, if_false}});
}

IrValue ir_not(IrInstruction *ir, IrValue condition) {
    return ir_unary(ir, IR_BOOL_NOT, condition);
}

IrValue ir_bit(IrInstruction *ir, IrValue value, unsigned bit) {
    if (bit == 8 * ir_size(ir, value) - 1) return ir_with_const(ir, IR_SLT, value, 0);
    return ir_with_const(ir, IR_NE, ir_with_const(ir, IR_AND, value, (uint64_t)1 << bit), 0);
}

IrValue ir_convert(IrInstruction *ir, IrOp op, unsigned size, IrValue a, uint64_t immediate) {
    return ir_emit(ir, (IrNode){op, size, .operands = {a}, .immediate = immediate});
}

IrValue ir_resize(IrInstruction *ir, IrValue value, unsigned size, bool is_signed) {
    if (size <= ir_size(ir, value)) return ir_extract(ir, value, 0, size);
    return ir_convert(ir, is_signed ? IR_SEXT : IR_ZEXT, size, value, 0);
}

IrValue ir_extract(IrInstruction *ir, IrValue whole, unsigned offset, unsigned size) {
    return size == ir_size(ir, whole) ? whole : ir_convert(ir, IR_EXTRACT, size, whole, offset);
}

IrValue ir_insert(IrInstruction *ir, IrValue whole, unsigned offset, IrValue part) {
    unsigned size = ir_size(ir, whole);
    if (size == ir_size(ir, part)) return part;
    return ir_emit(ir, (IrNode){IR_INSERT, size, .operands = {whole, part}, .immediate = offset});
}

IrValue ir_concat(IrInstruction *ir, IrValue low, IrValue high) {
    unsigned half = ir_size(ir, low);
    return ir_insert(ir, ir_resize(ir, low, 2 * half, false), half, high);
}

IrValue ir_extract_bits(IrInstruction *ir, IrValue word, unsigned low, unsigned width,
                        bool is_signed) {
    if (is_signed)
        return ir_with_const(ir, IR_SAR, ir_with_const(ir, IR_SHL, word, 32 - low - width),
                             32 - width);
    return ir_with_const(ir, IR_AND, ir_with_const(ir, IR_SHR, word, low),
                         UINT32_MAX >> (32 - width));
}

IrValue ir_insert_bits(IrInstruction *ir, IrValue word, unsigned low, unsigned width,
                       IrValue part) {
    uint32_t mask = UINT32_MAX >> (32 - width) << low;
    part = ir_with_const(ir, IR_AND, ir_with_const(ir, IR_SHL, part, low), mask);
    return ir_binary(ir, IR_OR, ir_with_const(ir, IR_AND, word, ~mask), part);
}

IrValue ir_swap_in_halves(IrInstruction *ir, IrValue word) {
    return ir_with_const(ir, IR_ROR, ir_unary(ir, IR_BSWAP, word), 16);
}

/* Two steps in the same direction overflow as a whole if exactly one of them does. */
static IrSum in_two_steps(IrInstruction *ir, IrOp op, IrOp overflows, IrValue a, IrValue b,
                          IrValue carry) {
    IrValue first = ir_binary(ir, op, a, b), one = ir_resize(ir, carry, ir_size(ir, a), false);
    IrValue first_overflows = ir_binary(ir, overflows, a, b);
    IrValue second_overflows = ir_binary(ir, overflows, first, one);
    return (IrSum){ir_binary(ir, op, first, one),
                   .overflows = ir_binary(ir, IR_NE, first_overflows, second_overflows)};
}

/* Whether a < b, or a <= b if `or_equal`. */
static IrValue is_below(IrInstruction *ir, IrValue a, IrValue b, IrValue or_equal) {
    IrValue ties = ir_binary(ir, IR_BOOL_AND, ir_binary(ir, IR_EQ, a, b), or_equal);
    return ir_binary(ir, IR_BOOL_OR, ir_binary(ir, IR_ULT, a, b), ties);
}

IrSum ir_add_with_carry(IrInstruction *ir, IrValue a, IrValue b, IrValue carry) {
    IrSum sum = in_two_steps(ir, IR_ADD, IR_ADD_OVERFLOWS, a, b, carry);
    sum.carries = is_below(ir, sum.value, a, carry);
    return sum;
}

IrSum ir_subtract_with_borrow(IrInstruction *ir, IrValue a, IrValue b, IrValue borrow) {
    IrSum sum = in_two_steps(ir, IR_SUB, IR_SUB_OVERFLOWS, a, b, borrow);
    sum.carries = is_below(ir, a, b, borrow);
    return sum;
}

void ir_opaque(IrInstruction *ir, const char *name) {
    snprintf(ir->opaque_name, sizeof ir->opaque_name, "%s", name);
    ir_emit(ir, (IrNode){IR_OPAQUE});
}

IrValue ir_opaque_result(IrInstruction *ir, unsigned size, unsigned number) {
    return ir_emit(ir, (IrNode){IR_OPAQUE_RESULT, size, .immediate = number});
}
