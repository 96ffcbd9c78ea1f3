/* Everyday code that keeps its state in structs, unions and tables. */
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "case.h"

struct ring {
    uint16_t items[11];
    uint8_t head, count;
    int64_t total;
};
APART int ring_push(struct ring *ring, uint16_t item) {
    if (ring->count == 11) return -1;
    ring->items[(ring->head + ring->count++) % 11] = item;
    ring->total += item;
    return 0;
}
APART _Bool ring_pop(struct ring *ring, uint16_t *item) {
    if (!ring->count) return 0;
    *item = ring->items[ring->head];
    ring->head = (ring->head + 1) % 11;
    ring->count--;
    ring->total -= 2 * *item;
    return 1;
}
CASE(ring_buffer) {
    struct ring ring = {{0}};
    uint16_t last = (uint16_t)b;
    for (uint32_t i = 0; i < n; i++) {
        if (p[i] & 3)
            a += ring_push(&ring, (uint16_t)(p[i] * 259 + last));
        else if (!ring_pop(&ring, &last))
            a ^= i;
    }
    return a + FOLD(ring.total) + last;
}

struct date {
    int16_t year;
    int8_t month, day;
};
APART struct date civil_date(int64_t days) {
    int64_t era = (days >= 0 ? days : days - 146096) / 146097;
    uint32_t day = (uint32_t)(days - era * 146097);
    uint32_t year = (day - day / 1460 + day / 36524 - day / 146096) / 365;
    uint32_t in_year = day - (365 * year + year / 4 - year / 100), month = (5 * in_year + 2) / 153;
    return (struct date){(int16_t)(year + era * 400), (int8_t)(month < 10 ? month + 3 : month - 9),
                         (int8_t)(in_year - (153 * month + 2) / 5 + 1)};
}
CASE(calendar) {
    struct date date = civil_date((int32_t)a / 1000 + (int64_t)n);
    memcpy(p + 3, &date, sizeof date);
    return (uint32_t)(date.year * 372 + date.month * 31 + date.day) +
           (date.year % 4 == 0 && (date.year % 100 || date.year % 400 == 0)) +
           ((int32_t)b % 7 == 0);
}

CASE(union_find) {
    int8_t parent[40];
    uint8_t rank[40] = {0};
    uint32_t sets = 40;
    for (int i = 0; i < 40; i++) parent[i] = -1;
    for (uint32_t i = 0; i + 1 < n; i += 2) {
        int x = (p[i] + a) % 40, y = (p[i + 1] ^ b) % 40;
        while (parent[x] >= 0) x = parent[x];
        while (parent[y] >= 0) y = parent[y];
        if (x == y) continue;
        if (rank[x] < rank[y]) {
            int other = x;
            x = y;
            y = other;
        }
        parent[y] = (int8_t)x;
        rank[x] += rank[x] == rank[y];
        sets--;
    }
    memcpy(p + 200, parent, sizeof parent);
    return sets;
}

struct tagged {
    enum { WHOLE, REAL, PAIR } tag;
    union {
        int64_t whole;
        double real;
        struct {
            int16_t x, y;
        } pair;
    };
};
APART struct tagged combine(struct tagged left, struct tagged right) {
    switch (left.tag * 3 + right.tag) {
    case 0: left.whole = (left.whole + right.whole) % 100003; return left;
    case 1: right.real += (double)left.whole; return right;
    case 3: return (struct tagged){WHOLE, .whole = (int64_t)left.real - right.whole};
    case 4: return left.real > right.real ? left : right;
    case 8: left.pair.x ^= right.pair.y; return left;
    case 6: return (struct tagged){REAL, .real = left.pair.x * 0.5};
    default: return right;
    }
}
CASE(tagged_values) {
    struct tagged sum = {WHOLE, .whole = (int32_t)a};
    for (uint32_t i = 0; i < n; i++) {
        struct tagged next = {p[i] % 3};
        if (next.tag == WHOLE)
            next.whole = (int8_t)p[i + 1];
        else if (next.tag == REAL)
            next.real = p[i + 1] / 4.0;
        else
            next.pair.x = (int16_t)b, next.pair.y = (int16_t)i;
        sum = combine(sum, next);
        a = a * 3 + (sum.tag == WHOLE  ? FOLD(sum.whole)
                     : sum.tag == REAL ? (uint32_t)(int64_t)sum.real
                                       : (uint32_t)sum.pair.x);
    }
    return a;
}

