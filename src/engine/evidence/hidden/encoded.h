/* Text that is spelled in base64 or in hex. */
#pragma once

#include "engine/analysis/strings_class.h"

typedef struct {
    const char *text;
    const char *how; /* "base64" or "hex". */
} Unwrapped;

/* Finds the next word of `*rest` that decodes to what reads as text, and moves past it. */
bool encoded_next(const Classifier *classifier, Bytes *rest, Arena *arena, Unwrapped *found);
