/* What any process can know of a job. A record is a JSON object:
 *
 *   id, tool, sha256, binary, state (queued, running, done or failed), done and total,
 *   error, cancelled, created, updated
 *
 * The process that runs a job holds the lock named by its id, so a job that is unfinished and not
 * locked was cut off. A finished one is kept for a day. */
#pragma once

#include "front/store/store.h"

enum { JOB_KEPT_SECONDS = 24 * 3600 };

#define JOB_CUT_OFF "the job was cut off when its server stopped; make the call again"
#define JOB_CANCELLED "the call was cancelled"

/* Gives the job's lock, or -1. */
int job_records_add(Store *store, const char *id, const char *tool, Error *error);
/* Takes `sha256`, `state`, `done` and `total` from `news`. */
void job_records_update(Store *store, const char *id, const json_t *news);
/* `failure` is NULL if it succeeded. A job that has been cancelled stays so. */
void job_records_finish(Store *store, const char *id, const json_t *outcome, const char *failure);

/* Cancels the job with this id, or all on the binary with this hash. They notice by themselves. */
bool job_records_cancel(Store *store, const char *id_or_sha256, const char *reason, Error *error);
bool job_records_is_cancelled(Store *store, const char *id);

/* With its `outcome`, if it has one. The caller owns it. NULL if `roots` hide it, too. */
json_t *job_records_find(Store *store, const TextVec *roots, const char *id, Error *error);
/* Adds to a list those that are unfinished or ended within the hour, newest first. */
bool job_records_list(Store *store, const TextVec *roots, json_t *list, Error *error);

static inline bool job_record_is_finished(const json_t *record) {
    return field_is(record, "state", "done") || field_is(record, "state", "failed");
}
