/* Small machines and solvers, with results and arguments in unusual shapes. */
#include <stdlib.h>
#include <string.h>

#include "case.h"

struct color {
    uint8_t red, green, blue;
};
struct range {
    uint32_t low;
    uint16_t high;
    uint8_t flags;
    uint64_t weight;
};
APART struct color darken(struct color color, uint8_t by) {
    color.green -= by;
    return color;
}
APART struct range widen(struct range range, int8_t by) {
    range.flags |= by < 0;
    range.weight ^= (uint8_t)by;
    return range;
}
APART uint64_t with_low_byte(uint64_t wide, uint8_t low) {
    return (wide & ~(uint64_t)255) | low;
}
APART uint32_t with_low_half(uint32_t first, uint32_t second, uint32_t third) {
    return first & 1 ? (third & 0xffff0000) | (uint16_t)second : first;
}
CASE(changed_fields) {
    struct color color = darken((struct color){p[0], p[1], p[2]}, (uint8_t)n);
    struct range range = widen((struct range){a, (uint16_t)b, p[3], JOIN(b, a)}, (int8_t)p[4]);
    return color.red + color.green * 3u + color.blue * 5u + range.low + range.high + range.flags +
           FOLD(range.weight) + FOLD(with_low_byte(JOIN(a, b), p[5])) + with_low_half(n, a, b);
}

APART uint32_t place_queens(int size, int row, uint32_t columns, uint32_t left, uint32_t right) {
    if (row == size) return 1;
    uint32_t count = 0;
    for (uint32_t open = ~(columns | left | right) & ((1u << size) - 1); open; open &= open - 1) {
        uint32_t bit = open & -open;
        count += place_queens(size, row + 1, columns | bit, (left | bit) << 1, (right | bit) >> 1);
    }
    return count;
}
CASE(queens) {
    return place_queens(1 + n % 7, 0, 0, a & b & 5, p[0] & 2);
}

CASE(shortest_paths) {
    uint16_t distance[7][7];
    for (int i = 0; i < 49; i++)
        distance[i / 7][i % 7] = p[i] > n ? 9999 : (uint16_t)(p[i] + a % 5);
    for (int k = 0; k < 7; k++)
        for (int i = 0; i < 7; i++)
            for (int j = 0; j < 7; j++)
                if (distance[i][k] + distance[k][j] < distance[i][j])
                    distance[i][j] = distance[i][k] + distance[k][j];
    memcpy(p + 100, distance, sizeof distance);
    return distance[a % 7][b % 7];
}

struct scanner {
    uint32_t (*state)(struct scanner *, int, uint64_t);
    uint32_t words;
};
static uint32_t in_gap(struct scanner *scanner, int letter, uint64_t salt);
static uint32_t in_word(struct scanner *scanner, int letter, uint64_t salt) {
    if (letter < 64) scanner->state = in_gap;
    return FOLD(salt) + letter;
}
static uint32_t in_gap(struct scanner *scanner, int letter, uint64_t salt) {
    if (letter >= 64) scanner->state = in_word, scanner->words++;
    return (uint32_t)(salt >> (letter & 31));
}
APART uint32_t feed(struct scanner *scanner, int letter, uint64_t salt) {
    return scanner->state(scanner, letter, salt);
}
CASE(state_functions) {
    struct scanner scanner = {a & 1 ? in_word : in_gap, 0};
    for (uint32_t i = 0; i < n; i++) a += feed(&scanner, p[i], JOIN(a, b));
    return a + scanner.words;
}

CASE(roman_numerals) {
    static const struct {
        uint16_t worth;
        char signs[3];
    } table[] = {{1000, "M"}, {900, "CM"}, {500, "D"}, {90, "XC"}, {10, "X"}, {4, "IV"}, {1, "I"}};
    char text[80] = "";
    uint32_t left = (a ^ b) % 3000;
    for (size_t i = 0; i < 7; i++)
        for (; left >= table[i].worth; left -= table[i].worth) strcat(text, table[i].signs);
    strcpy((char *)p + n % 64, text);
    return (uint32_t)strlen(text);
}

APART double halve_towards(double (*curve)(double, int), double low, double high, int target) {
    for (int i = 0; i < 10; i++) {
        double middle = (low + high) / 2;
        *(curve(middle, target) < 0 ? &low : &high) = middle;
    }
    return low;
}
static double square_gap(double x, int target) {
    return x * x - target;
}
static double line_gap(double x, int target) {
    return 3 * x - target;
}
CASE(bisection) {
    return (uint32_t)(halve_towards(a & 1 ? square_gap : line_gap, 0, 64 + b % 64, p[n]) * 1024);
}

CASE(sliding_matches) {
    uint8_t out[300];
    uint32_t size = 0, limit = n % 90;
    for (uint32_t at = 0; at < limit;) {
        uint32_t best = 0, back = 0;
        for (uint32_t from = at > 15 ? at - 15 : 0; from < at; from++) {
            uint32_t length = 0;
            while (at + length < limit && length < 7 &&
                   !((p[from + length] ^ p[at + length]) & a & 0x13))
                length++;
            if (length > best) best = length, back = at - from;
        }
        out[size++] = best > 1 ? (uint8_t)(128 | best << 4 | back) : p[at] & 127;
        at += best > 1 ? best : 1;
    }
    while (size) b = b * 131 + out[--size];
    return b;
}

CASE(multiples) {
    int64_t wide = (int64_t)JOIN(a, b) >> (n & 63);
    int32_t small = (int32_t)a >> (n & 31);
    return (wide % 6 == 0) | (small % 12 != 0) << 1 | (b % 7 == 0) << 2 |
           ((uint64_t)wide % 20 == 0) << 3 | (p[0] % 5 == 2) << 4 |
           (uint32_t)((uint64_t)wide % 3) << 5 | (uint32_t)((int16_t)b % 9) << 8;
}
