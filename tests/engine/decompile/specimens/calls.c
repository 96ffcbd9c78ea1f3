#include <stdarg.h>

#include "case.h"

typedef struct {
    int16_t x, y;
} Point;

typedef struct {
    uint64_t quotient, remainder;
} Division;

typedef struct {
    uint32_t words[9];
    uint8_t tag;
} Record;

typedef struct {
    float x, y;
    double weight;
} Sample;

APART Point turn(Point point, Point centre) {
    return (Point){centre.x - point.y, centre.y + point.x};
}

APART Division divide(uint64_t value, uint32_t by) {
    return (Division){value >> by % 40, value & ((1ull << by % 40) - 1)};
}

CASE(small_structs) {
    Point point = turn((Point){a, a >> 16}, (Point){p[0], -p[1]});
    Division parts = divide(JOIN(a, b), n);
    return point.x * 3 + point.y + FOLD(parts.quotient) - FOLD(parts.remainder);
}

APART Record advance(Record record, uint32_t step) {
    record.words[step % 9] += record.words[record.tag % 9];
    record.tag++;
    return record;
}

CASE(large_structs) {
    Record first = {{a, b, 3, n}, p[0]};
    Record second = advance(advance(first, n), b);
    for (int i = 0; i < 9; i++) ((U32 *)p)[i] = second.words[i] - first.words[8 - i];
    return second.tag;
}

APART Sample merge(Sample one, Sample other) {
    return (Sample){one.x + other.y, one.y - other.x, one.weight * other.weight};
}

CASE(float_structs) {
    Sample merged = merge((Sample){p[0], p[1], n}, (Sample){(int8_t)a, 0.5f, (int16_t)b});
    return (int32_t)(merged.x * 2 + merged.y * 512 + merged.weight);
}

APART uint64_t weigh_ten(uint8_t c, int16_t d, uint32_t e, uint64_t f, int8_t g, const uint8_t *h,
                         uint32_t i, int64_t j, uint16_t k, int32_t l) {
    return c + d * 3 + e * 5 + f * 7 + g * 11 + *h * 13 + i * 17 + j * 19 + k * 23 + l;
}

CASE(many_arguments) {
    uint64_t first = weigh_ten(a, b, n, JOIN(a, b), p[0], p + n, b, (int32_t)a, b >> 3, p[2]);
    uint64_t second = weigh_ten(1, n, a, first, b, p, 7, -(int64_t)n, a, -p[3]);
    return FOLD(second);
}

APART uint32_t add_all(int count, ...) {
    va_list list;
    va_start(list, count);
    uint32_t sum = 0;
    while (count--) sum = sum * 3 + va_arg(list, uint32_t);
    va_end(list);
    return sum;
}

CASE(variadic_integers) {
    return add_all(2, a, b) ^ add_all(n % 10, a, b, n, 4u, a ^ b, 6u, b + n, 8u, a - n);
}

APART int64_t add_by_kind(const char *kinds, ...) {
    va_list list;
    va_start(list, kinds);
    int64_t sum = 0;
    for (; *kinds; kinds++) {
        if (*kinds == 'd') sum += (int)(va_arg(list, double) * 4);
        if (*kinds == 'q') sum ^= va_arg(list, int64_t);
        if (*kinds == 'p') sum += *va_arg(list, uint8_t *);
    }
    va_end(list);
    return sum;
}

CASE(variadic_mixture) {
    int64_t sum = add_by_kind("dqpd", n / 4.0, (int64_t)JOIN(a >> 2, b), p + n, -1.25);
    return FOLD(sum);
}

static uint32_t add(uint32_t x, uint32_t y) {
    return x + y;
}

static uint32_t scale(uint32_t x, uint32_t y) {
    return x * (y | 1);
}

static uint32_t spin(uint32_t x, uint32_t y) {
    return ROTATE(x, 5) ^ y;
}

CASE(table_of_functions) {
    static uint32_t (*const steps[])(uint32_t, uint32_t) = {add, scale, spin};
    for (uint32_t i = 0; i < n; i++) a = steps[p[i] % 3](a, b + i);
    return a;
}

APART uint32_t reduce(const uint8_t *p, uint32_t n, uint32_t (*step)(uint32_t, uint32_t)) {
    uint32_t value = 1;
    while (n--) value = step(value, *p++);
    return step(value, 5);
}

CASE(callbacks) {
    return reduce(p, n, a & 1 ? scale : spin) - reduce(p + 1, b % 9, add);
}

APART uint32_t climb(uint32_t steps, uint32_t *calls);

APART uint32_t descend(uint32_t steps, uint32_t *calls) {
    ++*calls;
    return steps < 2 ? steps : climb(steps - 1, calls) + 2 * descend(steps - 2, calls);
}

APART uint32_t climb(uint32_t steps, uint32_t *calls) {
    return steps & 1 ? descend(steps, calls) : steps ? climb(steps / 2, calls) + 1 : 7;
}

CASE(mutual_recursion) {
    uint32_t calls = 0, value = descend(n % 14, &calls);
    return value << 12 | calls;
}

APART uint32_t pick(uint8_t *p, uint32_t at, uint32_t mask) {
    return p[at]++ & mask;
}

APART uint32_t pass_on(uint8_t *p, uint32_t at, uint32_t mask) {
    return pick(p, at / 2, mask);
}

CASE(passed_through) {
    return pass_on(p, n, a) + pass_on(p, n + 1, b) * a + b;
}

#ifdef __i386__
#define CONVENTION(name) __attribute__((name))
#else
#define CONVENTION(name)
#endif

APART CONVENTION(stdcall)
uint32_t by_stdcall(uint32_t x, uint32_t y, uint32_t z) {
    return x - y * z;
}

APART CONVENTION(fastcall)
uint32_t by_fastcall(uint32_t x, uint32_t y, uint32_t z) {
    return by_stdcall(z, x, y) ^ x;
}

APART CONVENTION(thiscall)
uint32_t by_thiscall(uint8_t *self, uint32_t x) {
    return self[3] += x;
}

CASE(conventions) {
    return by_fastcall(a, b, n) + by_stdcall(n, a, by_thiscall(p, b));
}
