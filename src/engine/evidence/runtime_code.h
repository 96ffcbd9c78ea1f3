/* Which functions the toolchain linked in, rather than the author wrote. No byte signatures are
 * used: names, telling strings, calls and the order of linking decide, so some are missed. */
#pragma once

#include "engine/analysis/program.h"

/* A flag for each function. */
const bool *runtime_code_find(const Program *program, Arena *arena);
