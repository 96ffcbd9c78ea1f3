/* Running another's program on a sample, where our seccomp filter is too narrow for it. */
#pragma once

#include "base/os_process.h"

/* As os_process_start, under bubblewrap: with no network, no capabilities, no view of other
 * processes, and no files but the system's programs and libraries, which it cannot change.
 * `arguments` are more of bwrap's options, then the command, then NULL. */
Process *bubblewrap_start(const char *const arguments[], const int descriptors[], unsigned count,
                          Error *error);
