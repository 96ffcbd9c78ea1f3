/* What data/library-signs.tsv tells of libraries, with no analysis of code. */
#pragma once

#include "engine/format/image.h"

typedef struct {
    const char *library, *text;
} Sign;

typedef VEC(Sign) SignVec;

/* Those of one kind: "name", "text" or "version". */
SignVec signs_read(const char *kind, Arena *arena);
/* The libraries whose own strings are in the data. */
TextVec signs_find_libraries(const Image *image, Arena *arena);
/* As the library states it; NULL if it does not. */
const char *signs_find_version(const Image *image, const char *library, Arena *arena);
