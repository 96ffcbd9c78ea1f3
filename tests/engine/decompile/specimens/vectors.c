/* Loops that compilers turn into vector code. */
#include "case.h"

CASE(xor_bytes) {
    for (uint32_t i = 0; i < n; i++) p[i] = (p[i] ^ a) + i;
    return n;
}

CASE(sum_bytes) {
    for (uint32_t i = 0; i < n; i++) a += p[i];
    return a;
}

CASE(count_matches) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < n; i++) count += p[i] == p[255];
    return count;
}

CASE(dot_product) {
    const I16 *x = (I16 *)p, *y = x + 64;
    for (uint32_t i = 0; i < n / 4; i++) a += x[i] * y[i];
    return a;
}

CASE(largest_and_smallest) {
    int32_t largest = a;
    uint8_t smallest = b;
    for (uint32_t i = 0; i < n / 4; i++)
        largest = ((I32 *)p)[i] > largest ? ((I32 *)p)[i] : largest;
    for (uint32_t i = 0; i < n; i++) smallest = p[i] < smallest ? p[i] : smallest;
    return largest ^ smallest;
}

CASE(saturate) {
    for (uint32_t i = 0; i < n / 2; i++) {
        int value = p[i] + (int8_t)p[i + 128];
        p[i] = value < 0 ? 0 : value > 255 ? 255 : value;
    }
    return p[0];
}

CASE(absolute_differences) {
    uint32_t sum = 0;
    for (int i = 0; i < 64; i++) sum += __builtin_abs(p[i] - p[i + 64]);
    for (int i = 0; i < 32; i++) p[i] = (p[i] + p[i + 128] + 1) >> 1;
    return sum;
}

CASE(upper_case) {
    for (uint8_t *end = p + n; p < end; p++) *p = *p >= 'a' && *p <= 'z' ? *p - 32 : *p;
    return 0;
}

CASE(reverse_and_interleave) {
    uint8_t copy[64];
    for (int i = 0; i < 64; i++) copy[i] = p[63 - i];
    for (int i = 0; i < 32; i++) p[128 + 2 * i] = copy[i], p[129 + 2 * i] = copy[i + 32];
    for (int i = 0; i < 32; i++) p[i] = p[192 + 2 * i] - p[193 + 2 * i];
    return copy[a % 64];
}

CASE(scale_words) {
    U32 *words = (U32 *)p;
    uint64_t total = 0;
    for (uint32_t i = 0; i < n / 4; i++) {
        words[i] = words[i] * a + (words[i] >> (b & 31)) + words[i] / 10;
        total += words[i];
    }
    return FOLD(total);
}

CASE(scale_floats) {
    I32 *words = (I32 *)p;
    float factor = (a & 63) * 0.125f;
    for (uint32_t i = 0; i < n / 4; i++) words[i] = (words[i] >> 20) * factor - 2.5f;
    return words[0];
}

CASE(multiply_matrices) {
    U32 *x = (U32 *)p, *y = x + 16;
    uint32_t product[16] = {0};
    for (int i = 0; i < 4; i++) {
        for (int k = 0; k < 4; k++) {
            for (int j = 0; j < 4; j++) product[4 * i + j] += x[4 * i + k] * y[4 * k + j];
        }
    }
    for (int i = 0; i < 16; i++) x[32 + i] = product[i];
    return product[n % 16];
}
