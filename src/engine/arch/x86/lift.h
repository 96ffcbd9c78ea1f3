/* What the files of the x86 lifter share: the decoded instruction, its operands and the flags. */
#pragma once

#include <Zydis/Zydis.h>

#include "engine/arch/x86/registers.h"
#include "engine/ir/vector.h"

#define MNEMONIC(name) ZYDIS_MNEMONIC_##name
/* The cases for an SSE instruction and its AVX form. */
#define SSE(name) ZYDIS_MNEMONIC_##name : case ZYDIS_MNEMONIC_V##name

typedef struct {
    IrInstruction *ir;
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    unsigned word_size;
    unsigned size;          /* Of the first operand, in bytes. */
    unsigned operand_count; /* Those that the listing shows. */
    /* The memory operand's address is computed once, before any register changes. */
    bool has_address;
    IrValue address;
} X86Lifter;

/* Each is false if the instruction is not one of its group. */
bool x86_lift_integer(X86Lifter *x);
bool x86_lift_bits(X86Lifter *x);
bool x86_lift_control(X86Lifter *x);
bool x86_lift_string(X86Lifter *x);
bool x86_lift_x87(X86Lifter *x);
bool x86_lift_float(X86Lifter *x);
bool x86_lift_vector(X86Lifter *x);
bool x86_lift_shuffle(X86Lifter *x);
void x86_lift_opaque(X86Lifter *x);
/* Whether it is `call gs:[0x10]`, by which 32-bit Linux code makes a system call. */
bool x86_calls_kernel(const X86Lifter *x);

/* Operands, by their index. */

static inline bool x86_is_memory(const X86Lifter *x, unsigned index) {
    return x->operands[index].type == ZYDIS_OPERAND_TYPE_MEMORY;
}
static inline bool x86_is_immediate(const X86Lifter *x, unsigned index) {
    return x->operands[index].type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
}
static inline unsigned x86_size(const X86Lifter *x, unsigned index) {
    return x->operands[index].size / 8;
}
static inline uint8_t x86_last_immediate(const X86Lifter *x) {
    return (uint8_t)x->operands[x->operand_count - 1].imm.value.u;
}
bool x86_is_general(ZydisRegister reg);
bool x86_is_vector(const X86Lifter *x, unsigned index);
bool x86_are_same_register(const X86Lifter *x, unsigned first, unsigned second);

IrValue x86_address(X86Lifter *x, unsigned index);
/* An immediate has the size of the first operand. */
IrValue x86_read(X86Lifter *x, unsigned index);
void x86_write(X86Lifter *x, unsigned index, IrValue value);
/* The low `size` bytes of a general register, written with the processor's rules for the rest. */
IrValue x86_get(X86Lifter *x, unsigned reg, unsigned size);
void x86_put(X86Lifter *x, unsigned reg, IrValue value);

/* A whole vector register, or as many parts as hold the memory operand. */
Vector x86_read_vector(X86Lifter *x, unsigned index);
void x86_write_vector(X86Lifter *x, unsigned index, Vector value);
/* The lowest lane of a vector register, or a value of that size from elsewhere. */
IrValue x86_read_scalar(X86Lifter *x, unsigned index, unsigned size);
/* The index of the first source: AVX names it apart from the destination, and SSE does not. */
static inline unsigned x86_first_source(const X86Lifter *x) {
    return x->decoded.encoding == ZYDIS_INSTRUCTION_ENCODING_VEX;
}

/* Flags. */

/* Sets ZF, SF and PF from a result, with the given CF and OF. */
void x86_set_flags(X86Lifter *x, IrValue result, IrValue carry, IrValue overflow);
void x86_set_logic_flags(X86Lifter *x, IrValue result);
/* Sets every flag for a - b, and gives the difference. */
IrValue x86_compare(X86Lifter *x, IrValue a, IrValue b);
void x86_compare_floats(X86Lifter *x, IrValue a, IrValue b);
/* Brings the combined conditions up to date after single flags were written. */
void x86_combine_flags(X86Lifter *x);
/* Sets CF and ZF and clears the others, as tests of bits do. */
void x86_set_carry_and_zero(X86Lifter *x, IrValue carry, IrValue zero);
/* By the number that the opcodes of jcc, setcc and cmovcc end in. */
IrValue x86_condition(X86Lifter *x, unsigned code);
