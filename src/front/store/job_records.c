#include "front/store/job_records.h"

#include <errno.h>
#include <inttypes.h>

#include "front/store/database.h"
#include "front/store/locks.h"

#define UNFINISHED "state IN ('queued', 'running')"
#define SELECT_JOBS(outcome)                                                                       \
    "SELECT id, tool, sha256, (SELECT name FROM binaries WHERE sha256 = jobs.sha256), state, "     \
    "error, created, updated, done, total, is_cancelled, " outcome " FROM jobs "

int job_records_add(Store *store, const char *id, const char *tool, Error *error) {
    int lock = locks_take(store->folder, id, 0);
    if (lock < 0) {
        error_set(error, "cannot take a lock in %s: %s", store->folder, strerror(errno));
        return -1;
    }
    const Query queries[] = {
        {"DELETE FROM jobs WHERE NOT " UNFINISHED " AND updated < " SQL_TIME("'-1 day'")},
        {"INSERT INTO jobs (id, tool, state, created, updated) VALUES (?1, ?2, 'queued', " SQL_NOW
         ", " SQL_NOW ")",
         {id, tool}},
    };
    if (database_transact(store, queries, COUNT_OF(queries), error)) return lock;
    os_close(lock);
    return -1;
}

void job_records_update(Store *store, const char *id, const json_t *news) {
    Arena arena = {0};
    Error ignored;
    Query update = {
        "UPDATE jobs SET sha256 = ?2, state = ?3, done = ?4, total = ?5, updated = " SQL_NOW
        " WHERE id = ?1 AND " UNFINISHED,
        {id, field_text(news, "sha256"), field_text(news, "state"),
         arena_format(&arena, "%" PRIu64, field_number(news, "done")),
         arena_format(&arena, "%" PRIu64, field_number(news, "total"))}};
    database_run(store, update, &ignored);
    arena_free(&arena);
}

void job_records_finish(Store *store, const char *id, const json_t *outcome, const char *failure) {
    Arena arena = {0};
    Text text = {&arena};
    if (outcome) text_add_json(&text, outcome, JSON_COMPACT);
    Query finish = {"UPDATE jobs SET state = ?2, error = ?3, outcome = ?4, updated = " SQL_NOW
                    " WHERE id = ?1 AND " UNFINISHED,
                    {id, failure ? "failed" : "done", failure, text.data}};
    Error error;
    if (!database_run(store, finish, &error) && outcome)
        job_records_finish(store, id, NULL, error.message);
    arena_free(&arena);
}

bool job_records_cancel(Store *store, const char *id_or_sha256, const char *reason, Error *error) {
    Query cancel = {
        "UPDATE jobs SET state = 'failed', is_cancelled = 1, error = ?2, updated = " SQL_NOW
        " WHERE ?1 IN (id, sha256) AND " UNFINISHED,
        {id_or_sha256, reason}};
    return database_run(store, cancel, error);
}

bool job_records_is_cancelled(Store *store, const char *id) {
    uint64_t count = 0;
    Error ignored;
    Query query = {
        "SELECT is_cancelled FROM jobs WHERE id = ?1", {id}, database_take_number, &count};
    return database_run(store, query, &ignored) && count;
}

static void take_record(void *list, sqlite3_stmt *row) {
    static const char *const texts[] = {"id",    "tool",  "sha256",  "binary",
                                        "state", "error", "created", "updated"};
    json_t *record = json_object();
    int column = 0;
    for (; column < (int)COUNT_OF(texts); column++)
        put_text(record, texts[column], database_text(row, column));
    if (!job_record_is_finished(record) && sqlite3_column_int64(row, column + 1)) {
        put_number(record, "done", (uint64_t)sqlite3_column_int64(row, column));
        put_number(record, "total", (uint64_t)sqlite3_column_int64(row, column + 1));
    }
    put_flag(record, "cancelled", sqlite3_column_int(row, column + 2));
    json_object_set_new(record, "outcome", json_loads(database_text(row, column + 3), 0, NULL));
    json_array_append_new(list, record);
}

static bool mark_cut_off(Store *store, Error *error) {
    json_t *unfinished = json_array(), *record;
    Query query = {SELECT_JOBS("NULL") "WHERE " UNFINISHED, {0}, take_record, unfinished};
    bool is_read = database_run(store, query, error);
    for (size_t i = 0; (record = json_array_get(unfinished, i)); i++) {
        int lock = locks_take(store->folder, field_text(record, "id"), 0);
        if (lock >= 0) job_records_finish(store, field_text(record, "id"), NULL, JOB_CUT_OFF);
        os_close(lock);
    }
    json_decref(unfinished);
    return is_read;
}

json_t *job_records_find(Store *store, const TextVec *roots, const char *id, Error *error) {
    json_t *found = json_array();
    Query query = {SELECT_JOBS("outcome") "WHERE id = ?1", {id}, take_record, found};
    bool is_read = mark_cut_off(store, error) && database_run(store, query, error);
    json_t *record = json_incref(json_array_get(found, 0));
    json_decref(found);
    /* Until its file has been imported, a job is for whoever was told its id. */
    if (record && (!field_has(record, "sha256") ||
                   store_is_within(store, roots, field_text(record, "sha256"))))
        return record;
    json_decref(record);
    if (is_read) error_set(error, "no job \"%.40s\"; a finished job is kept for a day", id);
    return NULL;
}

bool job_records_list(Store *store, const TextVec *roots, json_t *list, Error *error) {
    json_t *found = json_array(), *record;
    Query query = {SELECT_JOBS("NULL") "WHERE " UNFINISHED " OR updated > " SQL_TIME(
                       "'-1 hour'") " ORDER BY rowid DESC",
                   {0},
                   take_record,
                   found};
    bool is_read = mark_cut_off(store, error) && database_run(store, query, error);
    for (size_t i = 0; (record = json_array_get(found, i)); i++) {
        if (store_is_within(store, roots, field_text(record, "sha256")))
            json_array_append(list, record);
    }
    json_decref(found);
    return is_read;
}
