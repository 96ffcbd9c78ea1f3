#include "case.h"

CASE(divide_by_constants) {
    int32_t x = a;
    U32 *out = (U32 *)p;
    out[0] = a / 3, out[1] = a / 7, out[2] = a % 10, out[3] = a / 641, out[4] = b / 0x80000003;
    out[5] = x / 2, out[6] = x / 7, out[7] = x % 8, out[8] = x / -5, out[9] = x % 1000;
    out[10] = (uint8_t)b / 9, out[11] = (int16_t)b / 11, out[12] = (int8_t)b % 3;
    return b % 6 == 0;
}

CASE(divide_wide_by_constants) {
    uint64_t wide = JOIN(a, b);
    U64 *out = (U64 *)p;
    out[0] = wide / 10, out[1] = wide % 7, out[2] = wide / 1000000007;
    out[3] = (int64_t)wide / 9, out[4] = (int64_t)wide % 3600, out[5] = (int64_t)wide / 16;
    return wide % 3;
}

CASE(divide_by_variables) {
    int32_t divisor = (int32_t)b >> 12;
    if (!divisor || divisor == -1) divisor = n;
    ((I32 *)p)[0] = (int32_t)a / divisor;
    ((I32 *)p)[1] = (int32_t)a % divisor;
    ((I64 *)p)[1] /= divisor;
    ((U64 *)p)[2] %= JOIN(a >> 8, n);
    p[30] /= (uint8_t)n;
    return a / n + b % n;
}

CASE(wide_shifts) {
    uint64_t wide = JOIN(a, b);
    U64 *out = (U64 *)p;
    out[0] = wide << (n & 63);
    out[1] = wide >> (n & 63);
    out[2] = (int64_t)wide >> (n & 63);
    out[3] = wide << (n & 63) | wide >> (-n & 63);
    out[4] = -out[4] + (wide << 5) - (wide >> 40);
    return a >> (b & 31) | a << (-b & 31);
}

CASE(long_addition) {
    U64 *x = (U64 *)p, *y = x + 16;
    unsigned carry = a & 1;
    for (uint32_t i = 0; i <= n % 16; i++) {
        uint64_t sum = x[i] + y[i], total = sum + carry;
        carry = (sum < y[i]) | (total < sum);
        x[i] = total;
    }
    return carry;
}

CASE(long_multiplication) {
    U32 *limbs = (U32 *)p;
    uint64_t carry = b;
    for (uint32_t i = 0; i < n / 4; i++) {
        carry += (uint64_t)limbs[i] * a;
        limbs[i] = carry;
        carry >>= 32;
    }
    return carry + ((int64_t)(int32_t)a * (int32_t)b >> 29);
}

CASE(modular_power) {
    uint32_t modulus = b | 1, result = 1, base = a % modulus;
    for (; n; n >>= 1) {
        if (n & 1) result = (uint64_t)result * base % modulus;
        base = (uint64_t)base * base % modulus;
    }
    return result;
}

CASE(count_bits) {
    p[0] = a ? __builtin_clz(a) : 32;
    p[1] = b ? __builtin_ctz(b) : 32;
    p[2] = __builtin_popcount(a);
    p[3] = __builtin_parity(b);
    p[4] = __builtin_clzll(JOIN(a, n));
    ((U16 *)p)[3] = __builtin_bswap16(b);
    ((U64 *)p)[1] = __builtin_bswap64(((U64 *)p)[1]);
    p[32 + (a & 127) / 8] ^= 1 << a % 8;
    return __builtin_bswap32(a) + (b & -b) + (b >> n % 32 & 1);
}

CASE(checked_arithmetic) {
    int32_t sum, product;
    uint32_t difference, area;
    if (__builtin_add_overflow((int32_t)a, (int32_t)b, &sum)) sum = a >> 31 ? INT32_MIN : INT32_MAX;
    if (__builtin_sub_overflow(a, b, &difference)) difference = 0;
    p[0] = __builtin_mul_overflow((int32_t)a, (int32_t)n, &product);
    p[1] = __builtin_mul_overflow(a, b, &area);
    return sum ^ difference * 3 ^ product ^ area;
}

CASE(narrow_numbers) {
    int8_t small = a;
    uint16_t half = b;
    for (uint32_t i = 0; i < n % 16; i++) {
        small = (int8_t)(small * 3 + (int8_t)p[i]) >> 1;
        half = (uint16_t)(half << 3 | half >> 13) - small;
        a = (a & 0xffff00ff) | (uint8_t)(half + (a >> 8)) << 8;
        p[i] = p[i] << 5 | p[i] >> 3;
    }
    return a + small + (int16_t)half;
}
