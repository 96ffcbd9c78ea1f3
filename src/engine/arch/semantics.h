/* What a processor's instructions mean: its registers, and its lifter to the IR. */
#pragma once

#include "engine/arch/convention.h"
#include "engine/arch/place.h"
#include "engine/ir/ir.h"

typedef enum {
    REGISTER_GENERAL,
    REGISTER_FLAG,    /* A BOOL. */
    REGISTER_VECTOR,  /* Eight bytes of a vector or floating-point register. */
    REGISTER_SPECIAL, /* A thread pointer or a control word. */
} RegisterKind;

typedef struct {
    const char *name;
    uint8_t size; /* 0 if this processor lacks the register. */
    uint8_t kind;
} Register;

typedef struct {
    const Register *registers;
    unsigned register_count;
    unsigned stack_pointer;
    unsigned word_size;
    /* Lifts the step at a place. False if those bytes are no instruction; one
     * that is valid and not modelled becomes an OPAQUE node. Safe on many threads. */
    bool (*lift)(const CodePlace *place, IrInstruction *instruction);
    const Convention *(*convention)(const Image *image);
} Semantics;

/* General registers are numbered from 0 as each processor encodes them (sp is AArch64's 31). */
extern const Semantics x86_semantics, x86_64_semantics, aarch64_semantics;
