/* A fast interpreter of the IR. Code that has run a few times becomes a trace: its likeliest path,
 * as one list of small operations. Nothing of a sample runs natively.
 *
 * A place is a step's address, with CPU_ALTERNATE set in the second instruction set. */
#pragma once

#include "engine/arch/arch.h"
#include "engine/ir/interpreter.h"
#include "engine/unpack/space.h"

#define CPU_ALTERNATE ((uint64_t)1 << 63)

typedef enum {
    CPU_GATE,         /* `place` is one of the gates. */
    CPU_WRITTEN_CODE, /* It is about to run an instruction that the program wrote, for the first
                         time. */
    CPU_OPAQUE,       /* `instruction`, at `place`, is not modelled by the IR. */
    CPU_TRAP,
    CPU_NO_CODE,
    CPU_FAULT, /* At `fault`. */
    CPU_EXHAUSTED,
} CpuEvent;

/* What went into a value. */
enum { MADE_BY_XOR = 1, MADE_BY_ADDING = 2, MADE_BY_SHIFTING = 4, MADE_BY_MULTIPLYING = 8 };

typedef struct {
    uint64_t address;
    uint8_t made_by;
    const char *function; /* If one of the system's wrote it. */
} StoreSite;

typedef struct {
    const Arch *arch;
    Space *space;
    Arena *arena;
    IrMachine ir; /* Its budget is in instructions. */
    uint64_t place, previous;
    const IrInstruction *instruction;
    uint64_t fault;
    uint64_t latest_x87;   /* The address that fnstenv tells. */
    Map gates;             /* By address. The numbers are the owner's. */
    Map return_sites;      /* Of the calls so far. */
    Map constants;         /* The numbers of four bytes in the instructions so far. */
    VEC(StoreSite) stores; /* Page.writer counts these. */
    Map waves_run;         /* By place. */
    Map stores_by_address;
    struct Translations *translations;
} Cpu;

/* It must not move afterwards. */
void cpu_begin(Cpu *cpu, const Arch *arch, Space *space, Arena *arena);
void cpu_end(Cpu *cpu);
CpuEvent cpu_run(Cpu *cpu);
/* The number for Page.writer. */
uint32_t cpu_note_store(Cpu *cpu, StoreSite site);

static inline uint64_t cpu_address(uint64_t place) {
    return place & ~CPU_ALTERNATE;
}

/* Where a pointer to code leads. */
static inline uint64_t cpu_place_of(const Cpu *cpu, uint64_t pointer) {
    return cpu->arch->alternate && pointer % 2 ? (pointer - 1) | CPU_ALTERNATE : pointer;
}

enum { CPU_MOST_OPERANDS = 8 };

/* After CPU_OPAQUE: what the instruction takes; and passing it, with what it gives. */
void cpu_opaque_inputs(Cpu *cpu, uint64_t inputs[CPU_MOST_OPERANDS]);
void cpu_pass_opaque(Cpu *cpu, const uint64_t results[CPU_MOST_OPERANDS]);
