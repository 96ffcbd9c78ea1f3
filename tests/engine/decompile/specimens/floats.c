#include <math.h>
#include <string.h>

#include "case.h"

CASE(polynomial) {
    static const double factors[] = {0.5, -1.25, 3, 0.125, -7};
    double x = (int8_t)a / 16.0, y = 0;
    for (uint32_t i = 0; i <= n % 5; i++) y = y * x + factors[i];
    return (int32_t)(y * 4096);
}

CASE(float_dot_product) {
    float x[16], y[16], sum = 0;
    for (int i = 0; i < 16; i++) x[i] = (int8_t)p[i] * 0.25f, y[i] = p[i + 16] - 100.5f;
    for (uint32_t i = 0; i <= n % 16; i++) sum += x[i] * y[i];
    memcpy(p, &sum, sizeof sum);
    return sum > 0;
}

CASE(conversions) {
    double from_unsigned = a, from_signed = (int32_t)b, from_wide = (int64_t)JOIN(a, b) >> 14;
    float small = (int16_t)a / 8.0f;
    ((I64 *)p)[0] = from_unsigned * 1024 + from_signed;
    ((I64 *)p)[1] = from_wide / 4;
    ((I32 *)p)[4] = small;
    ((U64 *)p)[3] = (double)(JOIN(a, b) & ~0xfffull);
    memcpy(p + 32, &from_wide, sizeof from_wide);
    return from_unsigned / 2 + n;
}

CASE(unordered_comparisons) {
    static const double values[] = {0.0, -0.0, 1.5, -1.5, INFINITY, -INFINITY, NAN, 1e300};
    double x = values[a & 7], y = values[p[0] & 7];
    uint32_t bits = (x < y) | (x <= y) << 1 | (x == y) << 2 | (x != y) << 3 | !(x > y) << 4;
    if (x >= y) bits += 100;
    if (x != x || y == 0) p[1] = 1;
    return bits;
}

CASE(float_extremes) {
    float low = 1000, high = -1000;
    for (uint32_t i = 0; i < n; i++) {
        float value = (int8_t)p[i] * 1.5f + 0.25f;
        low = value < low ? value : low;
        high = fabsf(value) > high ? fabsf(value) : high;
    }
    return (int)(-low * 4) * 1000 + (int)(high * 4);
}

CASE(standard_deviation) {
    double sum = 0, squares = 0;
    for (uint32_t i = 0; i < n; i++) sum += p[i], squares += p[i] * p[i];
    return sqrt(squares * n - sum * sum) / n * 64 + 0.3183;
}

APART double blend(double x, int steps, float weight, uint8_t *out, double y) {
    *out = steps + (int)weight;
    return steps & 1 ? x * weight + y : x - y * weight;
}

APART float halve(float value) {
    return value / 2;
}

CASE(float_arguments) {
    double first = blend((int16_t)a, n, halve(p[0]), p + 1, 0.75);
    return (int32_t)(8 * blend(first, b & 255, halve(3), p + 2, -first));
}

CASE(escape_time) {
    double x = (int8_t)a / 64.0, y = (int8_t)b / 64.0, real = 0, imaginary = 0;
    uint32_t steps = 0;
    for (; steps < n % 24 && real * real + imaginary * imaginary <= 4; steps++) {
        double next = real * real - imaginary * imaginary + x;
        imaginary = (int)((2 * real * imaginary + y) * 256) / 256.0;
        real = (int)(next * 256) / 256.0;
    }
    return steps + (int)(real * 256) * 32;
}
