/* Zip archives, which a worker of their own unpacks. */
#pragma once

#include "front/call/call.h"

/* The password by which analysts pass samples around. */
#define USUAL_PASSWORD "infected"

/* {files: [{name, data}]}, which the caller owns and must not trust; or NULL. */
json_t *archive_unpack(const Settings *settings, Bytes archive, const char *password, Watch *watch,
                       Error *error);
/* Stores one of those files, and makes it the call's binary. If `sha256` is given, a file with
 * another hash is refused. */
bool archive_import(Call *call, const json_t *file, const char *sha256);
/* If the call's binary is a zip of one file under a password, that file takes its place. */
bool archive_open_protected(Call *call);
