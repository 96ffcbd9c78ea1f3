/* Python's marshal format, as a flat run of values. A container gives only its count; its items
 * follow as values of their own. */
#pragma once

#include "base/reader.h"

typedef enum {
    MARSHAL_NUMBER,
    MARSHAL_TEXT,
    MARSHAL_BYTES,
    MARSHAL_SEQUENCE, /* Of `number` items. */
    MARSHAL_CODE,     /* Its fields follow, and differ with the version of Python. */
    MARSHAL_DICTIONARY,
    MARSHAL_REFERENCE, /* To the `number`th value that is remembered. */
    MARSHAL_OTHER,
} MarshalKind;

typedef struct {
    MarshalKind kind;
    uint32_t number;
    Bytes bytes;
    bool is_remembered;
    char type; /* Python's letter for it. */
} MarshalValue;

/* A value of an unknown type makes the reader fail. */
MarshalValue marshal_read(Reader *reader);
