/* The types that are thrown and caught. */
#pragma once

#include "engine/format/regions.h"

/* As source code has it; NULL for a clause that takes anything. */
const char *thrown_type_name(const Image *image, const Clause *clause, Arena *arena);
/* How many bytes Microsoft's runtime leaves in the frame for a catch, up to a word. */
unsigned thrown_size(const Image *image, const Clause *clause);

/* The type in a record of Itanium's, or in the symbol of one; in a descriptor of Microsoft's.
 * NULL if it is none. */
const char *thrown_itanium_name(const Image *image, uint64_t record, Arena *arena);
const char *thrown_symbol_name(const char *symbol, Arena *arena);
const char *thrown_msvc_name(const Image *image, uint64_t descriptor, Arena *arena);
