/* MIPS32 up to release 2, in either byte order: what the table of processors needs.
 *
 * A jump and its delay slot are three steps: at the jump's address, the test; one byte on, the
 * instruction in the slot; and two bytes on, the transfer. */
#pragma once

#include "base/text.h"
#include "engine/arch/semantics.h"

extern const Semantics mips_semantics;

unsigned mips_print(const CodePlace *place, Text *out);
uint64_t mips_origin(uint64_t step);
