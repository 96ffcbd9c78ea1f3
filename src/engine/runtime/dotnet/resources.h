/* The entries of a .resources file, which is how most managed resources are packed. */
#pragma once

#include "base/reader.h"

typedef struct {
    Bytes file;
    uint32_t count; /* 0 for any other file. */
    size_t positions, names, values;
} ResourceSet;

typedef struct {
    Bytes name;  /* In UTF-16. */
    Bytes bytes; /* Empty unless it is text, in UTF-8, an array of bytes or a stream. */
    bool is_text, is_stream;
} ResourceEntry;

ResourceSet resource_set_open(Bytes file);
/* False past the last. */
bool resource_set_entry(const ResourceSet *set, uint32_t index, ResourceEntry *entry);
