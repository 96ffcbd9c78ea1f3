/* The floating-point half of ir_evaluate, and the bits of floating-point values. */
#pragma once

#include "engine/ir/ir.h"

uint64_t ir_evaluate_float(const IrNode *node, const IrOperand operands[3]);

/* Between a number and its 4 or 8 bytes. */
double ir_float_value(uint64_t bits, unsigned size);
uint64_t ir_float_bits(double value, unsigned size);
