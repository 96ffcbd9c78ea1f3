/* Unpacking with the `upx` program, where it is installed. It parses the sample, so it runs under
 * bubblewrap: no network, none of the user's files, and limited memory. */
#pragma once

#include "front/pool/watch.h"

/* Writes the unpacked program, of at most `limit` bytes, to `output`. */
bool upx_unpack(int sample, int output, uint64_t limit, Watch *watch, Error *error);
