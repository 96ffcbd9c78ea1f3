/* Structs as C for a compiler. Each is packed and has its gaps spelled out, so that its fields lie
 * where they do in the sample if the compiler's pointers are as wide. */
#pragma once

#include "engine/types/type.h"

typedef VEC(const Type *) TypeVec;

/* One struct. The types of its fields go by their names. */
const char *header_define(const Type *record, Arena *arena);
/* A file that needs only the standard headers: these structs and all that they lead to. Other types
 * are spelled by their shape, so that no typedef can clash with those of a system. */
const char *header_write(const TypeVec *records, Arena *arena);
