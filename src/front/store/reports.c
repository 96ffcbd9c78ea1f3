/* The latest report of each reading of a binary. */
#include <inttypes.h>

#include "front/store/database.h"

/* A migration in database.c spells the same. */
static const char *key_of(const Reading *reading, Arena *arena) {
    return arena_format(arena, "%s/%s/%s/0x%" PRIx64 "/%s", reading->arch, reading->slice,
                        reading->profile, reading->base, reading->debug);
}

bool store_save_report(Store *store, const Binary *binary, const json_t *report, bool awaits_model,
                       bool *is_saved, Error *error) {
    Arena arena = {0};
    Text text = {&arena};
    text_add_json(&text, report, JSON_COMPACT);
    bool lacks_model =
        awaits_model || field_has(json_object_get(report, "investigator"), "failure");
    uint64_t saved = 0;
    Query save = {"INSERT INTO reports VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE "
                  "SET report = ?3, edition = ?4 "
                  "WHERE json_extract(report, '$.incomplete') OR NOT (?5 OR (?6 AND "
                  "json_extract(report, '$.investigator.model') NOT NULL AND "
                  "json_extract(report, '$.investigator.failure') IS NULL)) RETURNING 1",
                  {binary->sha256, key_of(&binary->reading, &arena), text.data, binary->edition,
                   field_flag(report, "incomplete") ? "1" : "0", lacks_model ? "1" : "0"},
                  database_take_number,
                  &saved};
    bool succeeded = database_run(store, save, error);
    *is_saved = saved;
    arena_free(&arena);
    return succeeded;
}

bool store_load_report(Store *store, const Binary *binary, json_t **report, Error *error) {
    *report = NULL;
    Arena arena = {0};
    Query load = {"SELECT report FROM reports WHERE sha256 = ?1 AND reading = ?2 AND "
                  "(edition = ?3 OR json_extract(report, '$.investigator.model') NOT NULL)",
                  {binary->sha256, key_of(&binary->reading, &arena), binary->edition},
                  database_take_json,
                  report};
    bool succeeded = database_run(store, load, error);
    arena_free(&arena);
    return succeeded;
}

static void take_verdict(void *object, sqlite3_stmt *row) {
    put_text(object, "verdict", database_text(row, 0));
}

void store_put_verdict(Store *store, const Binary *binary, json_t *object) {
    Arena arena = {0};
    Query load = {
        "WITH RECURSIVE above (hash) AS (SELECT parent FROM children WHERE sha256 = ?1 UNION "
        "SELECT parent FROM children JOIN above ON sha256 = hash) "
        "SELECT coalesce((SELECT json_extract(report, '$.verdict') FROM reports WHERE sha256 = ?1 "
        "AND reading = ?2), (SELECT json_extract(value, '$.verdict') FROM above JOIN reports ON "
        "sha256 = hash, json_each(report, '$.children') WHERE json_extract(value, '$.sha256') = "
        "?1))",
        {binary->sha256, key_of(&binary->reading, &arena)},
        take_verdict,
        object};
    Error ignored;
    database_run(store, load, &ignored);
    arena_free(&arena);
}
