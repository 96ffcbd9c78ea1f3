#include "case.h"

CASE(stack_machine) {
    uint32_t stack[8] = {a, b};
    unsigned top = 1;
    for (uint32_t at = 0; at < n; at++) {
        uint32_t x = stack[top], y = stack[(top - 1) & 7];
        switch (p[at] % 13) {
        case 0: stack[top = (top + 1) & 7] = p[++at]; break;
        case 1: stack[top = (top - 1) & 7] = x + y; break;
        case 2: stack[top] = y - x; break;
        case 3: stack[top] = x * y + 1; break;
        case 4: stack[top] = y << (x & 31); break;
        case 5: stack[top] = (int32_t)y >> (x & 31); break;
        case 6: at += x & 3; continue;
        case 7: stack[top] = (int32_t)x < (int32_t)y; break;
        case 8: p[x & 255] = y; /* Falls through. */
        case 9: stack[top] = ~x; break;
        case 11:
            if (x % 16 == 5) return y;
            break;
        default: top = (top + 1) & 7;
        }
    }
    return stack[top];
}

CASE(sparse_switch) {
    switch ((int32_t)a) {
    case -4: return b + 1;
    case -1: return b * 3;
    case 0:
    case 2: return n;
    case 5: return p[5];
    case 6: return p[n] ^ b;
    case 7: p[1] = b; break;
    case 8: return b >> 3;
    case 9: return -b;
    case 127: return b / n;
    case 0x8000: return b % n;
    case INT32_MAX: return 77;
    case INT32_MIN: p[0]++; break;
    }
    return a ^ b;
}

static const char *name_of(unsigned code) {
    switch (code) {
    case 1: return "open";
    case 2: return "read";
    case 3: return "write";
    case 4: return "seek";
    case 6: return "close";
    case 7: return "remove";
    default: return "?";
    }
}

CASE(switch_of_values) {
    uint32_t weight;
    switch (p[0] & 15) {
    case 0: weight = 31; break;
    case 1: weight = 28; break;
    case 2:
    case 9: weight = 1000; break;
    case 3: weight = -7; break;
    case 5: weight = 12; break;
    default: weight = 1;
    }
    for (const char *name = name_of(a % 9); *name; name++) *p++ = *name;
    return weight * n;
}

CASE(unrolled_copy) {
    uint8_t *to = p + 40;
    int turns = (n + 3) / 4;
    switch (n % 4) {
        do {
        case 0: *to++ ^= *p++;
        case 3: *to++ += *p++;
        case 2: *to++ = *p++ + a;
        case 1: *to++ -= *p++;
        } while (--turns > 0);
    }
    return to[-1];
}

CASE(two_entries) {
    uint32_t i = 0;
    if (a & 1) goto second;
first:
    b = b * 33 + p[i];
    if (++i >= n) return b;
    if (p[i] & 2) goto third;
second:
    p[i] ^= b;
    if (++i >= n) return ~b;
    if (b & 4) goto first;
third:
    b -= a >> (i & 15);
    if (++i >= n) return b + 9;
    if (p[i] > 50) goto second;
    goto first;
}

CASE(nested_exits) {
    uint32_t score = 0, row, column = 0;
    for (row = 0; row < 12; row++) {
        if (p[row] % 5 == 0) continue;
        for (column = 0; column < 16; column++) {
            uint8_t cell = p[row * 16 + column];
            if (cell == (uint8_t)a) goto found;
            if (cell < 8) break;
            if (cell & 1) continue;
            score += cell;
        }
        if (score > 20 * n) break;
    }
    score = -score;
found:
    return score + (row << 20) + (column << 26);
}

APART int note(uint8_t *p, int step, uint32_t value) {
    p[200] = p[200] * 3 + step;
    return value & 1;
}

CASE(short_circuits) {
    uint32_t result = 0;
    if ((note(p, 1, a) && note(p, 2, b)) || (!note(p, 3, n) && note(p, 4, a >> 1))) result |= 1;
    if (a > b ? note(p, 5, p[0]) : note(p, 6, p[1]) || n > 100) result |= 2;
    while (n > 3 && (note(p, 7, p[n]) || note(p, 8, p[n - 1]))) n -= 3;
    return result | n << 2;
}

CASE(comparisons) {
    int32_t x = a, y = b;
    int64_t wide = JOIN(a, n), other = JOIN(b, p[0]);
    p[0] = (x > y) - (x < y);
    p[1] = a <= b ? 3 : -3;
    p[2] = (int8_t)a < (int8_t)b;
    p[3] = (uint16_t)a >= (uint16_t)b;
    p[4] = wide < other;
    p[5] = (uint64_t)wide >= (uint64_t)other;
    p[6] = x >= -3 && x <= 12;
    p[7] = (x ^ y) < 0;
    p[8] = a + b < a;
    return (x < 0 ? -a : a) + (x < y ? x : y) + (a > b ? a : b);
}

CASE(swapped_in_a_loop) {
    uint32_t last = 0, third = n;
    do {
        uint32_t held = a;
        last = third;
        a = b;
        b = p[n] & 1 ? held : third;
        third += held;
    } while (--n);
    return a * 5 + b * 3 + last;
}
