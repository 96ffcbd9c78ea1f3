#include "engine/evidence/constants.h"

bool block_walk_next(BlockWalk *walk, IrInstruction *instruction) {
    const Program *program = walk->program;
    if (walk->next >= walk->end || !program_lift(program, walk->next, instruction)) return false;
    walk->next += instruction->length;
    return true;
}

/* In both arrays, a size of 0 means that the value is not known. */
static IrOperand evaluate(const Program *program, const IrNode *node, const IrOperand values[],
                          const IrOperand registers[]) {
    if (node->op == IR_GET) return registers[node->immediate];
    /* ARM keeps its wide constants among the code. */
    IrOperand place = node->op == IR_LOAD ? values[node->operands[0]] : (IrOperand){0},
              literal = {0, node->size};
    if (place.size && text_equal(program->image->arch, "arm") &&
        image_code_at(program->image, place.value) &&
        image_read(program->image, place.value, node->size, &literal.value))
        return literal;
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
            IrOperand seen = values[i] = evaluate(program, node, values, registers);
            if (node->op == IR_CALL) memset(registers, 0, sizeof registers);
            if (node->op == IR_PUT) {
                seen = registers[node->immediate] = values[node->operands[0]];
                if (program->semantics->registers[node->immediate].kind == REGISTER_FLAG ||
                    instruction.nodes[node->operands[0]].op == IR_CONST)
                    continue;
            } else if (node->op != IR_CONST) {
                continue;
            }
            if (seen.size)
                vec_push(
                    arena, found,
                    {program_origin(program, instruction.address), seen.value, seen.size,
                     node->op == IR_PUT && instruction.nodes[node->operands[0]].op == IR_LOAD});
        }
    }
}
