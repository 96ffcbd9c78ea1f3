/* Lifted instructions, which outlast one run. One that runs often is cut down to what later code
 * can notice, which on x86 leaves out most of the work on flags. */
#pragma once

#include "base/map.h"
#include "engine/analysis/program.h"

typedef struct {
    uint64_t address;
    IrInstruction *instruction;
    uint32_t runs;
} Lifted;

/* A zeroed one is empty. */
typedef struct {
    Arena arena;
    Map by_address;
    VEC(Lifted) items;
    uint32_t recent[1024]; /* Guesses at an index, by the low bits of an address. */
} LiftCache;

/* Valid until the next call; NULL if the address has no instruction. */
const IrInstruction *lift_cache_get(LiftCache *cache, const Program *program, uint64_t address);
