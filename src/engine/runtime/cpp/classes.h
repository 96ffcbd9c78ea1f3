/* C++ classes as either kind of run-time type information describes them. */
#pragma once

#include "engine/runtime/metadata.h"

typedef struct {
    uint64_t address; /* Of the first function's slot. */
    uint64_t offset;  /* Of the part of the object that points at it. */
} Vtable;

typedef struct {
    uint64_t address;
    const char *name; /* In the image's arena, as are those of the bases. */
    TextVec bases;
    VEC(Vtable) vtables;
} Class;

typedef VEC(Class) ClassVec;

/* Adds the classes to the image's types, and names each virtual function for the class that the
 * others which have it inherit it from. */
void classes_record(Metadata *metadata, ClassVec *classes);
