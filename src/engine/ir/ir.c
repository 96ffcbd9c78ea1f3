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

bool ir_has_valid_sizes(const IrNode *node, const uint8_t sizes[3]) {
    const IrOpInfo *info = &ir_ops[node->op];
    unsigned size = node->size, a = sizes[0], b = sizes[1], c = sizes[2];
    if (!ir_is_pure(node->op)) return node->op != IR_STORE || size == b;
    if (size != 1 && size != 2 && size != 4 && size != 8) return false;
    if (info->operand_class == IR_CLASS_FLOAT && a < 4) return false;
    if (info->result_class == IR_CLASS_FLOAT && size < 4) return false;
    switch ((IrOp)node->op) {
    case IR_CONST: return node->immediate <= ir_mask(size);
    case IR_ZEXT:
    case IR_SEXT: return a < size;
    case IR_EXTRACT: return size < a && node->immediate + size <= a;
    case IR_INSERT: return a == size && b < size && node->immediate + b <= size;
    case IR_SELECT: return a == 1 && b == size && c == size;
    case IR_SIGN_BITS: return a == 8 && size == 1;
    case IR_FROM_EXTENDED: return a == 8 && b == 2 && size == 8;
    case IR_FRESIZE: return a != size;
    default: break;
    }
    if (ir_is_shift(node->op)) return a == size;
    if ((b && b != a) || (c && c != a)) return false;
    if (info->result_class == IR_CLASS_BOOL) return size == (node->lane ? 8 : 1);
    return info->operand_class != info->result_class || a == size;
}
