#include "front/store/children.h"

#include <inttypes.h>
#include <stdio.h>

#include "front/store/binaries.h"

enum { MOST_PARENTS = 8 };

uint64_t children_depth(Store *store, const Binary *binary) {
    uint64_t depth = 0;
    Query least = {"SELECT coalesce(min(depth), 0) FROM children WHERE sha256 = ?1 AND "
                   "NOT EXISTS (SELECT 1 FROM origins WHERE sha256 = ?1)",
                   {binary->sha256},
                   database_take_number,
                   &depth};
    Error ignored;
    database_run(store, least, &ignored);
    return depth;
}

bool children_link(Store *store, const Binary *parent, const Binary *child, const json_t *member,
                   Error *error) {
    char depth[24];
    snprintf(depth, sizeof depth, "%" PRIu64, children_depth(store, parent) + 1);
    Query link = {"INSERT OR IGNORE INTO children VALUES (?1, ?2, ?3, ?4, ?5, ?6)",
                  {child->sha256, parent->sha256, field_text(member, "name"),
                   field_text(member, "kind"), field_text(member, "file_offset"), depth}};
    return text_equal(parent->sha256, child->sha256) || database_run(store, link, error);
}

typedef struct {
    Store *store;
    const TextVec *roots;
    json_t *object;
} Family;

static void take_parent(void *context, sqlite3_stmt *row) {
    static const char *const columns[] = {"sha256", "name", "member", "kind", "file_offset"};
    Family *family = context;
    if (field_count(family->object, "parents") == MOST_PARENTS ||
        !store_is_within(family->store, family->roots, database_text(row, 0)))
        return;
    json_t *parent = append_object(family->object, "parents");
    for (int i = 0; i < (int)COUNT_OF(columns); i++)
        put_text(parent, columns[i], database_text(row, i));
}

void children_put_parents(Store *store, const TextVec *roots, const Binary *binary,
                          json_t *object) {
    Family family = {store, roots, object};
    Query parents = {
        "SELECT parent, name, member, kind, file_offset FROM children JOIN binaries "
        "ON binaries.sha256 = parent WHERE children.sha256 = ?1 ORDER BY children.rowid",
        {binary->sha256},
        take_parent,
        &family};
    Error ignored;
    database_run(store, parents, &ignored);
}

bool children_list_dependent(Store *store, const Binary *parent, Arena *arena, BinaryVec *children,
                             Error *error) {
    Query dependent = {"sha256 IN (SELECT sha256 FROM children WHERE parent = ?1 "
                       "EXCEPT SELECT sha256 FROM children WHERE parent != ?1 "
                       "EXCEPT SELECT sha256 FROM origins EXCEPT SELECT sha256 FROM annotations "
                       "EXCEPT SELECT sha256 FROM findings)",
                       {parent->sha256}};
    return binaries_select(store, dependent, arena, children, error);
}

static void take_place(void *object, sqlite3_stmt *row) {
    put_count(object, "members", (uint64_t)sqlite3_column_int64(row, 0));
    put_text(object, "member", database_text(row, 1));
}

void children_put_place(Store *store, const char *parent, const Binary *binary, json_t *object) {
    Query place = {"SELECT (SELECT count(DISTINCT sha256) FROM children WHERE parent = ?1), "
                   "(SELECT member FROM children WHERE sha256 = ?1 AND parent = ?2)",
                   {binary->sha256, parent},
                   take_place,
                   object};
    Error ignored;
    database_run(store, place, &ignored);
}
