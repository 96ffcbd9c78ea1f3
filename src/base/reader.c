#include "base/reader.h"

#include <string.h>

static uint64_t read_leb128(Reader *reader, bool is_signed) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 70; shift += 7) {
        uint8_t byte = read_u8(reader);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte & 0x80) continue;
        if (is_signed && (byte & 0x40) && shift + 7 < 64) value |= UINT64_MAX << (shift + 7);
        return reader->failed ? 0 : value;
    }
    reader->failed = true;
    return 0;
}

uint64_t read_uleb128(Reader *reader) {
    return read_leb128(reader, false);
}

int64_t read_sleb128(Reader *reader) {
    return (int64_t)read_leb128(reader, true);
}

const char *read_text(Reader *reader) {
    size_t left = reader_left(reader);
    const uint8_t *start = left ? reader->bytes.data + reader->position : NULL;
    const uint8_t *end = left ? memchr(start, 0, left) : NULL;
    if (!end) {
        reader->failed = true;
        return "";
    }
    reader->position += (size_t)(end - start) + 1;
    return (const char *)start;
}
