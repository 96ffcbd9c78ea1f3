/* Vector instructions in terms of the IR's 8-byte values, for every processor's lifter.
 *
 * Lanes of 4 and 8 bytes become ordinary scalar operations, which read well and simplify. Lanes of
 * 1 and 2 bytes stay packed, since sixteen copies of one operation would bury the code. */
#pragma once

#include "engine/ir/builder.h"

enum { VECTOR_MAX_PARTS = 4, VECTOR_MAX_LANES = 32, VECTOR_ZERO_LANE = 0xff };

typedef struct {
    IrValue parts[VECTOR_MAX_PARTS]; /* Least significant first. */
    unsigned count;
} Vector;

static inline unsigned vector_lane_count(Vector vector, unsigned lane) {
    return 8 * vector.count / lane;
}

/* `count` parts from `first`, and two vectors end to end. */
Vector vector_slice(Vector vector, unsigned first, unsigned count);
Vector vector_join(Vector low, Vector high);

Vector vector_load(IrInstruction *ir, IrValue address, unsigned count);
void vector_store(IrInstruction *ir, IrValue address, Vector vector);

IrValue vector_lane(IrInstruction *ir, Vector vector, unsigned lane, unsigned index);
Vector vector_with_lane(IrInstruction *ir, Vector vector, unsigned index, IrValue value);
/* Lanes that fill less than a part are followed by zeros. */
Vector vector_of_lanes(IrInstruction *ir, const IrValue *lanes, unsigned count);
Vector vector_splat(IrInstruction *ir, IrValue value, unsigned count);
Vector vector_constant(IrInstruction *ir, unsigned lane, uint64_t value, unsigned count);

/* An operation on each lane. A comparison gives all ones or zero. Bitwise ones want lanes of 8. */
Vector vector_unary(IrInstruction *ir, IrOp op, unsigned lane, Vector a, uint64_t immediate);
Vector vector_binary(IrInstruction *ir, IrOp op, unsigned lane, Vector a, Vector b);
Vector vector_fma(IrInstruction *ir, unsigned lane, Vector a, Vector b, Vector addend);
Vector vector_with_const(IrInstruction *ir, IrOp op, unsigned lane, Vector a, uint64_t b);
Vector vector_shift(IrInstruction *ir, IrOp op, unsigned lane, Vector a, IrValue count);
/* The bits of `ones` where the mask is set, and those of `zeros` elsewhere. */
Vector vector_blend(IrInstruction *ir, Vector mask, Vector ones, Vector zeros);
/* ADD or SUB that stops at the ends of the range. */
Vector vector_saturating(IrInstruction *ir, IrOp op, unsigned lane, bool is_signed, Vector a,
                         Vector b);
/* (a + b + 1) / 2, unsigned and without overflow. */
Vector vector_average(IrInstruction *ir, unsigned lane, Vector a, Vector b);

/* `count` parts whose lane i is lane `picks[i]` of a and b end to end, or VECTOR_ZERO_LANE. */
Vector vector_permute(IrInstruction *ir, unsigned lane, Vector a, Vector b, const uint8_t *picks,
                      unsigned count);
/* Lanes first, first + step... of a and b end to end, as many as `a` has. */
Vector vector_stride(IrInstruction *ir, unsigned lane, Vector a, Vector b, unsigned first,
                     unsigned step);
/* Lanes of a and b in turn, from their lower or upper halves. */
Vector vector_interleave(IrInstruction *ir, unsigned lane, Vector a, Vector b, bool upper);
/* `count` parts made of the first lanes of `a`, each extended from `lane` to `wider` bytes. */
Vector vector_widen(IrInstruction *ir, Vector a, unsigned lane, unsigned wider, bool is_signed,
                    unsigned count);
/* The lower half of each lane. `a` has an even number of parts. */
Vector vector_narrow(IrInstruction *ir, unsigned lane, Vector a);
/* Byte i of the result is the byte of `table` that byte i of `indices` names, or zero. */
Vector vector_look_up(IrInstruction *ir, Vector table, Vector indices);
/* Folds all lanes into one value. */
IrValue vector_reduce(IrInstruction *ir, IrOp op, unsigned lane, Vector a);
