/* Lifts and interprets single instructions for test_lifters.py. It prints the register names, then
 * answers each Trial on stdin with the same Trial after the instruction. Memory is one page that
 * repeats at every address. */
#include <stdio.h>

#include "base/text.h"
#include "engine/arch/semantics.h"
#include "engine/ir/interpreter.h"

enum { PAGE_SIZE = 4096, NOT_AN_INSTRUCTION = 99 };

typedef struct {
    uint8_t code[16];
    uint64_t address; /* Of the instruction, and afterwards of the next one. */
    uint64_t step;
    uint64_t registers[IR_MAX_REGISTERS];
    uint8_t page[PAGE_SIZE];
} Trial;

static bool load(void *page, uint64_t address, unsigned size, uint64_t *value) {
    *value = 0;
    while (size--) *value = *value << 8 | ((uint8_t *)page)[(address + size) % PAGE_SIZE];
    return true;
}

static bool store(void *page, uint64_t address, unsigned size, uint64_t value) {
    for (unsigned i = 0; i < size; i++) {
        ((uint8_t *)page)[(address + i) % PAGE_SIZE] = (uint8_t)(value >> 8 * i);
    }
    return true;
}

/* Operands come before their use, and have the sizes that their operation says. */
static bool is_well_formed(const IrInstruction *instruction, const Semantics *semantics) {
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

int main(int count, char **arguments) {
    if (count != 2) return 2;
    const Semantics *semantics = text_equal(arguments[1], "x86")      ? &x86_semantics
                                 : text_equal(arguments[1], "x86_64") ? &x86_64_semantics
                                                                      : &aarch64_semantics;
    for (unsigned i = 0; i < semantics->register_count; i++) {
        printf("%s ", semantics->registers[i].size ? semantics->registers[i].name : "-");
    }
    puts("");
    static Trial trial;
    static IrInstruction instruction;
    while (fflush(stdout) == 0 && fread(&trial, sizeof trial, 1, stdin)) {
        IrMachine machine = {.memory = trial.page, .load = load, .store = store, .budget = 1000};
        memcpy(machine.registers, trial.registers, sizeof trial.registers);
        Bytes code = {trial.code, sizeof trial.code};
        trial.step = NOT_AN_INSTRUCTION;
        if (semantics->lift(code, trial.address, &instruction)) {
            if (!is_well_formed(&instruction, semantics)) return 3;
            trial.step = ir_step(&machine, &instruction, &trial.address);
        }
        memcpy(trial.registers, machine.registers, sizeof trial.registers);
        fwrite(&trial, sizeof trial, 1, stdout);
    }
    return 0;
}
