/* Storing the members of a binary as its children. A worker gives the bytes, which go straight to
 * the store under their hash: a member's name is only ever a label. */
#pragma once

#include "front/call/call.h"

enum { EXTRACTION_MOST_DEPTH = 8, EXTRACTION_MOST_FILES = 1000 };

typedef struct {
    Call *call;    /* Its binary is the parent. */
    uint64_t room; /* How many more bytes it may store. */
} Extraction;

/* Fails if the parent lies too deep. */
bool extraction_begin(Extraction *extraction, Call *call);
/* `member` is an item that the worker listed, or has the `target` and `size` of a range, or is of
 * the `kind` "decode", for what the call's arguments make. It gets
 * the child's `sha256` and `size`. */
bool extraction_store(Extraction *extraction, json_t *member, Error *error);
