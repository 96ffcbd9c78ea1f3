/* Spreading independent pieces of work over the cores. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

enum { OS_MAX_THREADS = 16 };

/* The cores that this process may use: 1 to OS_MAX_THREADS. */
unsigned os_core_count(void);

/* Calls `work` once for each index below `count`, in no fixed order, and returns when all are done.
 * `thread` is below `threads`, and lets a caller keep scratch memory for each thread. */
typedef void ParallelWork(void *context, uint32_t index, unsigned thread);
void os_parallel_for(unsigned threads, uint32_t count, ParallelWork *work, void *context);

/* Starts a thread that nobody joins. */
bool os_thread_detach(void *(*run)(void *argument), void *argument);
