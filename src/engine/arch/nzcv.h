/* The flags, conditions and float immediates that ARM and AArch64 have in common. */
#pragma once

#include "engine/ir/builder.h"

/* The conditions that combine flags are kept as flags of their own, so that a branch after cmp is
 * one comparison and nothing has to be pieced together again. */
enum { NZCV_N, NZCV_Z, NZCV_C, NZCV_V, NZCV_LOWER_SAME, NZCV_LESS, NZCV_LESS_EQUAL, NZCV_COUNT };

typedef struct {
    IrValue values[NZCV_COUNT];
} Nzcv;

Nzcv nzcv_of(IrInstruction *ir, IrValue n, IrValue z, IrValue c, IrValue v);
Nzcv nzcv_of_sum(IrInstruction *ir, bool subtracts, IrValue x, IrValue y);
Nzcv nzcv_of_floats(IrInstruction *ir, IrValue x, IrValue y);

/* `first` is the register of N, which the others follow. */
void nzcv_put(IrInstruction *ir, unsigned first, Nzcv flags);
IrValue nzcv_condition(IrInstruction *ir, unsigned first, unsigned code);

/* The number that the 8-bit immediate of fmov or vmov stands for. */
uint64_t nzcv_float_immediate(unsigned imm8, unsigned size);
