/* Opens the store, brings its schema up to date, and runs statements. */
#include "front/store/database.h"

#include <errno.h>

enum { LOCK_WAIT_MILLISECONDS = 15000 };

/* The schema's version is the number of these that have run. One that has shipped never changes. */
static const char *const migrations[] = {
    "CREATE TABLE binaries ("
    "  sha256 TEXT PRIMARY KEY, name TEXT NOT NULL, size INTEGER NOT NULL, opened TEXT NOT NULL,"
    "  sha1 TEXT, md5 TEXT, description TEXT, arch TEXT, slice TEXT, profile TEXT, base TEXT);"
    "CREATE TABLE origins ("
    "  path TEXT PRIMARY KEY, name TEXT NOT NULL, stamp TEXT NOT NULL, is_settled INTEGER NOT NULL,"
    "  sha256 TEXT NOT NULL REFERENCES binaries ON DELETE CASCADE) WITHOUT ROWID;"
    "CREATE TABLE reports ("
    "  sha256 TEXT PRIMARY KEY REFERENCES binaries ON DELETE CASCADE, report TEXT NOT NULL);",
};

static bool fail(Store *store, Error *error) {
    return error_set(error, "cannot use the store in %s: %s", store->folder,
                     sqlite3_errmsg(store->database));
}

static bool execute(Store *store, const char *sql, Error *error) {
    return sqlite3_exec(store->database, sql, NULL, NULL, NULL) == SQLITE_OK || fail(store, error);
}

const char *database_text(sqlite3_stmt *row, int column) {
    const char *text = (const char *)sqlite3_column_text(row, column);
    return text ? text : "";
}

bool database_run(Store *store, Query query, Error *error) {
    sqlite3_stmt *statement = NULL;
    pthread_mutex_lock(&store->lock);
    int status = sqlite3_prepare_v2(store->database, query.sql, -1, &statement, NULL);
    for (int i = 0; status == SQLITE_OK && i < sqlite3_bind_parameter_count(statement); i++) {
        status = sqlite3_bind_text(statement, i + 1, query.parameters[i], -1, SQLITE_STATIC);
    }
    if (status == SQLITE_OK) {
        while ((status = sqlite3_step(statement)) == SQLITE_ROW) {
            if (query.visit) query.visit(query.context, statement);
        }
    }
    bool succeeded = status == SQLITE_DONE || fail(store, error);
    sqlite3_finalize(statement);
    pthread_mutex_unlock(&store->lock);
    return succeeded;
}

static bool end_transaction(Store *store, bool succeeded, Error *error) {
    if (succeeded && execute(store, "COMMIT", error)) return true;
    sqlite3_exec(store->database, "ROLLBACK", NULL, NULL, NULL);
    return false;
}

bool database_transact(Store *store, const Query queries[], size_t count, Error *error) {
    pthread_mutex_lock(&store->lock);
    bool succeeded = execute(store, "BEGIN IMMEDIATE", error);
    for (size_t i = 0; i < count && succeeded; i++) {
        succeeded = database_run(store, queries[i], error);
    }
    succeeded = end_transaction(store, succeeded, error);
    pthread_mutex_unlock(&store->lock);
    return succeeded;
}

static void take_version(void *version, sqlite3_stmt *row) {
    *(size_t *)version = (size_t)sqlite3_column_int64(row, 0);
}

static bool read_version(Store *store, size_t *version, Error *error) {
    Query query = {"PRAGMA user_version", .visit = take_version, .context = version};
    if (!database_run(store, query, error)) return false;
    return *version <= COUNT_OF(migrations) ||
           error_set(error,
                     "the store in %s is from a newer vitrine (its version is %zu, and this one "
                     "knows %zu); upgrade vitrine, or set VITRINE_HOME to another folder",
                     store->folder, *version, COUNT_OF(migrations));
}

static bool migrate(Store *store, size_t version, Error *error) {
    /* A new database holds nothing that a power cut could lose, so it need not wait for a disk. */
    if (version == 0 && !execute(store, "PRAGMA synchronous=OFF; PRAGMA journal_mode=WAL", error))
        return false;
    bool succeeded = execute(store, "BEGIN IMMEDIATE", error);
    while (succeeded && version < COUNT_OF(migrations)) {
        succeeded = execute(store, migrations[version++], error);
    }
    const char *mark = arena_format(&store->arena, "PRAGMA user_version=%zu", version);
    return end_transaction(store, succeeded && execute(store, mark, error), error);
}

static bool connect(Store *store, Error *error) {
    const char *path = arena_format(&store->arena, "%s/vitrine.db", store->folder);
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    if (sqlite3_open_v2(path, &store->database, flags, NULL) != SQLITE_OK)
        return fail(store, error);
    sqlite3_busy_timeout(store->database, LOCK_WAIT_MILLISECONDS);
    size_t version = 0;
    if (!read_version(store, &version, error)) return false;
    if (version < COUNT_OF(migrations)) {
        /* SQLite does not wait for others when it changes the journal mode, so we take turns. */
        int lock = os_lock_folder(store->folder);
        bool is_current = read_version(store, &version, error) &&
                          (version == COUNT_OF(migrations) || migrate(store, version, error));
        os_close(lock);
        if (!is_current) return false;
    }
    return execute(store, "PRAGMA synchronous=NORMAL; PRAGMA foreign_keys=ON", error);
}

Store *store_open(const char *folder, Error *error) {
    if (!folder || !*folder) {
        error_set(error, "there is no folder for the store; set VITRINE_HOME or HOME");
        return NULL;
    }
    Arena arena = {0};
    Store *store = arena_new(&arena, Store, 1);
    *store = (Store){.arena = arena, .lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP};
    store->folder = arena_format(&store->arena, "%s", folder);
    if (!os_make_folder(arena_format(&store->arena, "%s/samples", folder), NULL)) {
        error_set(error, "cannot make the store in %s: %s; set VITRINE_HOME to another folder",
                  folder, strerror(errno));
    } else if (connect(store, error)) {
        return store;
    }
    store_close(store);
    return NULL;
}

void store_close(Store *store) {
    if (!store) return;
    sqlite3_close(store->database);
    Arena arena = store->arena;
    arena_free(&arena);
}
