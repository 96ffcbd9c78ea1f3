/* The numbers that rand gives, which some programs take for a key. */
#pragma once

#include "engine/format/image.h"

typedef struct {
    uint32_t words[34], count;
} Random;

void random_seed(Random *random, Format format, uint32_t seed);
uint32_t random_next(Random *random, Format format);
