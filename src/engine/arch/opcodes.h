/* An instruction without its registers, for telling functions apart whatever the compiler chose. */
#pragma once

#include "engine/arch/place.h"

typedef struct {
    uint32_t operation;
    uint32_t immediate; /* That of a comparison or a bit operation, which a Scan may lack; or 0. */
} Opcode;

/* The place has a valid instruction. */
typedef Opcode OpcodeReader(const CodePlace *place);

OpcodeReader opcode_of_x86, opcode_of_x86_64, opcode_of_aarch64, opcode_of_arm, opcode_of_thumb,
    opcode_of_mips;
