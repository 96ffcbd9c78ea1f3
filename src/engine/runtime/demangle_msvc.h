/* Microsoft's mangling. Use it through demangle.h. */
#pragma once

#include <stdbool.h>

#include "base/arena.h"

/* Where only the parameters cannot be read, gives the name without them. */
const char *demangle_msvc(const char *symbol, bool with_parameters, Arena *arena);
