/* The lengths of the strings that Go and Rust code refers to. Such strings lie end to end, and the
 * code passes a length beside each address. */
#pragma once

#include "engine/analysis/program.h"

/* Those that the image does not have yet, in no fixed order. */
LiteralVec slices_find(const Program *program, unsigned threads, Arena *arena);
