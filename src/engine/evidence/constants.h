/* The constants that code uses, found through the IR, so alike on every processor. */
#pragma once

#include "engine/analysis/program.h"

/* Lifts the instructions of a block one by one: `BlockWalk walk = block_walk(program, block);`. */
typedef struct {
    const Program *program;
    uint64_t next, end;
} BlockWalk;

static inline BlockWalk block_walk(const Program *program, const Block *block) {
    return (BlockWalk){program, block->address, block->address + block->size};
}

bool block_walk_next(BlockWalk *walk, IrInstruction *instruction);

typedef struct {
    uint64_t address; /* Of the instruction that has it, or that completes it. */
    uint64_t value;
    uint8_t size;
    bool is_literal; /* It was loaded from among the code. */
} Immediate;

typedef VEC(Immediate) ConstantVec;

/* Adds a block's immediates, and the values that it builds from several, as AArch64 code must. */
void constants_of_block(const Program *program, const Block *block, Arena *arena,
                        ConstantVec *found);
