/* What the files of the MIPS lifter share. Fields are named as in the architecture manual. */
#pragma once

#include "engine/arch/mips/mips.h"
#include "engine/arch/scan.h"
#include "engine/ir/builder.h"

enum {
    MIPS_V0 = 2,
    MIPS_A0 = 4,
    MIPS_A3 = 7,
    MIPS_T9 = 25,
    MIPS_GP = 28,
    MIPS_SP,
    MIPS_FP,
    MIPS_RA,
    MIPS_HI,
    MIPS_LO,
    /* What a jump has decided, while its delay slot runs. */
    MIPS_TARGET,
    MIPS_TAKEN,
    MIPS_FLOAT_FLAGS,
    MIPS_THREAD = MIPS_FLOAT_FLAGS + 8,
    MIPS_DOUBLES, /* An odd float register is the upper half of the even one before it. */
    MIPS_REGISTER_COUNT = MIPS_DOUBLES + 16,
};

typedef struct {
    IrInstruction *ir;
    const CodePlace *place;
    uint32_t address, word;
    unsigned op, rs, rt, rd, shift, function;
    uint32_t immediate; /* With its sign. */
} MipsLifter;

bool mips_lift_step(const CodePlace *place, IrInstruction *ir);

/* Each is false if the word is no instruction. None takes a jump. */
bool mips_lift_integer(MipsLifter *m);
bool mips_lift_memory(MipsLifter *m);
bool mips_lift_float(MipsLifter *m);
bool mips_lift_indexed_float(MipsLifter *m);
/* An instruction that is not modelled, with registers that may be 0 for none. Always true. */
bool mips_opaque(MipsLifter *m, unsigned result, unsigned first, unsigned second);

static inline IrValue mips_get(MipsLifter *m, unsigned reg) {
    return reg ? ir_get(m->ir, reg, 4) : ir_const(m->ir, 4, 0);
}
static inline void mips_put(MipsLifter *m, unsigned reg, IrValue value) {
    if (reg) ir_put(m->ir, reg, value);
}

/* Whether the float flag that rt names has the value that it names. */
IrValue mips_float_test(MipsLifter *m);
void mips_access_float(MipsLifter *m, bool loads, unsigned reg, IrValue address, unsigned size);
