/* The registers of AArch64, as the IR numbers them. x0 to x30 have their own numbers. */
#pragma once

#include "engine/arch/convention.h"
#include "engine/arch/nzcv.h"

enum {
    A64_FRAME = 29,
    A64_LINK = 30,
    A64_SP = 31,

    A64_N,
    A64_Z,
    A64_C,

    A64_THREAD = A64_N + NZCV_COUNT, /* tpidr_el0 */
    A64_VECTORS,                     /* Two parts for each of 32 registers. */
    A64_REGISTER_COUNT = A64_VECTORS + 2 * 32,
};

#define A64_VECTOR(number, part) (A64_VECTORS + 2 * (number) + (part))

const Convention *aarch64_convention(const Image *image);
