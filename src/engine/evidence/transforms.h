/* The steps by which data is commonly wrapped, undone one at a time. */
#pragma once

#include "base/error.h"
#include "base/reader.h"

enum { TRANSFORM_LARGEST_RESULT = 16 << 20 };

typedef struct {
    const char *name;
    Bytes key, iv; /* Empty if not given. A count of bits to rotate by is a key of one byte. */
} Transform;

/* Replaces `*data` with new bytes in the arena. */
bool transform_apply(const Transform *transform, Bytes *data, Arena *arena, Error *error);
