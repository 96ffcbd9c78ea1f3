/* The triages that the dashboard has started, each with all its events so far, so that a client
 * can join at any point. The latest ones are kept after they end. Any thread may call these. */
#pragma once

#include "front/call/call.h"

typedef struct Runs Runs;
typedef struct Run Run;

typedef struct {
    const char *id, *name, *data; /* They last until the run is released. */
} RunEvent;

typedef enum { RUN_HAS_EVENT, RUN_IS_QUIET, RUN_IS_OVER } RunNews;

Runs *runs_new(Backend *backend);
/* Its jobs must have ended. */
void runs_free(Runs *runs);

/* Starts a triage of the binary, unless one is under way. */
bool runs_start(Runs *runs, const char *sha256, bool is_fresh, Error *error);
/* The binary's latest, for the caller to release; or NULL. */
Run *runs_find(Runs *runs, const char *sha256);
void run_release(Run *run);

/* "running", "done" or "failed". */
const char *run_state(Run *run);
void run_cancel(Run *run);
/* The index of the event after the one with this id; 0 if the id is of another run. */
uint32_t run_index_after(Run *run, const char *id);
RunNews run_await(Run *run, uint32_t index, uint64_t deadline, RunEvent *event);
