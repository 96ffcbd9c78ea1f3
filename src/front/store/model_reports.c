#include "front/store/model_reports.h"

#include "front/store/database.h"

bool model_reports_save(Store *store, const Binary *binary, const char *key, const json_t *report,
                        Error *error) {
    Arena arena = {0};
    Text text = {&arena};
    text_add_json(&text, report, JSON_COMPACT);
    bool is_saved = database_run(store,
                                 (Query){"INSERT OR REPLACE INTO model_reports VALUES (?1, ?2, ?3)",
                                         {binary->sha256, key, text.data}},
                                 error);
    arena_free(&arena);
    return is_saved;
}

bool model_reports_load(Store *store, const Binary *binary, const char *key, json_t **report,
                        Error *error) {
    *report = NULL;
    return database_run(store,
                        (Query){"SELECT report FROM model_reports WHERE sha256 = ?1 AND key = ?2",
                                {binary->sha256, key},
                                database_take_json,
                                report},
                        error);
}
