/* Reading and writing a file in one call, and finding all the files under a folder. */
#pragma once

#include "base/os_file.h"

/* A regular file of at most `limit` bytes, with a NUL after it. */
bool whole_file_read(const char *path, uint64_t limit, Arena *arena, Bytes *bytes, Error *error);
/* Writes in place, so the path may be a descriptor's alias. A failure leaves errno. */
bool whole_file_write(const char *path, Bytes bytes);
/* Others see the old file or the new, which is read-only. Its folder is made if need be. */
bool whole_file_replace(const char *path, Bytes bytes, Error *error);
/* The files under a folder, in order and through links, but no hidden ones; or the one file. */
TextVec whole_file_walk(const char *path, Arena *arena);
