/* The steps by which data is commonly wrapped, undone one at a time. */
#pragma once

#include "base/error.h"
#include "base/reader.h"
#include "base/text.h"

enum { TRANSFORM_LARGEST_RESULT = 16 << 20 };

typedef struct {
    const char *name;
    Bytes key, iv; /* Empty if not given. A count of bits to rotate by is a key of one byte. */
} Transform;

/* Replaces `*data` with new bytes in the arena. */
bool transform_apply(const Transform *transform, Bytes *data, Arena *arena, Error *error);
/* By "md5", "sha1", "sha256" or "sha512"; empty for any other name. */
Bytes transform_digest(const char *name, Bytes data, Arena *arena);

/* codecs.c. False if the data is damaged, cut short or too much. */
bool transform_lznt1(Bytes packed, Text *out);
bool transform_aplib(Bytes packed, Text *out);
