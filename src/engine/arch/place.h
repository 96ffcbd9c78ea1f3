/* Where an instruction is, with the bytes around it. What one means may depend on its neighbours,
 * as in a delay slot or an IT block.
 *
 * A step of the IR has one way in, and chooses its way out last. So an instruction that does not
 * fit that is lifted as several steps, whose addresses lie among its own bytes, where no real
 * instruction can start. Analysis, the decompiler and the interpreter see only steps; Arch.origin
 * leads back to the instruction that a listing shows. */
#pragma once

#include "base/reader.h"

typedef struct {
    Bytes region;
    uint64_t start; /* The address of the region's first byte. */
    uint64_t address;
    bool big_endian;
} CodePlace;

static inline Bytes place_bytes_at(const CodePlace *place, uint64_t address) {
    return bytes_slice(place->region, address - place->start, UINT64_MAX);
}

/* False outside the region. */
static inline bool place_read(const CodePlace *place, uint64_t address, unsigned size,
                              uint32_t *word) {
    Reader reader = {place_bytes_at(place, address), .big_endian = place->big_endian};
    *word = (uint32_t)read_uint(&reader, size);
    return !reader.failed;
}

static inline uint32_t word_field(uint32_t word, unsigned low, unsigned width) {
    return word >> low & ((1u << width) - 1);
}

static inline uint32_t word_signed(uint32_t value, unsigned width) {
    return (value ^ 1u << (width - 1)) - (1u << (width - 1));
}
