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
    CODEC_LZMA, /* Five bytes of properties and no size, as NSIS has it. */
} Codec;

typedef enum { EXPANDED_WHOLE, EXPANDED_TO_LIMIT, EXPANDED_TO_DAMAGE } Expanded;

/* Whatever the outcome, `bytes` has as much as there was to have, and at most `limit`. */
Expanded expand(Codec codec, Bytes packed, size_t limit, Arena *arena, Bytes *bytes);
