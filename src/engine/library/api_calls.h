/* A named function of a library, and a system call, are APIs as an import is. */
#pragma once

#include "engine/analysis/program.h"

/* The name of the library's function that a call to this address reaches; else NULL. */
const char *api_calls_name_at(const Program *program, uint64_t address);

/* The APIs that such a call leads to, where the library only wraps those of the system. */
TextVec api_calls_behind(const Program *program, uint64_t address, Arena *arena);

typedef struct {
    const char *name;
    uint64_t address; /* Of the call. */
} ApiCall;

typedef VEC(ApiCall) ApiCallVec;

/* All that are made by code which no library vouches for. A system call comes under each name. */
ApiCallVec api_calls_find(const Program *program, Arena *arena);
