#include "front/store/feed_cache.h"

#include "front/store/database.h"

json_t *feed_cache_find(Store *store, const char *question) {
    json_t *answer = NULL;
    Error ignored;
    database_run(
        store,
        (Query){"SELECT answer FROM feed_answers WHERE question = ?1 AND expires > unixepoch()",
                {question},
                database_take_json,
                &answer},
        &ignored);
    return answer;
}

void feed_cache_keep(Store *store, const char *question, const json_t *answer, unsigned seconds) {
    Arena arena = {0};
    Text text = {&arena};
    text_add_json(&text, answer, JSON_COMPACT);
    const Query queries[] = {
        {"DELETE FROM feed_answers WHERE expires <= unixepoch()"},
        {"INSERT OR REPLACE INTO feed_answers VALUES (?1, ?2, unixepoch() + ?3)",
         {question, text.data, arena_format(&arena, "%u", seconds)}}};
    Error ignored;
    database_transact(store, queries, COUNT_OF(queries), &ignored);
    arena_free(&arena);
}

/* A pause is a request with a time in the future. */
bool feed_cache_take_turn(Store *store, const char *feed, unsigned per_minute, unsigned per_day) {
    Arena arena = {0};
    uint64_t is_taken = 0;
    const Query queries[] = {
        {"DELETE FROM feed_requests WHERE time < unixepoch() - 86400"},
        {"INSERT INTO feed_requests SELECT ?1, unixepoch() FROM (SELECT count(*) AS today, "
         "total(time > unixepoch() - 60) AS lately, total(time > unixepoch()) AS pauses "
         "FROM feed_requests WHERE feed = ?1) WHERE NOT pauses AND lately < ?2 + 0 AND "
         "today < ?3 + 0 RETURNING 1",
         {feed, arena_format(&arena, "%u", per_minute ? per_minute : NONE),
          arena_format(&arena, "%u", per_day ? per_day : NONE)},
         database_take_number,
         &is_taken}};
    Error ignored;
    database_transact(store, queries, COUNT_OF(queries), &ignored);
    arena_free(&arena);
    return is_taken;
}

void feed_cache_pause(Store *store, const char *feed, unsigned seconds) {
    Arena arena = {0};
    Error ignored;
    database_run(store,
                 (Query){"INSERT INTO feed_requests VALUES (?1, unixepoch() + ?2)",
                         {feed, arena_format(&arena, "%u", seconds)}},
                 &ignored);
    arena_free(&arena);
}
