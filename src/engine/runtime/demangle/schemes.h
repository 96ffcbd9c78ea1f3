/* The readers of each mangling but Itanium's. Use them through demangle.h. */
#pragma once

#include <stdbool.h>

#include "base/arena.h"

enum { LONGEST_SYMBOL = 4096 };

/* Where only the parameters cannot be read, gives the name without them. */
const char *demangle_msvc(const char *symbol, bool with_parameters, Arena *arena);
/* The older form borrows Itanium's, and ends in a hash. The newer one starts with "_R". */
const char *demangle_rust_legacy(const char *symbol, Arena *arena);
const char *demangle_rust_v0(const char *symbol, Arena *arena);
const char *demangle_swift(const char *symbol, bool with_type, Arena *arena);
