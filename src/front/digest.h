/* SHA-256 of what is in memory. */
#pragma once

#include "base/text.h"

enum { DIGEST_DIGITS = 64 };

/* In lower-case hex. */
const char *digest_hex(Arena *arena, const void *data, size_t size);

static inline const char *digest_text(Arena *arena, const char *text) {
    return digest_hex(arena, text, strlen(text));
}
