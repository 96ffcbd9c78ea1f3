/* C++ classes as either kind of run-time type information describes them. */
#pragma once

#include "engine/runtime/metadata.h"

#define VIRTUAL_BASE UINT64_MAX

typedef struct {
    uint64_t address;
    const char *name; /* In the image's arena, as are those of the bases. */
    TextVec bases;
    AddressVec base_offsets; /* VIRTUAL_BASE for one whose place the heirs decide. */
    VEC(Vtable) vtables;
} Class;

typedef VEC(Class) ClassVec;

/* Adds the classes to the image's types, and names each virtual function for the class that the
 * others which have it inherit it from. */
void classes_record(Metadata *metadata, ClassVec *classes);
