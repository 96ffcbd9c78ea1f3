#include "base/base64.h"

void text_add_base64(Text *text, Bytes bytes) {
    static const char alphabet[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t at = 0; at < bytes.size; at += 3) {
        size_t count = bytes.size - at < 3 ? bytes.size - at : 3;
        uint32_t group = 0;
        char digits[] = "====";
        for (size_t i = 0; i < count; i++) group |= (uint32_t)bytes.data[at + i] << (16 - 8 * i);
        for (size_t i = 0; i <= count; i++) digits[i] = alphabet[group >> (18 - 6 * i) & 63];
        text_add_bytes(text, digits, 4);
    }
}

static int value_of(uint8_t digit) {
    if (digit >= 'A' && digit <= 'Z') return digit - 'A';
    if (digit >= 'a' && digit <= 'z') return digit - 'a' + 26;
    if (digit >= '0' && digit <= '9') return digit - '0' + 52;
    if (digit == '+' || digit == '-') return 62;
    return digit == '/' || digit == '_' ? 63 : -1;
}

bool base64_decode(Bytes text, Arena *arena, Bytes *bytes) {
    uint8_t *data = arena_new(arena, uint8_t, text.size / 4 * 3 + 3);
    size_t size = 0;
    uint32_t group = 0, bits = 0;
    bool has_ended = false;
    for (size_t i = 0; i < text.size; i++) {
        has_ended |= text.data[i] == '=';
        if (text.data[i] == '=' || text.data[i] == '\n' || text.data[i] == '\r') continue;
        int value = value_of(text.data[i]);
        if (value < 0 || has_ended) return false;
        group = group << 6 | (uint32_t)value;
        bits += 6;
        if (bits >= 8) data[size++] = (uint8_t)(group >> (bits -= 8));
    }
    *bytes = (Bytes){data, size};
    return bits < 6;
}
