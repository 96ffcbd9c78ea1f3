/* The standard library's names as people write them. */
#pragma once

#include "base/arena.h"

/* Without inline namespaces and default template arguments: "std::string::append". */
const char *cpp_familiar_name(const char *name, Arena *arena);
