#include "base/error.h"

#include <stdio.h>

#include "base/escape.h"

static void fill(Error *error, bool is_usage, const char *format, va_list arguments) {
    Error filled = {.is_usage = is_usage};
    vsnprintf(filled.message, sizeof filled.message, format, arguments);
    *error = filled;
}

bool error_set(Error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fill(error, false, format, arguments);
    va_end(arguments);
    return false;
}

bool error_usage(Error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fill(error, true, format, arguments);
    va_end(arguments);
    return false;
}

void error_warn(const Error *error, const char *label) {
    Arena arena = {0};
    Text visible = {&arena};
    text_add_visible(&visible, error->message, strlen(error->message));
    fprintf(stderr, "vitrine: %s: %s\n", label, text_string(&visible));
    arena_free(&arena);
}
