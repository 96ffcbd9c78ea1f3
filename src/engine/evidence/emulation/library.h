/* Models of the library functions that decoders use: for memory, strings and random numbers. */
#pragma once

#include "engine/evidence/emulation/machine.h"
#include "engine/unpack/random.h"

typedef struct {
    Machine *machine;
    TextVec resolved; /* Names that were looked up. Each has an address after the imports. */
    Random random;
    bool is_seeded;
} Library;

typedef struct Model Model;

/* The name of the import, or of the looked-up function, that a call reaches; or NULL. */
const char *library_name_at(const Library *library, uint64_t address);
/* NULL if there is none. */
const Model *library_model(const char *name);
/* For a function of the file that has just been entered: that of sprintf, if its arguments say so.
 */
const Model *library_guess_model(Library *library);
/* Whether a decoder may call it halfway through a string. */
bool library_is_incidental(const Model *model);
/* Has the effects of a call that has just been entered, and gives its result. */
Datum library_call(Library *library, const Model *model);
/* Whether a function of this name looks others up, as dlsym does. */
bool library_resolves(const char *name);
