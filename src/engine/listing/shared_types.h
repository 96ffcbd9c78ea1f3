/* An answer with several functions defines each type that they share once, with the members that
 * any of them uses. */
#pragma once

#include "base/map.h"
#include "engine/source/writer.h"

/* A zeroed one with an arena is empty. */
typedef struct {
    Arena *arena;
    TextMap by_name;
    Map seen;
    VEC(struct SharedType) types;
} SharedTypes;

/* The code must outlive the collection. */
void shared_types_add(SharedTypes *shared, const Decompilation *code);
/* The definitions, or NULL if there are none. */
const char *shared_types_text(SharedTypes *shared);

/* The code without those definitions. */
Decompilation shared_types_strip(const Decompilation *code, Arena *arena);
