/* Named locks between the threads and processes that use one store. Closing the descriptor releases
 * a lock, and so does the end of its process, however that comes. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Waits until the deadline; -1 with EAGAIN if the lock is still taken then. */
int locks_take(const char *store_folder, const char *name, uint64_t deadline);
