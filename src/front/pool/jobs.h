/* Calls that run on threads of their own, so that their callers need not wait to the end.
 *
 * Most end before anyone tires of waiting, and leave no trace. One that is recorded can be followed
 * and cancelled from any process, through store/job_records.h. */
#pragma once

#include "front/pool/watch.h"
#include "front/store/store.h"

typedef struct Jobs Jobs;
typedef struct Job Job;

typedef struct {
    const char *tool; /* Static text. */
    uint64_t budget;
    /* Gives the outcome, an object that has "error" if the work failed, and frees its context. */
    json_t *(*run)(void *context, Watch *watch);
    void *context;
} Work;

Jobs *jobs_new(Store *store);
/* Cuts off all jobs, and waits for their threads. No more will start. */
void jobs_stop(Jobs *jobs);
void jobs_free(Jobs *jobs);
bool jobs_are_idle(Jobs *jobs);
/* Cancels all calls on a binary but the one that asks: in this process, and recorded anywhere. */
bool jobs_cancel_on(Jobs *jobs, const char *sha256, const Watch *asker, const char *reason,
                    Error *error);

/* The caller must release the job. On NULL, the work has not run. */
Job *job_start(Jobs *jobs, Work work, Error *error);
/* It runs on. */
void job_release(Job *job);
Watch *job_watch(Job *job);
/* The outcome, which the caller owns; NULL if there is none by the deadline. */
json_t *job_await(Job *job, uint64_t deadline);
/* Gives the job's id, which lasts until its release; or NULL. */
const char *job_record(Job *job, Error *error);
