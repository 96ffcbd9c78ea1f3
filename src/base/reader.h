/* The only way in which parsers touch a sample's bytes.
 *
 * Reads stop at the end of the slice. The first that would not sets `failed`, and all later ones
 * give 0, so a parser checks once, after a whole record. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Borrowed bytes. */
typedef struct {
    const uint8_t *data;
    size_t size;
} Bytes;

typedef struct {
    Bytes bytes;
    size_t position;
    bool big_endian;
    bool failed;
} Reader;

/* Without its NUL. */
static inline Bytes bytes_of_text(const char *text) {
    return (Bytes){(const uint8_t *)text, __builtin_strlen(text)};
}

/* As much of that range as lies within `bytes`; possibly nothing. */
static inline Bytes bytes_slice(Bytes bytes, uint64_t offset, uint64_t size) {
    if (offset >= bytes.size) return (Bytes){0};
    size_t left = bytes.size - offset;
    return (Bytes){bytes.data + offset, size < left ? size : left};
}

/* A little-endian reader of as much of that range as lies within `bytes`. */
static inline Reader reader_at(Bytes bytes, uint64_t offset, uint64_t size) {
    return (Reader){.bytes = bytes_slice(bytes, offset, size)};
}

static inline size_t reader_left(const Reader *reader) {
    return reader->failed ? 0 : reader->bytes.size - reader->position;
}

static inline Bytes read_bytes(Reader *reader, uint64_t size) {
    if (size > reader_left(reader)) reader->failed = true;
    if (reader->failed || size == 0) return (Bytes){0};
    reader->position += size;
    return (Bytes){reader->bytes.data + reader->position - size, size};
}

static inline void reader_skip(Reader *reader, uint64_t size) {
    read_bytes(reader, size);
}

static inline void reader_seek(Reader *reader, uint64_t position) {
    if (position > reader->bytes.size) reader->failed = true;
    if (!reader->failed) reader->position = position;
}

/* An unsigned integer of 1 to 8 bytes. */
static inline uint64_t read_uint(Reader *reader, unsigned size) {
    Bytes bytes = read_bytes(reader, size);
    if (!bytes.size) return 0;
    uint64_t value = 0;
    __builtin_memcpy(&value, bytes.data, size);
    return reader->big_endian ? __builtin_bswap64(value) >> (64 - 8 * size) : value;
}
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "vitrine runs on little-endian hosts");

static inline uint8_t read_u8(Reader *reader) {
    return (uint8_t)read_uint(reader, 1);
}
static inline uint16_t read_u16(Reader *reader) {
    return (uint16_t)read_uint(reader, 2);
}
static inline uint32_t read_u32(Reader *reader) {
    return (uint32_t)read_uint(reader, 4);
}
static inline uint64_t read_u64(Reader *reader) {
    return read_uint(reader, 8);
}

uint64_t read_uleb128(Reader *reader);
int64_t read_sleb128(Reader *reader);

/* Text that ends with a NUL inside the slice, in place; "" after a failure. */
const char *read_text(Reader *reader);
