/* Windows has a linear congruential generator. glibc has an additive one, of 31 words. */
#include "engine/unpack/random.h"

uint32_t random_next(Random *random, Format format) {
    uint32_t *words = random->words, size = COUNT_OF(random->words);
    if (format == FORMAT_PE) {
        words[0] = words[0] * 214013 + 2531011;
        return words[0] >> 16 & 0x7fff;
    }
    uint32_t i = random->count++;
    words[i % size] = words[(i - 31) % size] + words[(i - 3) % size];
    return words[i % size] >> 1;
}

void random_seed(Random *random, Format format, uint32_t seed) {
    enum { DISCARDED = 310 };
    uint32_t *words = random->words;
    words[0] = seed;
    if (format == FORMAT_PE) return;
    words[0] += !words[0];
    for (unsigned i = 1; i < COUNT_OF(random->words); i++) {
        int64_t word = 16807 * (int64_t)(int32_t)words[i - 1] % INT32_MAX;
        words[i] = i < 31 ? (uint32_t)(word < 0 ? word + INT32_MAX : word) : words[i - 31];
    }
    random->count = COUNT_OF(random->words);
    for (unsigned i = 0; i < DISCARDED; i++) random_next(random, format);
}
