/* On a 32-bit processor, a parameter of 64 bits takes two words. It shows where the two are put
 * together, in the function or in one that it passes them to, or where a caller takes them apart.
 */
#pragma once

#include "engine/decompile/calls/survey.h"

/* Adds to a survey's `wide_slots` and `double_slots`. */
void pairs_find_joined(const Ssa *ssa, Survey *survey);
/* The first slots of the values that a call with candidates passes in halves. */
uint64_t pairs_find_split(const Ssa *ssa, const Value *call);

/* Whether a function passes this slot and the next, as they are, to a parameter of 64 bits. */
bool pairs_is_passed_on(Decompiler *decompiler, uint32_t function, unsigned slot);
