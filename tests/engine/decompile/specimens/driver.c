/* Calls one case on seeded inputs, and writes a record of each call: driver ROUNDS. The linker
 * says which function `tried_case` is. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/time.h>

uint32_t tried_case(uint8_t *p, uint32_t n, uint32_t a, uint32_t b);

static uint32_t draw(uint32_t below) {
    static uint64_t seed = 1;
    seed = seed * 6364136223846793005u + 1442695040888963407u;
    return below ? (uint32_t)(seed >> 32) % below : (uint32_t)(seed >> 32);
}

/* Mistakes gather at small numbers and around powers of two. */
static uint32_t draw_number(void) {
    switch (draw(5)) {
    case 0: return draw(24) - 4;
    case 1: {
        uint32_t power = draw(2) ? 8 * draw(4) + 7 : draw(32);
        return (1u << power) + draw(3) - 1;
    }
    default: return draw(0);
    }
}

/* Noise seldom gets far into a parser, and seldom has equal elements. */
static uint8_t draw_byte(int round, uint8_t last) {
    static const char text[] = "0123456789012345 ,,..+-*/()\"\\%=<>[]{}\n:abcdefxyzABCF";
    static const uint8_t edges[] = {0, 0, 1, 2, 0x7f, 0x80, 0xff, 0xff};
    switch (round % 5) {
    case 0: return text[draw(sizeof text - 1)];
    case 1: return draw(3) ? last : edges[draw(sizeof edges)];
    case 2: return draw(4) ? text[draw(16)] : text[draw(29)];
    default: return draw(256);
    }
}

int main(int count, char **words) {
    /* The margins show a write outside the bytes. */
    static _Alignas(32) struct {
        uint32_t n, a, b, result;
        uint8_t before[16], bytes[256], after[32];
    } call;
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
#ifndef __SANITIZE_ADDRESS__
    setrlimit(RLIMIT_DATA, &(struct rlimit){1 << 29, 1 << 29});
#endif
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_usec = 500000}, NULL);
    int rounds = count > 1 ? (int)strtol(words[1], NULL, 10) : 1;
    for (int round = 0; round < rounds; round++) {
        for (int i = 0; i < 256; i++) call.bytes[i] = draw_byte(round, i ? call.bytes[i - 1] : 0);
        call.n = 1 + draw(draw(4) ? 200 : 9);
        call.a = draw_number();
        call.b = draw(12) ? draw_number() : call.a;
        call.result = tried_case(call.bytes, call.n, call.a, call.b);
        fwrite(&call, sizeof call, 1, stdout);
    }
}
