/* What the files of the AArch64 lifter share. They decode by the bit patterns of the architecture
 * manual, and name fields as it does. */
#pragma once

#include "engine/arch/aarch64/registers.h"
#include "engine/ir/vector.h"

typedef struct {
    IrInstruction *ir;
    uint32_t word;
    unsigned rd, rn, rm; /* Where nearly every instruction has them. rd is also rt. */
} A64Lifter;

/* Each is false if the instruction is not modelled. */
bool a64_lift_immediate(A64Lifter *a);
bool a64_lift_register(A64Lifter *a);
bool a64_lift_control(A64Lifter *a);
bool a64_lift_memory(A64Lifter *a);
bool a64_lift_structure(A64Lifter *a);
bool a64_lift_float(A64Lifter *a);
bool a64_lift_vector(A64Lifter *a);
bool a64_lift_shuffle(A64Lifter *a);
bool a64_lift_vector_unary(A64Lifter *a);

static inline uint32_t a64_field(const A64Lifter *a, unsigned low, unsigned width) {
    return a->word >> low & ((1u << width) - 1);
}
static inline bool a64_bit(const A64Lifter *a, unsigned bit) {
    return a->word >> bit & 1;
}
static inline uint64_t a64_signed_field(const A64Lifter *a, unsigned low, unsigned width) {
    uint64_t sign = (uint64_t)1 << (width - 1);
    return (a64_field(a, low, width) ^ sign) - sign;
}
static inline bool a64_matches(const A64Lifter *a, uint32_t mask, uint32_t value) {
    return (a->word & mask) == value;
}
/* The operand size that the top bit selects. */
static inline unsigned a64_size(const A64Lifter *a) {
    return a64_bit(a, 31) ? 8 : 4;
}

/* Register 31 is zero here, and the stack pointer for the _sp forms. Writes extend with zeros. */
IrValue a64_get(A64Lifter *a, unsigned reg, unsigned size);
IrValue a64_get_sp(A64Lifter *a, unsigned reg, unsigned size);
void a64_put(A64Lifter *a, unsigned reg, IrValue value);
void a64_put_sp(A64Lifter *a, unsigned reg, IrValue value);
/* A register under one of the eight extensions, uxtb to sxtx, and then shifted left. */
IrValue a64_get_extended(A64Lifter *a, unsigned reg, unsigned option, unsigned size,
                         unsigned shift);

/* Writes clear the rest of the vector register. */
Vector a64_get_vector(A64Lifter *a, unsigned reg, unsigned parts);
void a64_put_vector(A64Lifter *a, unsigned reg, Vector value);
IrValue a64_get_scalar(A64Lifter *a, unsigned reg, unsigned size);
void a64_put_scalar(A64Lifter *a, unsigned reg, IrValue value);

/* SIMD instructions have a scalar form (bit 28) and vector forms of one or two parts (bit 30). A
 * scalar is treated as one part, of which only the lowest lane is kept. */
static inline bool a64_is_scalar(const A64Lifter *a) {
    return a64_bit(a, 28);
}
static inline unsigned a64_parts(const A64Lifter *a) {
    return a64_bit(a, 30) && !a64_is_scalar(a) ? 2 : 1;
}
void a64_put_lanes(A64Lifter *a, unsigned lane, Vector value);
/* The half of a register that a long instruction reads, widened; and the half that a narrow one
 * writes, cut from lanes of `lane` bytes. */
Vector a64_get_long(A64Lifter *a, unsigned reg, unsigned lane, bool is_signed);
void a64_put_narrow(A64Lifter *a, unsigned lane, Vector wide);
/* Lanes of `lane` bytes, clamped to what half as many hold. */
Vector a64_clamp_to_half(A64Lifter *a, unsigned lane, Vector wide, bool from_signed,
                         bool to_signed);

static inline void a64_put_flags(A64Lifter *a, Nzcv flags) {
    nzcv_put(a->ir, A64_N, flags);
}
static inline IrValue a64_condition(A64Lifter *a, unsigned code) {
    return nzcv_condition(a->ir, A64_N, code);
}
/* As ccmp does: these flags if the instruction's condition holds, else those in its low bits. */
void a64_put_flags_if(A64Lifter *a, Nzcv flags);
