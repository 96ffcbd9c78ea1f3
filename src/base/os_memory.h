/* Advice to the system on memory. It changes only speed. */
#pragma once

#include <stddef.h>

/* Huge pages spare a large table that is read at random most of its faults and TLB misses. */
void os_prefer_huge_pages(void *memory, size_t size);

/* For a process that frees and takes the same few megabytes for each of thousands of functions:
 * handing them back each time costs page faults, and interrupts the other threads. */
void os_keep_freed_memory(void);
