#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "case.h"

APART void fill(uint16_t *items, uint32_t count, uint32_t seed) {
    while (count--) *items++ = (seed = seed * 69069 + 1) >> 12;
}

CASE(variable_array) {
    uint16_t items[n];
    fill(items, n, a);
    return items[b % n] + items[n - 1];
}

CASE(alloca_in_a_loop) {
    uint16_t *last = NULL;
    for (uint32_t i = 0; i <= n % 4; i++) {
        uint16_t *items = __builtin_alloca(2 * (p[i] + 1));
        fill(items, p[i] + 1, last ? *last : a);
        b += items[p[i]] + (last ? *last : 0);
        last = items;
    }
    return b;
}

CASE(large_frame) {
    uint16_t first[4200];
    _Alignas(64) uint16_t second[16];
    fill(first + 4000, 200, a);
    fill(first, n, b);
    fill(second, 16, n);
    return first[3999 + n] + first[a % n] * 2 + second[b % 16];
}

CASE(aliased_stores) {
    U32 *x = (U32 *)p + a % 3, *y = (U32 *)p + b % 3;
    uint32_t old = *x, local = n, other = a;
    *y = n;
    p[n % 12] ^= 0x55;
    uint32_t *chosen = old & 1 ? &local : &other, before = local;
    *chosen += *x;
    return old + before * 3 + local * 5 + other * 7;
}

CASE(bit_fields) {
    struct __attribute__((may_alias)) {
        uint32_t kind : 3, is_set : 1;
        int32_t offset : 13;
        uint32_t length : 15;
    } *header = (void *)(p + (n & 60));
    header->offset -= header->kind;
    header->is_set = a > b;
    header->length ^= a;
    return header->offset * 2 + header->length;
}

CASE(unions_and_packing) {
    struct __attribute__((packed, may_alias)) {
        uint8_t kind;
        uint32_t size;
        int16_t change;
        uint64_t time;
    } *entry = (void *)(p + n);
    union {
        uint64_t whole;
        uint16_t halves[4];
        uint8_t bytes[8];
    } parts = {entry->time};
    parts.bytes[a % 8] = entry->kind;
    parts.halves[2] += entry->change;
    entry->time = parts.whole;
    return entry->size++;
}

static uint32_t calls = 5;
static int16_t history[8] = {1, -2, 3};
static struct {
    uint8_t flags;
    uint64_t total;
    const char *label;
} account = {0x80, 1000, "start"};

CASE(globals) {
    history[calls++ % 8] = a;
    account.total += history[b % 8];
    account.flags ^= account.label[n % 4];
    account.label = a & 1 ? "left" : "right";
    return FOLD(account.total) + account.flags;
}

CASE(table_of_records) {
    static const struct {
        const char *name;
        uint16_t port;
        int8_t bias;
    } services[] = {{"echo", 7, -1}, {"time", 37, 2}, {"gopher", 70, -3}, {"ntp", 123, 4}, {NULL}};
    char wanted[8];
    strcpy(wanted, services[a % 4].name);
    wanted[1] += n % 5 == 0;
    for (int i = 0; services[i].name; i++) {
        if (!strcmp(services[i].name, wanted)) return services[i].port * services[i].bias;
    }
    return 0;
}

CASE(string_functions) {
    char text[64] = "key=", *bytes = (char *)p;
    p[n % 40] = 0;
    strcat(text, bytes);
    char *comma = strchr(text, ',');
    size_t length = strlen(text);
    memmove(p + 3, p, n);
    memset(p + 210, a, b % 32);
    memcpy(p + 100, text, length);
    return length + (comma ? comma - text : 99) * 64 + (memcmp(p, p + 50, 3) < 0) * 8192;
}

CASE(format_and_scan) {
    char text[80];
    int length = sprintf(text, "%d,%s,%04x,%c,%u,%d", (int)(a % 99999) - 500,
                         n & 1 ? "odd" : "even", b & 0xfffff, 'a' + n % 26, b, p[0]);
    for (int i = 0; i < length; i++) p[i] = toupper(text[i]);
    char *end;
    int32_t value = strtol(text, &end, 10);
    return value * 16 + (end - text);
}

static int by_value(const void *left, const void *right) {
    return *(const int16_t *)left - *(const int16_t *)right;
}

CASE(heap_memory) {
    uint32_t count = n / 8 + 1;
    int16_t *items = calloc(count + 1, sizeof *items);
    if (!items) abort();
    memcpy(items, p, count * sizeof *items);
    qsort(items, count + 1, sizeof *items, by_value);
    uint32_t result = items[a % count] + items[count];
    free(items);
    return result;
}
