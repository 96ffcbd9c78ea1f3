/* Child processes that inherit nothing by accident. Any thread may start or end one. */
#pragma once

#include "base/error.h"
#include "base/text.h"

enum { PROCESS_MAX_DESCRIPTORS = 8 };

typedef struct Process Process;

/* "?" if the user has none. */
const char *os_user_name(Arena *arena);
const char *os_own_program(Arena *arena);
/* The path of a program in the same folder as this one. */
const char *os_sibling_program(Arena *arena, const char *name);

/* The real path of a program in an absolute folder of the PATH, or NULL. */
const char *os_find_program(Arena *arena, const char *name);

/* Starts arguments[0] in a session of its own, with an empty environment. Its descriptor 3 + i is
 * descriptors[i], or closed if that is -1. Its stderr is kept for us, and it has no other. */
Process *os_process_start(const char *const arguments[], const int descriptors[], unsigned count,
                          Error *error);

typedef struct {
    int signal;            /* What ended it; 0 if it exited. */
    int exit_status;       /* If it exited. */
    char last_words[4096]; /* The start of its stderr. */
} ProcessEnd;

bool os_process_has_ended(const Process *process);
/* Kills the process unless it is already ending, waits for it, and frees it. */
ProcessEnd os_process_end(Process *process);
