/* Where a hidden string begins and ends. Its terminator may be encoded, plain or absent, and what
 * lies beside it may decode to letters too. For the files of this folder. */
#pragma once

#include "engine/evidence/hidden/hidden.h"

/* How many characters decode from a hit onwards, without a look at any code. */
uint32_t hidden_run_length(const Image *image, const XorHit *hit);

/* The file offset at which the string around a hit starts. */
uint64_t hidden_find_start(const HiddenSearch *search, const XorHit *hit);
/* The string from there. `lengths` are the constants in the code that uses it. */
HiddenString hidden_delimit(const HiddenSearch *search, const XorHit *found, uint64_t start,
                            const AddressVec *lengths);
