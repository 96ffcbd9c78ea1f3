/* JSON as models write it. */
#pragma once

#include "protocol/fields.h"

/* The object that starts at `at`, which the caller owns; or NULL. It may have single quotes, bare
 * words and hexadecimal numbers, Python's constants, comments, stray commas, raw line breaks, and
 * no end. */
json_t *loose_json_object(const char *at, Arena *arena);
