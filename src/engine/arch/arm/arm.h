/* 32-bit ARM, little-endian, in both of its instruction sets: what the table of processors needs.
 *
 * An instruction that has a condition is lifted as a branch past it, and then as a step at its odd
 * second byte that does the work. See conditions.c. */
#pragma once

#include "base/text.h"
#include "engine/arch/semantics.h"

extern const Semantics arm_semantics, thumb_semantics;

unsigned arm_print(const CodePlace *place, Text *out);
unsigned thumb_print(const CodePlace *place, Text *out);
uint64_t arm_origin(uint64_t step);
/* Whether code that may be in either set is more likely A32. */
bool arm_resembles_a32(const CodePlace *place);
