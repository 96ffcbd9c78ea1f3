/* Which native functions do what a function of Python or .NET does, so that one rule fits all. */
#pragma once

#include "base/map.h"

typedef struct {
    TextMap by_name;
    TextVec kin;
} Kinship;

/* The table's columns: names, and the native names for them, both apart by spaces. */
Kinship kinship_load(const char *table, Arena *arena);
/* NULL if the table lacks the name. */
const char *kinship_find(const Kinship *kinship, const char *name);
