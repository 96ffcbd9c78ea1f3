#include "case.h"

CASE(stream_cipher) {
    uint8_t box[256], j = 0, k = 0;
    for (int i = 0; i < 256; i++) box[i] = i;
    for (int i = 0; i < 256; i++) {
        uint8_t held = box[i];
        j += held + (a >> i % 4 * 8);
        box[i] = box[j];
        box[j] = held;
    }
    for (uint32_t i = 0; i < n; i++) {
        uint8_t held = box[++k];
        box[k] = box[j += held];
        box[j] = held;
        p[i] ^= box[(uint8_t)(box[k] + held)];
    }
    return j;
}

CASE(feistel_blocks) {
    const uint32_t key[4] = {a, b, ~a, a * b};
    U32 *block = (U32 *)p;
    for (uint32_t i = 0; i < n / 32 + 1; i++, block += 2) {
        uint32_t left = block[0], right = block[1], sum = 0;
        for (int round = 0; round < 12; round++) {
            left += ((right << 4 ^ right >> 5) + right) ^ (sum + key[sum & 3]);
            sum += 0x9e3779b9;
            right += ((left << 4 ^ left >> 5) + left) ^ (sum + key[sum >> 11 & 3]);
        }
        block[0] = left;
        block[1] = right;
    }
    return block[-1];
}

static void stir(uint32_t *s, int w, int x, int y, int z) {
    s[w] += s[x], s[z] ^= s[w], s[z] = ROTATE(s[z], 16);
    s[y] += s[z], s[x] ^= s[y], s[x] = ROTATE(s[x], 12);
    s[w] += s[x], s[z] ^= s[w], s[z] = ROTATE(s[z], 8);
    s[y] += s[z], s[x] ^= s[y], s[x] = ROTATE(s[x], 7);
}

CASE(add_rotate_xor) {
    uint32_t state[16];
    for (int i = 0; i < 16; i++) state[i] = ((U32 *)p)[i];
    state[12] = a;
    for (uint32_t round = 0; round <= n % 4; round++) {
        for (int i = 0; i < 4; i++) stir(state, i, 4 + i, 8 + i, 12 + i);
        stir(state, 0, 5, 10, 15);
    }
    for (int i = 0; i < 16; i++) ((U32 *)p)[i] += state[i];
    return state[b % 16];
}

CASE(crc_by_bits) {
    uint32_t crc = ~a;
    while (n--) {
        crc ^= *p++;
        for (int bit = 0; bit < 8; bit++) crc = crc & 1 ? crc >> 1 ^ 0xedb88320 : crc >> 1;
    }
    return ~crc;
}

CASE(crc_by_table) {
    static uint16_t table[256];
    if (!table[1]) {
        for (unsigned i = 0; i < 256; i++) {
            uint16_t entry = i << 8;
            for (int bit = 8; bit; bit--) entry = entry << 1 ^ (entry & 0x8000 ? 0x1021 : 0);
            table[i] = entry;
        }
    }
    uint16_t crc = a;
    for (uint32_t i = 0; i < n; i++) crc = crc << 8 ^ table[crc >> 8 ^ p[i]];
    return crc;
}

CASE(hash_wide) {
    uint64_t hash = 0xcbf29ce484222325 ^ JOIN(a, b);
    for (uint32_t i = 0; i < n; i++) hash = (hash ^ p[i]) * 0x100000001b3;
    hash ^= hash >> 33;
    hash = hash << 27 | hash >> 37;
    return FOLD(hash);
}

CASE(hash_with_tail) {
    uint32_t hash = a, tail = 0;
    for (uint32_t i = 0; i < n / 4; i++) {
        uint32_t word = ((U32 *)p)[i] * 0x2c1b3c6d;
        hash ^= ROTATE(word, 15);
        hash = ROTATE(hash, 13) * 5 + b;
    }
    p += n & ~3u;
    switch (n & 3) {
    case 3: tail ^= p[2] << 16; /* Falls through. */
    case 2: tail ^= p[1] << 8;  /* Falls through. */
    case 1: hash ^= (tail ^ p[0]) * 0x297a2d39;
    }
    return hash ^ hash >> 16;
}

CASE(two_sums) {
    uint32_t low = a & 0xffff, high = a >> 16;
    for (uint32_t i = 0; i < n; i++) {
        low = (low + p[i]) % 65521;
        high = (high + low) % 65521;
    }
    return high << 16 | low;
}

static uint8_t times_x(uint8_t value) {
    return value << 1 ^ (value >> 7) * 0x1b;
}

CASE(mix_columns) {
    static const uint8_t box[16] = {12, 5, 6, 11, 9, 0, 10, 13, 3, 14, 15, 8, 4, 7, 1, 2};
    for (uint8_t *c = p; c < p + n; c += 4) {
        uint8_t first = c[0], all = c[0] ^ c[1] ^ c[2] ^ c[3];
        c[0] ^= all ^ times_x(c[0] ^ c[1]);
        c[1] ^= all ^ times_x(c[1] ^ c[2]);
        c[2] ^= all ^ times_x(c[2] ^ c[3]);
        c[3] ^= box[all >> 4] << 4 ^ box[all & 15] ^ times_x(c[3] ^ first);
    }
    return p[a & 255];
}
