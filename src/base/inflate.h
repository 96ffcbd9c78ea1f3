/* Undoing deflate, within a limit. */
#pragma once

#include "base/arena.h"
#include "base/reader.h"

typedef enum { INFLATE_RAW, INFLATE_ANY /* zlib, gzip or raw. */ } InflateForm;

/* False if the stream is damaged, cut short, or gives more than `limit` bytes. */
bool inflate_bytes(Bytes packed, InflateForm form, size_t limit, Arena *arena, Bytes *bytes);
