/* A failure, in words for the user: what failed, with which value, and what to do. */
#pragma once

#include <stdbool.h>

#include "base/arena.h"

typedef struct {
    /* The request itself was wrong, rather than the file or the machine. */
    bool is_usage;
    char message[1024];
} Error;

/* Both return false, so that a function can end with `return error_set(...)`. The arguments may
 * include the error's own earlier message. */
bool error_set(Error *error, const char *format, ...) PRINTF_LIKE(2);
bool error_usage(Error *error, const char *format, ...) PRINTF_LIKE(2);

/* Prints a failure that no caller is told of to stderr, after a label. */
void error_warn(const Error *error, const char *label);
