#pragma once

#include "engine/arch/arch.h"

/* Operands come before their use, and have the sizes that their operation says. */
static inline bool is_well_formed(const IrInstruction *instruction, const Semantics *semantics) {
    for (uint32_t i = 0; i < instruction->count; i++) {
        const IrNode *node = &instruction->nodes[i];
        uint8_t sizes[3] = {0};
        for (unsigned k = 0; k < ir_ops[node->op].operand_count; k++) {
            if (node->operands[k] >= i) return false;
            sizes[k] = instruction->nodes[node->operands[k]].size;
        }
        bool is_register = node->op == IR_GET || node->op == IR_PUT;
        if (is_register && node->size != semantics->registers[node->immediate].size) return false;
        if (!ir_has_valid_sizes(node, sizes)) return false;
    }
    return true;
}
