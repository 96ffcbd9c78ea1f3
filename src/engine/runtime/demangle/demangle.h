/* Names for people, from the manglings of C++ (Itanium's and Microsoft's), Rust (both) and Swift.
 *
 * Both give NULL for a name that is not mangled, or that they cannot read within their limits on
 * time, stack and memory. They are safe on many threads. */
#pragma once

#include "base/arena.h"

/* The qualified name alone: "std::vector<int>::push_back". */
const char *demangle_name(const char *symbol, Arena *arena);

/* With the parameters: "std::vector<int>::push_back(int const&)". */
const char *demangle_signature(const char *symbol, Arena *arena);
