/* The lengths of the strings that Go and Rust code refers to. Such strings lie end to end, and the
 * code passes a length beside each address. */
#pragma once

#include "engine/analysis/program.h"

/* Those that the image does not have yet. */
LiteralVec slices_find(const Program *program, Arena *arena);
