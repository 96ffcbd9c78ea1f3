/* Zip archives, which a worker of their own unpacks. */
#pragma once

#include "front/call/call.h"

/* Neither its name nor its bytes are to be trusted. */
typedef struct {
    const char *name;
    Bytes bytes;
} Unpacked;

typedef VEC(Unpacked) UnpackedVec;

/* The files are in the arena. Without a password, the usual ones are tried. */
bool archive_unpack(const Settings *settings, Bytes archive, const char *password, Watch *watch,
                    Arena *arena, UnpackedVec *files, Error *error);
/* Stores the first of those files, and makes it the call's binary. If `sha256` is given, a file
 * with another hash is refused. */
bool archive_import(Call *call, const UnpackedVec *files, const char *sha256);
/* If the call's binary is a zip of one file under a password, that file takes its place. */
bool archive_open_protected(Call *call);
