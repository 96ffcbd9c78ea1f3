/* The time, and waiting for it. */
#pragma once

#include <pthread.h>
#include <stdint.h>

#include "base/arena.h"

/* Milliseconds on a clock that never steps. A deadline is such a time. */
uint64_t os_now(void);
#define NO_DEADLINE UINT64_MAX

/* Waits for a condition, with its lock held, at most until the deadline. */
void os_wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, uint64_t deadline);
void os_sleep(unsigned milliseconds);

/* The date and time in UTC, as 2026-01-31T12:00:00Z. */
const char *os_date(Arena *arena);
