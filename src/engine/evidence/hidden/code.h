/* The code around hidden strings: what it passes to a decoder, and which decoder that is. For the
 * files of this folder. */
#pragma once

#include "base/map.h"
#include "engine/evidence/constants.h"
#include "engine/evidence/hidden/hidden.h"

/* Remembers what it has learnt of each function, and stops learning when its budget is spent. */
typedef struct {
    const Program *program;
    Arena arena;
    uint64_t budget; /* In instructions. */
    Map by_function;
    VEC(struct FunctionFacts) facts;
} CodeReader;

CodeReader code_reader(const Program *program);

/* What one place in a function has at hand. */
typedef struct {
    AddressVec constants;
    AddressVec data; /* File offsets. */
} Surroundings;

/* Adds what lies shortly before and after an instruction. */
void code_surroundings(CodeReader *reader, uint32_t function, uint64_t address,
                       Surroundings *around);
/* The same for the first few instructions that use these bytes of the file. */
Surroundings code_around_data(CodeReader *reader, uint64_t offset, uint64_t size);

/* The XOR that a string's users apply, themselves or by a call. Its address is 0 if there is none.
 */
XorSite code_find_decoder(CodeReader *reader, const HiddenString *string);
