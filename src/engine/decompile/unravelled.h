/* The obfuscation that was undone in one function, by the addresses of its instructions. */
#pragma once

#include <stdbool.h>

#include "base/vec.h"

typedef struct {
    AddressVec dispatchers, predicates, mixtures;
    uint32_t states;   /* Of all those dispatchers. */
    bool is_arbitrary; /* Their numbers are too large for an enum. */
} Unravelled;
