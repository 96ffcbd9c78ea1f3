#include "base/escape.h"

#include "base/reader.h"

size_t utf8_decode(const void *data, size_t size, uint32_t *code_point) {
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const uint8_t *bytes = data;
    if (!size) return 0;
    *code_point = bytes[0];
    if (bytes[0] < 0x80) return 1;
    size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    if (bytes[0] < 0xc2 || bytes[0] > 0xf4 || length > size) return 0;
    uint32_t value = bytes[0] & 0x7fu >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80) return 0;
        value = value << 6 | (bytes[i] & 0x3f);
    }
    if (value < smallest[length] || value > 0x10ffff || (value >= 0xd800 && value < 0xe000))
        return 0;
    *code_point = value;
    return length;
}

bool unicode_is_visible(uint32_t code_point) {
    static const uint32_t hidden[][2] = {
        {0, 0x1f},        {0x7f, 0x9f},     {0xad, 0xad},     {0x34f, 0x34f},   {0x61c, 0x61c},
        {0x115f, 0x1160}, {0x180b, 0x180f}, {0x200b, 0x200f}, {0x2028, 0x202e}, {0x2060, 0x206f},
        {0x3164, 0x3164}, {0xe000, 0xf8ff}, {0xfe00, 0xfe0f}, {0xfeff, 0xfeff}, {0xfff0, 0xffff},
    };
    for (size_t i = 0; i < COUNT_OF(hidden) && code_point >= hidden[i][0]; i++) {
        if (code_point <= hidden[i][1]) return false;
    }
    return code_point < 0x32400; /* Beyond lie unassigned planes, tags and private use. */
}

void text_add_code_point(Text *text, uint32_t code_point) {
    static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};
    int more = (code_point >= 0x80) + (code_point >= 0x800) + (code_point >= 0x10000);
    text_add_char(text, (char)(leads[more] | code_point >> 6 * more));
    while (more--) text_add_char(text, (char)(0x80 | (code_point >> 6 * more & 0x3f)));
}

void text_add_utf16(Text *text, const void *data, size_t size, bool big_endian) {
    for (Reader units = {{data, size}, .big_endian = big_endian}; reader_left(&units) >= 2;) {
        uint32_t code = read_u16(&units);
        Reader ahead = units;
        uint32_t low = read_u16(&ahead);
        if (code >> 10 == 0x36 && low >> 10 == 0x37) {
            code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
            units = ahead;
        }
        text_add_code_point(text, code >> 11 == 0x1b ? 0xfffd : code);
    }
}

void text_add_hex(Text *text, const void *data, size_t size) {
    static const char digits[] = "0123456789abcdef";
    for (const uint8_t *byte = data; size--; byte++) {
        text_add_bytes(text, (char[]){digits[*byte >> 4], digits[*byte & 15]}, 2);
    }
}

static void add_escape(Text *text, uint32_t code_point) {
    switch (code_point) {
    case '\n': text_add(text, "\\n"); break;
    case '\r': text_add(text, "\\r"); break;
    case '\t': text_add(text, "\\t"); break;
    default:
        if (code_point < 0x80) {
            text_format(text, "\\x%02x", code_point);
        } else {
            text_format(text, code_point > 0xffff ? "\\U%08x" : "\\u%04x", code_point);
        }
    }
}

static void add_checked(Text *text, const uint8_t *bytes, size_t size, bool must_be_visible) {
    size_t copied = 0;
    for (size_t at = 0; at < size;) {
        if (bytes[at] >= ' ' && bytes[at] <= '~') {
            at++;
            continue;
        }
        uint32_t code_point;
        size_t length = utf8_decode(bytes + at, size - at, &code_point);
        if (length && code_point && (!must_be_visible || unicode_is_visible(code_point))) {
            at += length;
            continue;
        }
        text_add_bytes(text, bytes + copied, at - copied);
        if (length) {
            add_escape(text, code_point);
        } else {
            text_format(text, "\\x%02x", bytes[at]);
        }
        copied = at += length ? length : 1;
    }
    if (copied < size) text_add_bytes(text, bytes + copied, size - copied);
}

void text_add_valid(Text *text, const void *data, size_t size) {
    add_checked(text, data, size, false);
}

void text_add_visible(Text *text, const void *data, size_t size) {
    add_checked(text, data, size, true);
}

void text_add_quoted(Text *text, const char *content, size_t limit) {
    text_add_char(text, '"');
    for (; *content && limit; limit--) {
        uint32_t code_point;
        size_t length = utf8_decode(content, strnlen(content, 4), &code_point);
        if (!length) length = 1;
        if (*content == '"' || *content == '\\') text_add_char(text, '\\');
        text_add_visible(text, content, length);
        content += length;
    }
    text_add(text, *content ? "\"..." : "\"");
}
