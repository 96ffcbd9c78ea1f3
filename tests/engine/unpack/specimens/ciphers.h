/* Ciphers for specimens. With ENCRYPT, a tool for the host undoes what the specimen will do. */
#pragma once

#include <stdint.h>
#include <string.h>

static const char key[] = "a key of 32 bytes, for a toy....";
#define KEPT __attribute__((noinline, unused)) static

KEPT void rolling(uint8_t *data, unsigned size) {
    uint8_t previous = 0x3b;
    for (unsigned i = 0; i < size; i++) {
        uint8_t before = data[i];
#ifdef ENCRYPT
        previous = data[i] = (uint8_t)((before << 3 | before >> 5) + previous + key[i % 5]);
#else
        uint8_t turned = (uint8_t)(before - previous - key[i % 5]);
        data[i] = (uint8_t)(turned >> 3 | turned << 5);
        previous = before;
#endif
    }
}

KEPT void rc4(uint8_t *data, unsigned size) {
    uint8_t box[256], held;
    for (unsigned i = 0; i < 256; i++) box[i] = (uint8_t)i;
    for (unsigned i = 0, j = 0; i < 256; i++) {
        j = (j + box[i] + key[i % 16]) % 256;
        held = box[i], box[i] = box[j], box[j] = held;
    }
    for (uint8_t i = 0, j = 0; size--;) {
        j += box[++i];
        held = box[i], box[i] = box[j], box[j] = held;
        *data++ ^= box[(uint8_t)(box[i] + box[j])];
    }
}

KEPT void xtea(uint8_t *data, unsigned size) {
    uint32_t k[4];
    memcpy(k, key, sizeof k);
    for (unsigned at = 0; at < size; at += 8) {
        uint32_t v[2] = {at, 7};
        for (uint32_t round = 0, sum = 0; round < 32; round++) {
            v[0] += ((v[1] << 4 ^ v[1] >> 5) + v[1]) ^ (sum + k[sum & 3]);
            sum += 0x9e3779b9;
            v[1] += ((v[0] << 4 ^ v[0] >> 5) + v[0]) ^ (sum + k[sum >> 11 & 3]);
        }
        for (unsigned i = 0; i < 8 && at + i < size; i++)
            data[at + i] ^= (uint8_t)(v[i / 4] >> 8 * (i % 4));
    }
}

KEPT void congruential(uint8_t *data, unsigned size) {
    for (uint32_t i = 0, state = 0x1234567; i < size; i++)
        data[i] ^= (state = state * 69069 + 1) >> 24;
}