CASE(game_of_life) {
    uint8_t grids[2][8][9];
    for (int y = 0; y < 8; y++)
        for (int x = 0; x < 9; x++) grids[0][y][x] = p[y * 9 + x] >> (a & 7) & 1;
    for (uint32_t round = 0; round <= n % 3; round++) {
        for (int y = 0; y < 8; y++) {
            for (int x = 0; x < 9; x++) {
                int around = 0;
                for (int dy = -1; dy <= 1; dy++)
                    for (int dx = -1; dx <= 1; dx++)
                        if (dx || dy) around += grids[round & 1][(y + dy) & 7][(x + dx + 9) % 9];
                grids[~round & 1][y][x] = around == 3 || (around == 2 && grids[round & 1][y][x]);
            }
        }
    }
    memcpy(p, grids[1], sizeof grids[1]);
    return grids[0][b & 7][4];
}

struct link {
    struct link *next, *previous;
    uint32_t key;
};
CASE(recently_used) {
    struct link head = {&head, &head, 0}, links[6];
    uint32_t used = 0;
    for (uint32_t i = 0; i < n; i++) {
        struct link *link = head.next;
        while (link != &head && link->key != p[i] % 9u) link = link->next;
        if (link == &head && used < 6) {
            link = &links[used++];
        } else {
            if (link == &head)
                link = head.previous;
            else
                b++;
            link->previous->next = link->next;
            link->next->previous = link->previous;
        }
        *link = (struct link){head.next, &head, p[i] % 9u};
        head.next->previous = link;
        head.next = link;
        a = a * 5 + (uint32_t)(link - links);
    }
    return a ^ b;
}

struct __attribute__((packed)) header {
    uint8_t kind;
    uint32_t address;
    uint16_t port;
    uint64_t stamp;
};
CASE(packet_checksum) {
    struct header header = {(uint8_t)n, __builtin_bswap32(a), __builtin_bswap16((uint16_t)b),
                            __builtin_bswap64(JOIN(b, a))};
    uint32_t sum = 0;
    memmove(p + sizeof header, p, n);
    memcpy(p, &header, sizeof header);
    for (uint32_t i = 0; i < n; i += 2) sum += p[i] << 8 | p[i + 1];
    while (sum >> 16) sum = (sum & 0xffff) + (sum >> 16);
    return (uint16_t)~sum;
}

CASE(threaded_code) {
    static const void *const steps[] = {&&add, &&turn, &&skip, &&store, &&stop};
    uint32_t at = 0;
#define NEXT goto *steps[at < n ? p[at++] & 3 : 4]
    NEXT;
add:
    a += b;
    NEXT;
turn:
    b = ROTATE(b, 9) ^ a;
    NEXT;
skip:
    at += a & 1;
    NEXT;
store:
    p[255 - (at & 31)] = (uint8_t)a;
    NEXT;
stop:
    return a - b;
}

struct reader {
    const uint8_t *next, *end;
    uint64_t bits;
    int count;
};
APART int32_t take_signed(struct reader *reader, int width) {
    while (reader->count < width) {
        reader->bits = reader->bits << 8 | (reader->next < reader->end ? *reader->next++ : 0);
        reader->count += 8;
    }
    reader->count -= width;
    return (int32_t)((uint32_t)(reader->bits >> reader->count) << (32 - width)) >> (32 - width);
}
CASE(sound_samples) {
    static const int16_t steps[] = {7, -19, 130, -876, 5894, 32767};
    struct reader reader = {p, p + n};
    int level = (int16_t)a;
    for (int i = 0; i < 24; i++) {
        level += take_signed(&reader, 1 + (b + i) % 13) * steps[i % 6] / 8;
        level = level > 32767 ? 32767 : level < -32768 ? -32768 : level;
        ((I16 *)p)[104 + i] = (int16_t)level;
    }
    return (uint32_t)abs(level);
}

APART uint32_t weigh_list(const char *kinds, va_list list) {
    uint32_t sum = 0;
    for (; *kinds; kinds++)
        sum = sum * 7 + (*kinds == 'w'   ? (uint32_t)(va_arg(list, uint64_t) >> 9)
                         : *kinds == 'p' ? *va_arg(list, uint8_t *)
                                         : va_arg(list, uint32_t));
    return sum;
}
APART uint32_t weigh_twice(const char *kinds, ...) {
    va_list list, copy;
    va_start(list, kinds);
    va_copy(copy, list);
    uint32_t sum = weigh_list(kinds, list);
    sum ^= weigh_list(kinds, copy) << 3;
    va_end(copy);
    va_end(list);
    return sum;
}
CASE(forwarded_list) {
    return weigh_twice("iwp", a, JOIN(a, b), p + n) +
           weigh_twice("piiwiiiwp", p, n, b, JOIN(n, a), 5, a, 7, JOIN(b, b), p + 9);
}

