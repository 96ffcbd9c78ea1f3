/* A unified diff of two versions of decompiled code. */
#pragma once

#include "base/arena.h"

/* Lines that differ only in the numbers of automatic names, such as v12 or data_4010, count as the
 * same. "" if all do. */
const char *unified_diff(const char *old, const char *new, Arena *arena);
