#include "engine/ir/ir.h"

#define EFFECT IR_EFFECT
#define READS IR_READS
#define COMMUTES IR_COMMUTES

const IrOpInfo ir_ops[IR_OP_COUNT] = {
#define OP(name, text, operands, operand_class, result_class, properties)                          \
    {text, operands, IR_CLASS_##operand_class, IR_CLASS_##result_class, properties},
#include "engine/ir/ops.def"
#undef OP
};
