#include "front/store/annotations.h"

#include <inttypes.h>

#include "front/store/database.h"

#define HAS_KEY "sha256 = ?1 AND kind = ?2 AND image = ?3 AND addr = ?4 AND part = ?5"

static const char *const columns[] = {"kind", "image", "addr", "part", "value"};

static void take_from(json_t *object, const char *key, const char *text) {
    json_t *from = *text ? json_loads(text, 0, NULL) : NULL;
    if (from) json_object_set_new(object, key, from);
}

static Query keyed(const char *sql, const Binary *binary, const json_t *change) {
    return (Query){sql,
                   {binary->sha256, field_text(change, "kind"), field_text(change, "image"),
                    field_text(change, "addr"), field_text(change, "part"),
                    field_text(change, "new")}};
}

bool annotations_count(Store *store, const Binary *binary, uint64_t *count, Error *error) {
    Query query = {"SELECT (SELECT count(*) FROM annotations WHERE sha256 = ?1) + "
                   "(SELECT count(*) FROM findings WHERE sha256 = ?1)",
                   {binary->sha256},
                   database_take_number,
                   count};
    return database_run(store, query, error);
}

static void take_annotation(void *list, sqlite3_stmt *row) {
    json_t *annotation = json_object();
    for (int i = 0; i < (int)COUNT_OF(columns); i++)
        put_text(annotation, columns[i], database_text(row, i));
    take_from(annotation, "from", database_text(row, COUNT_OF(columns)));
    json_array_append_new(list, annotation);
}

bool annotations_list(Store *store, const Binary *binary, json_t *list, Error *error) {
    Query query = {"SELECT kind, image, addr, part, value, carried_from FROM annotations "
                   "WHERE sha256 = ?1 ORDER BY rowid",
                   {binary->sha256},
                   take_annotation,
                   list};
    return database_run(store, query, error);
}

static void take_old(void *change, sqlite3_stmt *row) {
    put_text(change, "old", database_text(row, 0));
    take_from(change, "old_from", database_text(row, 1));
}

bool annotations_fill_old(Store *store, const Binary *binary, json_t *change, Error *error) {
    Query query =
        keyed("SELECT value, carried_from FROM annotations WHERE " HAS_KEY, binary, change);
    query.visit = take_old;
    query.context = change;
    return database_run(store, query, error);
}

typedef struct {
    json_t *changes;
    uint64_t steps;
} Undoing;

static void take_reversed(void *context, sqlite3_stmt *row) {
    Undoing *undoing = context;
    json_t *made = json_loads(database_text(row, 0), 0, NULL);
    for (size_t i = json_array_size(made); i--;) {
        const json_t *change = json_array_get(made, i);
        json_t *reversed = json_deep_copy(change);
        static const char *const sides[] = {"old", "new", "old_from", "new_from"};
        for (size_t side = 0; side < COUNT_OF(sides); side++) {
            json_object_del(reversed, sides[side]);
            json_object_set(reversed, sides[side], json_object_get(change, sides[side ^ 1]));
        }
        json_array_append_new(undoing->changes, reversed);
    }
    undoing->steps++;
    json_decref(made);
}

bool annotations_plan_undo(Store *store, const Binary *binary, uint64_t steps, json_t *changes,
                           Error *error) {
    Arena arena = {0};
    Undoing undoing = {changes};
    Query query = {"SELECT changes FROM history WHERE sha256 = ?1 ORDER BY id DESC LIMIT ?2",
                   {binary->sha256, arena_format(&arena, "%" PRIu64, steps)},
                   take_reversed,
                   &undoing};
    bool is_read = database_run(store, query, error);
    arena_free(&arena);
    if (!is_read || undoing.steps == steps) return is_read;
    if (!undoing.steps) return error_set(error, "there is nothing to undo on %s", binary->name);
    return error_set(error, "only %" PRIu64 " calls on %s can be undone", undoing.steps,
                     binary->name);
}

bool annotations_change(Store *store, const Binary *binary, const json_t *changes,
                        uint64_t undone_steps, Error *error) {
    static const char put[] = "INSERT INTO annotations VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) "
                              "ON CONFLICT DO UPDATE SET value = ?6, carried_from = ?7";
    static const char drop[] = "DELETE FROM annotations WHERE " HAS_KEY;
    Arena arena = {0};
    VEC(Query) queries = {0};
    for (size_t i = 0; i < json_array_size(changes); i++) {
        const json_t *change = json_array_get(changes, i);
        vec_push(&arena, &queries, keyed(field_has(change, "new") ? put : drop, binary, change));
        Text from = {&arena};
        if (field_has(change, "new_from"))
            text_add_json(&from, json_object_get(change, "new_from"), JSON_COMPACT);
        vec_last(&queries).parameters[6] = text_string(&from);
    }
    Text made = {&arena};
    text_add_json(&made, changes, JSON_COMPACT);
    Query remember = {"INSERT INTO history (sha256, changes) VALUES (?1, ?2)",
                      {binary->sha256, made.data}};
    Query forget = {"DELETE FROM history WHERE id IN (SELECT id FROM history WHERE sha256 = ?1 "
                    "ORDER BY id DESC LIMIT ?2)",
                    {binary->sha256, arena_format(&arena, "%" PRIu64, undone_steps)}};
    vec_push(&arena, &queries, undone_steps ? forget : remember);
    vec_push(
        &arena, &queries,
        {"UPDATE binaries SET edition = hex(randomblob(8)) WHERE sha256 = ?1", {binary->sha256}});
    bool is_changed = database_transact_durably(store, queries.items, queries.count, error);
    arena_free(&arena);
    return is_changed;
}
