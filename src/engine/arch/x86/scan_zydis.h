/* Decodes one x86 instruction with Zydis, for the scanner and the printer. */
#pragma once

#include <Zydis/Zydis.h>

#include "base/reader.h"

/* `operands` has room for ZYDIS_MAX_OPERAND_COUNT. False if the bytes are no instruction. */
bool x86_decode(Bytes code, bool is_64_bit, ZydisDecodedInstruction *instruction,
                ZydisDecodedOperand *operands);
