/* The registers of x86 and x86-64, as the IR numbers them. */
#pragma once

#include "engine/arch/convention.h"

enum {
    X86_AX,
    X86_CX,
    X86_DX,
    X86_BX,
    X86_SP,
    X86_BP,
    X86_SI,
    X86_DI,
    X86_R8,
    X86_R9,
    X86_R10,
    X86_R11,
    X86_R12,
    X86_R13,
    X86_R14,
    X86_R15,

    X86_CF,
    X86_PF,
    X86_ZF,
    X86_SF,
    X86_OF,
    /* The conditions that combine flags are kept as flags of their own, so that a branch after cmp
     * is one comparison and nothing has to be pieced together again. */
    X86_BELOW_EQUAL,
    X86_LESS,
    X86_LESS_EQUAL,
    X86_DF,

    X86_FS_BASE,
    X86_GS_BASE,

    /* The x87's stack, top first, as doubles; its condition bits; its control word. */
    X86_ST0,
    X86_C0 = X86_ST0 + 8,
    X86_C1,
    X86_C2,
    X86_C3,
    X86_FPU_CONTROL,

    X86_VECTORS, /* Four parts for each of 16 registers. */
    X86_REGISTER_COUNT = X86_VECTORS + 4 * 16,
};

#define X86_VECTOR(number, part) (X86_VECTORS + 4 * (number) + (part))

const Convention *x86_convention(const Image *image);
const Convention *x86_64_convention(const Image *image);
