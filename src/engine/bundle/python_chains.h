/* What a Python module makes of its constants with base64, zlib, marshal and their like. */
#pragma once

#include "engine/format/image.h"

typedef enum { PYTHON_GIVES_DATA, PYTHON_GIVES_SOURCE, PYTHON_GIVES_CODE } PythonYield;

typedef struct {
    Bytes bytes; /* Code is marshalled, without a header. */
    PythonYield yield;
    const char *how; /* "base64, zlib"; "" for source that is run as it stands. */
    uint64_t site;
    Range origin; /* In the file: the largest constant that it comes from. */
} PythonDecoded;

typedef struct {
    VEC(PythonDecoded) decoded; /* Only the end of each chain. */
    uint64_t unread;            /* Where it runs code that was not worked out; else 0. */
    uint64_t unfollowed;        /* Where it decodes constants that it has rearranged; else 0. */
    bool is_cut;                /* The chains give too many bytes to follow them all. */
} PythonChains;

/* Nothing for an image that is no Python module. */
PythonChains python_chains_follow(const Image *image, Arena *arena);
