/* Undoing the compression of a member, within a limit. */
#pragma once

#include "base/arena.h"
#include "base/reader.h"

typedef enum {
    CODEC_NONE,
    CODEC_DEFLATE,
    CODEC_ZLIB,
    CODEC_GZIP,
    CODEC_BZIP2,
    CODEC_XZ,
    CODEC_ZSTD,
    CODEC_LZ4,
    CODEC_LZMA_FILE,
    CODEC_LZMA, /* Five bytes of properties and no size, as NSIS has it. */
    CODEC_NSIS_BZIP2,
    CODEC_BASE64,
} Codec;

typedef enum { EXPANDED_WHOLE, EXPANDED_TO_LIMIT, EXPANDED_TO_DAMAGE } Expanded;

typedef struct {
    Expanded outcome;
    Bytes bytes;   /* Whatever the outcome, as much as there was to have, up to the limit. */
    uint64_t used; /* Of the packed bytes. */
} Expansion;

Expansion expand(Codec codec, Bytes packed, size_t limit, Arena *arena);
/* Whether the stream is sound for `size` bytes, or as far as `packed` goes. */
bool expand_starts_well(Codec codec, Bytes packed, size_t size);
/* For expand alone. */
Expansion expand_nsis_bzip2(Bytes packed, size_t limit, Arena *arena);
