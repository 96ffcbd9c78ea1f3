/* SHA-256 of what is in memory. */
#pragma once

#include "base/arena.h"

enum { DIGEST_DIGITS = 64 };

/* In lower-case hex. */
const char *digest_hex(Arena *arena, const void *data, size_t size);
