#include "engine/evidence/constants.h"

bool block_walk_next(BlockWalk *walk, IrInstruction *instruction) {
    const Program *program = walk->program;
    if (walk->next >= walk->end ||
        !program->semantics->lift(image_bytes_at(program->image, walk->next), walk->next,
                                  instruction))
        return false;
    walk->next += instruction->length;
    return true;
}

/* In both arrays, a size of 0 means that the value is not known. */
static IrOperand evaluate(const IrNode *node, const IrOperand values[],
                          const IrOperand registers[]) {
    if (node->op == IR_GET) return registers[node->immediate];
    if (!ir_is_pure(node->op)) return (IrOperand){0};
    IrOperand operands[3] = {0};
    for (unsigned i = 0; i < ir_ops[node->op].operand_count; i++) {
        operands[i] = values[node->operands[i]];
        if (!operands[i].size) return (IrOperand){0};
    }
    return (IrOperand){ir_evaluate(node, operands), node->size};
}

void constants_of_block(const Program *program, const Block *block, Arena *arena,
                        ConstantVec *found) {
    IrOperand registers[IR_MAX_REGISTERS] = {0}, values[IR_MAX_NODES];
    IrInstruction instruction;
    for (BlockWalk walk = block_walk(program, block); block_walk_next(&walk, &instruction);) {
        for (uint32_t i = 0; i < instruction.count; i++) {
            const IrNode *node = &instruction.nodes[i];
            IrOperand seen = values[i] = evaluate(node, values, registers);
            if (node->op == IR_CALL) memset(registers, 0, sizeof registers);
            if (node->op == IR_PUT) {
                seen = registers[node->immediate] = values[node->operands[0]];
                if (program->semantics->registers[node->immediate].kind == REGISTER_FLAG ||
                    instruction.nodes[node->operands[0]].op == IR_CONST)
                    continue;
            } else if (node->op != IR_CONST) {
                continue;
            }
            if (seen.size) vec_push(arena, found, {instruction.address, seen.value, seen.size});
        }
    }
}
