/* What is known about the functions of libc, POSIX and Win32, from the files in data/api/. */
#pragma once

#include "engine/format/image.h"
#include "engine/types/scope.h"

typedef struct Api Api;

typedef struct {
    const char *name;
    const char *purpose; /* One line. */
    const Type *type;    /* A TYPE_FUNCTION. */
    bool is_portable;    /* The C library of any Linux system has it. */
} ApiFunction;

/* The declarations for the image's system and word size. They live in the arena, and many threads
 * may read them. */
const Api *api_load(Arena *arena, const Image *image);

/* By the name of an import or a symbol; NULL if it is not known. The result has the plain name:
 * "sscanf" for __isoc99_sscanf, "Sleep" for _Sleep@4, "NtClose" for ZwClose. */
const ApiFunction *api_function(const Api *api, const char *name);

/* Whose declarations they are: "linux", "macos", "windows", or "unix" for any other. */
const char *api_system(const Api *api);

/* Every function, type and constant, for searching and for declarations that build on them. */
const Scope *api_scope(const Api *api);

/* What is wrong in data/api/, or NULL. A declaration with a mistake is left out. */
const char *api_mistake(const Api *api);