/* The named ones take every integer register of System V. */
APART uint32_t weigh_late(uint32_t a, uint32_t b, uint32_t c, uint32_t d, uint32_t e, uint32_t f,
                          const char *kinds, ...) {
    va_list list;
    va_start(list, kinds);
    uint32_t sum = weigh_list(kinds, list) + a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f;
    va_end(list);
    return sum;
}
CASE(list_after_many_names) {
    return weigh_late(a, b, n, 4, a ^ b, 6, "ipi", b, p + n, 9) ^
           weigh_late(1, n, a, b, 5, a + n, "wp", JOIN(a, b), p);
}

struct shape;
struct methods {
    float (*area)(const struct shape *);
    void (*grow)(struct shape *, float, int);
};
struct shape {
    const struct methods *methods;
    float width, height;
};
static float box_area(const struct shape *shape) {
    return shape->width * shape->height;
}
static float wedge_area(const struct shape *shape) {
    return shape->width * shape->height / 2;
}
static void box_grow(struct shape *shape, float by, int times) {
    shape->width += by * (float)times;
}
static void wedge_grow(struct shape *shape, float by, int times) {
    shape->height -= times & 1 ? by : 1;
}
static const struct methods all_methods[] = {{box_area, box_grow}, {wedge_area, wedge_grow}};
APART float grown_area(struct shape *shape, int times) {
    shape->methods->grow(shape, 1.5f, times);
    return shape->methods->area(shape);
}
CASE(virtual_methods) {
    struct shape shapes[3];
    for (int i = 0; i < 3; i++)
        shapes[i] = (struct shape){&all_methods[a >> i & 1], p[i], p[i + 3]};
    for (uint32_t i = 0; i < n % 8; i++)
        b += (uint32_t)(int32_t)grown_area(&shapes[i % 3], p[i] & 7);
    return b;
}

CASE(blend_pixels) {
    struct pixel {
        uint8_t red, green, blue;
    } *pixels = (struct pixel *)p;
    uint8_t alpha = (uint8_t)a;
    for (uint32_t i = 0; i < n / 3; i++) {
        struct pixel old = pixels[i];
        pixels[i].red = (uint8_t)((old.blue * alpha + (b & 255) * (255 - alpha)) / 255);
        pixels[i].green = (uint8_t)((old.red + old.green + 1) >> 1);
        pixels[i].blue = (uint8_t)((77 * old.red + 150 * old.green + 29 * old.blue) >> 8);
    }
    return alpha;
}

APART int matches(const uint8_t *pattern, const uint8_t *text) {
    if (!*pattern) return !*text;
    if (*pattern == '*') return matches(pattern + 1, text) || (*text && matches(pattern, text + 1));
    return *text && (*pattern == '?' || *pattern == *text) && matches(pattern + 1, text + 1);
}
CASE(wildcards) {
    char patterns[][7] = {"a*b", "*?c*", "??*a", "*ab*c"};
    uint8_t text[12] = "";
    for (uint32_t i = 0; i < n % 12; i++) text[i] = "abc"[p[i] % 3];
    for (int i = 0; i < 4; i++) a = a * 2 + matches((uint8_t *)patterns[(i + b) & 3], text);
    return a;
}

CASE(growing_list) {
    struct span {
        uint32_t start;
        int16_t length;
    } *spans = NULL;
    uint32_t count = 0, room = 0;
    for (uint32_t i = 0; i < n; i++) {
        if (count && p[i] > p[i - 1]) {
            spans[count - 1].length++;
            continue;
        }
        if (count == room) spans = realloc(spans, (room = room * 2 + 1) * sizeof *spans);
        spans[count++] = (struct span){i ^ b, -1};
    }
    while (count--) a = a * 33 + spans[count].start * (uint32_t)spans[count].length;
    free(spans);
    return a;
}

CASE(shared_counters) {
    U32 *words = (U32 *)p;
    uint32_t expected = n & 1 ? words[1] : a;
    uint32_t old = __atomic_fetch_add(words, a, __ATOMIC_SEQ_CST);
    old +=
        __atomic_compare_exchange_n(words + 1, &expected, b, 0, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
    old ^= __atomic_exchange_n(p + 9, (uint8_t)n, __ATOMIC_ACQUIRE);
    return old + expected + __atomic_fetch_or(words + 3, b, __ATOMIC_RELAXED);
}
