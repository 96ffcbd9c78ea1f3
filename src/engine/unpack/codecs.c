/* The two small codecs that loaders favour: Windows's LZNT1, and aPLib. */
#include "base/text.h"
#include "base/vec.h"
#include "engine/unpack/transforms.h"

static bool repeat(Text *out, uint64_t distance, uint64_t length) {
    if (!distance || distance > out->length ||
        length > TRANSFORM_LARGEST_RESULT - MIN(out->length, TRANSFORM_LARGEST_RESULT))
        return false;
    while (length--) text_add_char(out, out->data[out->length - distance]);
    return true;
}

/* The further into the chunk, the more of a match's 16 bits are for its distance. */
static bool expand_chunk(Reader chunk, Text *out) {
    size_t start = out->length;
    for (unsigned flags = 0, left = 0; reader_left(&chunk); flags >>= 1, left--) {
        if (!left) flags = read_u8(&chunk), left = 8;
        if (!reader_left(&chunk)) break;
        if (!(flags & 1)) {
            text_add_char(out, (char)read_u8(&chunk));
            continue;
        }
        unsigned match = read_u16(&chunk), bits = 12;
        while (bits > 4 && out->length - start > 1u << (16 - bits)) bits--;
        if (chunk.failed || !repeat(out, (match >> bits) + 1, match % (1u << bits) + 3))
            return false;
    }
    return true;
}

bool transform_lznt1(Bytes packed, Text *out) {
    enum { IS_COMPRESSED = 0x8000, MARK = 0x3000, MARK_MASK = 0x7000 };
    Reader reader = {packed};
    for (unsigned header; (header = read_u16(&reader)) && (header & MARK_MASK) == MARK;) {
        Bytes chunk = read_bytes(&reader, header % 0x1000 + 1);
        if (reader.failed || out->length > TRANSFORM_LARGEST_RESULT) return false;
        if (!(header & IS_COMPRESSED)) text_add_bytes(out, chunk.data, chunk.size);
        if (header & IS_COMPRESSED && !expand_chunk((Reader){chunk}, out)) return false;
    }
    return out->length;
}

typedef struct {
    Reader reader;
    unsigned tag, left;
} Tags;

static unsigned take_bit(Tags *tags) {
    if (!tags->left) tags->tag = read_u8(&tags->reader), tags->left = 8;
    return tags->tag >> --tags->left & 1;
}

static uint64_t take_gamma(Tags *tags) {
    uint64_t value = 1;
    do value = 2 * value + take_bit(tags);
    while (take_bit(tags) && value <= UINT32_MAX);
    return value;
}

static bool take_long_match(Tags *tags, bool follows_match, uint64_t *distance, Text *out) {
    uint64_t high = take_gamma(tags) - 2;
    if (!follows_match && !high--) return repeat(out, *distance, take_gamma(tags));
    *distance = high << 8 | read_u8(&tags->reader);
    return repeat(out, *distance,
                  take_gamma(tags) + (*distance >= 32000) + (*distance >= 1280) +
                      (*distance < 128 ? 2 : 0));
}

bool transform_aplib(Bytes packed, Text *out) {
    Reader header = {packed};
    if (read_u32(&header) == 0x32335041)
        packed = bytes_slice(packed, read_u32(&header), SIZE_MAX); /* AP32 */
    Tags tags = {{packed}};
    text_add_char(out, (char)read_u8(&tags.reader));
    uint64_t distance = 0;
    for (bool follows_match = false, is_sound = true; is_sound && !tags.reader.failed;) {
        unsigned kind = 0;
        while (kind < 3 && take_bit(&tags)) kind++;
        if (kind == 1) {
            is_sound = take_long_match(&tags, follows_match, &distance, out);
        } else if (kind == 2) {
            unsigned byte = read_u8(&tags.reader);
            if (byte < 2) return !tags.reader.failed;
            is_sound = repeat(out, distance = byte / 2, 2 + byte % 2);
        } else {
            unsigned near = 0;
            for (unsigned i = 0; kind && i < 4; i++) near = 2 * near + take_bit(&tags);
            if (near) is_sound = repeat(out, near, 1);
            if (!near) text_add_char(out, kind ? 0 : (char)read_u8(&tags.reader));
        }
        follows_match = kind == 1 || kind == 2;
    }
    return false;
}
