/* The catalogue: which binaries are stored, under which names, and how each is read. */
#include "front/store/binaries.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/words.h"

enum { SHORTEST_HASH_PREFIX = 4, CANDIDATES_SHOWN = 5 };

/* The path and stamp of each file that ?1 came from, by way of any number of extractions. */
#define SELECT_ORIGINS                                                                             \
    "WITH RECURSIVE line (sha256) AS (SELECT ?1 UNION SELECT parent FROM children JOIN line "      \
    "USING (sha256)) SELECT path, stamp FROM origins WHERE sha256 IN line"

#define COPY_COLUMN(field, row, column)                                                            \
    snprintf(field, sizeof(field), "%s", database_text(row, column))

typedef struct {
    Arena *arena;
    BinaryVec *binaries;
} Listing;

static void take_binary(void *context, sqlite3_stmt *row) {
    Listing *listing = context;
    Binary binary = {.size = (uint64_t)sqlite3_column_int64(row, 2)};
    COPY_COLUMN(binary.sha256, row, 0);
    COPY_COLUMN(binary.name, row, 1);
    COPY_COLUMN(binary.opened, row, 3);
    COPY_COLUMN(binary.description, row, 4);
    COPY_COLUMN(binary.reading.arch, row, 5);
    COPY_COLUMN(binary.reading.slice, row, 6);
    COPY_COLUMN(binary.reading.profile, row, 7);
    words_parse_address(database_text(row, 8), &binary.reading.base);
    COPY_COLUMN(binary.edition, row, 9);
    binary.was_used_today = sqlite3_column_int(row, 10);
    COPY_COLUMN(binary.reading.debug, row, 11);
    COPY_COLUMN(binary.reading.engine, row, 12);
    COPY_COLUMN(binary.processor, row, 13);
    vec_push(listing->arena, listing->binaries, binary);
}

bool binaries_select(Store *store, Query condition, Arena *arena, BinaryVec *found, Error *error) {
    *found = (BinaryVec){0};
    Listing listing = {arena, found};
    condition.sql = arena_format(
        arena,
        "SELECT sha256, name, size, opened, description, arch, slice, "
        "profile, base, edition, used = date(), debug, engine, processor FROM binaries "
        "WHERE %s ORDER BY rowid DESC",
        condition.sql);
    condition.visit = take_binary;
    condition.context = &listing;
    return database_run(store, condition, error);
}

typedef struct {
    const TextVec *roots;
    bool is_within;
} Provenance;

static void check_root(void *context, sqlite3_stmt *row) {
    Provenance *provenance = context;
    provenance->is_within |= access_is_within(provenance->roots, database_text(row, 0));
}

bool store_is_within(Store *store, const TextVec *roots, const char *sha256) {
    Provenance provenance = {roots};
    Query origins = {SELECT_ORIGINS, {sha256}, check_root, &provenance};
    Error ignored;
    return !roots->count || (database_run(store, origins, &ignored) && provenance.is_within);
}

static bool select_within(Store *store, const TextVec *roots, Query condition, Arena *arena,
                          BinaryVec *found, Error *error) {
    bool is_read = binaries_select(store, condition, arena, found, error);
    uint32_t kept = 0;
    vec_each (binary, found) {
        if (store_is_within(store, roots, binary->sha256)) found->items[kept++] = *binary;
    }
    found->count = kept;
    return is_read;
}

bool store_list(Store *store, const TextVec *roots, Arena *arena, BinaryVec *binaries,
                Error *error) {
    return select_within(store, roots, (Query){"1"}, arena, binaries, error);
}

bool store_list_fitting(Store *store, const TextVec *roots, const char *filter, const char *parent,
                        Arena *arena, BinaryVec *binaries, Error *error) {
    enum { MD5_DIGITS = 32, SHA1_DIGITS = 40 };
    size_t digits = strspn(filter, "0123456789abcdefABCDEF");
    /* These two hashes are only worked out when something first needs them. */
    if (!filter[digits] && (digits == MD5_DIGITS || digits == SHA1_DIGITS) &&
        select_within(store, roots, (Query){"md5 IS NULL"}, arena, binaries, error)) {
        vec_each (binary, binaries) {
            json_t *hashes = json_object();
            store_put_hashes(store, binary, hashes, error);
            json_decref(hashes);
        }
    }
    Query fitting = {
        "(instr(lower(name), lower(?1)) OR 1 IN (instr(sha256, lower(?1)), instr(sha1, lower(?1)), "
        "instr(md5, lower(?1))) OR sha256 IN (SELECT sha256 FROM origins WHERE instr(lower(name), "
        "lower(?1)))) AND (?2 = '' OR sha256 IN (SELECT sha256 FROM children WHERE parent = ?2) OR "
        "(?2 = 'none' AND sha256 NOT IN (SELECT sha256 FROM children EXCEPT SELECT sha256 FROM "
        "origins)))",
        {filter, parent}};
    return select_within(store, roots, fitting, arena, binaries, error);
}

