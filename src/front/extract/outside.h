/* Unpacking with other people's programs, where they are installed: `7z`, for passwords and formats
 * that the worker lacks, and `upx`, for what interpretation does not open. They parse the sample,
 * so they run under bubblewrap: no network, none of the user's files, and limited memory. */
#pragma once

#include "front/pool/watch.h"

typedef struct {
    const char *kind;     /* Of the member. */
    const char *password; /* "" for the usual ones. */
    int sample, output;
    uint64_t limit; /* Of the bytes that are written. */
} OutsideJob;

bool outside_is_needed(const char *kind);
/* Writes the unpacked program, or a tar archive of the files, to the output. */
bool outside_unpack(const OutsideJob *job, Watch *watch, Error *error);
