/* What lifters build instructions with. Each call appends nodes and gives the last one's value.
 * Operations on constants are folded as they are built. */
#pragma once

#include "engine/ir/ir.h"

void ir_begin(IrInstruction *ir, uint64_t address, unsigned length);
IrValue ir_emit(IrInstruction *ir, IrNode node);

static inline unsigned ir_size(const IrInstruction *ir, IrValue value) {
    return ir->nodes[value].size;
}

static inline bool ir_is_const(const IrInstruction *ir, IrValue value) {
    return ir->nodes[value].op == IR_CONST;
}

IrValue ir_const(IrInstruction *ir, unsigned size, uint64_t value);
IrValue ir_address(IrInstruction *ir, unsigned size, uint64_t address);
IrValue ir_get(IrInstruction *ir, unsigned reg, unsigned size);
void ir_put(IrInstruction *ir, unsigned reg, IrValue value);
IrValue ir_load(IrInstruction *ir, IrValue address, unsigned size);
void ir_store(IrInstruction *ir, IrValue address, IrValue value);

/* The result is a BOOL, or as large as `a`. */
IrValue ir_unary(IrInstruction *ir, IrOp op, IrValue a);
IrValue ir_binary(IrInstruction *ir, IrOp op, IrValue a, IrValue b);
IrValue ir_ternary(IrInstruction *ir, IrOp op, IrValue a, IrValue b, IrValue c);
/* The second operand is a constant as large as `a`. Adding or shifting by 0 gives `a`. */
IrValue ir_with_const(IrInstruction *ir, IrOp op, IrValue a, uint64_t b);
IrValue ir_select(IrInstruction *ir, IrValue condition, IrValue if_true, IrValue if_false);
IrValue ir_not(IrInstruction *ir, IrValue condition);
/* Whether one bit is set. */
IrValue ir_bit(IrInstruction *ir, IrValue value, unsigned bit);

/* An operation with one operand and a result of another size. */
IrValue ir_convert(IrInstruction *ir, IrOp op, unsigned size, IrValue a, uint64_t immediate);
/* Extends or cuts to a size. */
IrValue ir_resize(IrInstruction *ir, IrValue value, unsigned size, bool is_signed);
IrValue ir_extract(IrInstruction *ir, IrValue whole, unsigned offset, unsigned size);
IrValue ir_insert(IrInstruction *ir, IrValue whole, unsigned offset, IrValue part);
IrValue ir_concat(IrInstruction *ir, IrValue low, IrValue high);

/* For words of 4 bytes: a field of bits, and the bytes of each half in the other order. */
IrValue ir_extract_bits(IrInstruction *ir, IrValue word, unsigned low, unsigned width,
                        bool is_signed);
IrValue ir_insert_bits(IrInstruction *ir, IrValue word, unsigned low, unsigned width, IrValue part);
IrValue ir_swap_in_halves(IrInstruction *ir, IrValue word);

/* a + b + carry, with its carry out and its signed overflow. */
typedef struct {
    IrValue value, carries, overflows;
} IrSum;
IrSum ir_add_with_carry(IrInstruction *ir, IrValue a, IrValue b, IrValue carry);
/* a - b - borrow; `carries` is the borrow out. */
IrSum ir_subtract_with_borrow(IrInstruction *ir, IrValue a, IrValue b, IrValue borrow);

/* The OPAQUE node, after its inputs; then its results. */
void ir_opaque(IrInstruction *ir, const char *name);
IrValue ir_opaque_result(IrInstruction *ir, unsigned size, unsigned number);