bool store_list_unused(Store *store, const TextVec *roots, uint64_t days, Arena *arena,
                       BinaryVec *binaries, Error *error) {
    Query unused = {"coalesce(used, date(opened)) < date('now', ?1)",
                    {arena_format(arena, "-%" PRIu64 " days", days)}};
    return select_within(store, roots, unused, arena, binaries, error);
}

void store_note_use(Store *store, const Binary *binary) {
    Query note = {"UPDATE binaries SET used = date() WHERE sha256 IN (?1, ?2)",
                  {binary->sha256, binary->reading.debug}};
    Error ignored;
    if (!binary->was_used_today) database_run(store, note, &ignored);
}

static bool explain_miss(Store *store, const TextVec *roots, const char *reference, Arena *arena,
                         Error *error) {
    BinaryVec all;
    if (!store_list(store, roots, arena, &all, error)) return false;
    vec_each (binary, &all) {
        if (words_distance(reference, binary->name) == NONE) continue;
        return error_set(error, "no file or stored binary \"%s\"; did you mean \"%s\"?", reference,
                         binary->name);
    }
    return error_set(error,
                     "no file or stored binary \"%s\"; give a path, or a name or hash that "
                     "`binaries` lists",
                     reference);
}

static bool find(Store *store, const TextVec *roots, const char *reference, Arena *arena,
                 Binary *binary, Error *error) {
    const char *path = os_real_path(arena, reference);
    Query by_name = {"name = ?1 OR sha256 IN (SELECT sha256 FROM origins WHERE ?2 = path OR "
                     "?1 IN (name, path))",
                     {reference, path}};
    Query by_hash = {"sha256 >= lower(?1) AND sha256 < lower(?1) || 'g'", {reference}};
    size_t digits = strspn(reference, "0123456789abcdefABCDEF");
    bool may_be_hash = digits >= SHORTEST_HASH_PREFIX && !reference[digits];
    BinaryVec found = {0};
    /* A whole hash means that binary, whatever another may be called. */
    if (!(may_be_hash && digits == 64) &&
        !select_within(store, roots, by_name, arena, &found, error))
        return false;
    if (!found.count && may_be_hash && !select_within(store, roots, by_hash, arena, &found, error))
        return false;
    if (!found.count) return explain_miss(store, roots, reference, arena, error);
    *binary = found.items[0];
    if (found.count == 1) return true;
    Text candidates = {arena};
    for (uint32_t i = 0; i < MIN(found.count, CANDIDATES_SHOWN); i++) {
        text_format(&candidates, "%s%.12s (%.60s, %s)", i ? ", " : "", found.items[i].sha256,
                    found.items[i].name, found.items[i].opened);
    }
    return error_set(error, "\"%s\" fits %u stored binaries; choose one by its hash: %s", reference,
                     found.count, text_string(&candidates));
}

bool store_find(Store *store, const TextVec *roots, const char *reference, Binary *binary,
                Error *error) {
    Arena arena = {0};
    bool is_found = find(store, roots, reference, &arena, binary, error);
    arena_free(&arena);
    return is_found;
}

static bool put_reading(Store *store, const Binary *binary, bool overwrites, Error *error) {
    const Reading *reading = &binary->reading;
    char base[24];
    snprintf(base, sizeof base, "0x%" PRIx64, reading->base);
    Query update = {
        "UPDATE binaries SET description = ?2, arch = ?3, slice = ?4, profile = ?5, base = ?6, "
        "debug = ?7, engine = ?8, processor = ?9 WHERE sha256 = ?1 AND "
        "(?10 OR coalesce(processor, '') = '')",
        {binary->sha256, binary->description, reading->arch, reading->slice, reading->profile, base,
         reading->debug, reading->engine, binary->processor, overwrites ? "1" : "0"}};
    return database_run(store, update, error);
}

bool store_remember(Store *store, const Binary *binary, Error *error) {
    return put_reading(store, binary, true, error);
}

bool store_note_identity(Store *store, const Binary *binary, Error *error) {
    return put_reading(store, binary, false, error);
}

bool store_knows_file(Store *store, const InputFile *file) {
    uint64_t count = 0;
    Query origins = {"SELECT count(*) FROM origins WHERE path = ?1 AND stamp = ?2",
                     {file->real_path, file->state.stamp},
                     database_take_number,
                     &count};
    Error ignored;
    return database_run(store, origins, &ignored) && count;
}

static void check_origin(void *is_intact, sqlite3_stmt *row) {
    FileState state;
    if (os_path_state(database_text(row, 0), &state) &&
        text_equal(state.stamp, database_text(row, 1)))
        *(bool *)is_intact = true;
}

bool store_has_original(Store *store, const Binary *binary) {
    bool is_intact = false;
    Error ignored;
    Query origins = {SELECT_ORIGINS, {binary->sha256}, check_origin, &is_intact};
    return database_run(store, origins, &ignored) && is_intact;
}
