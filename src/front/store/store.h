/* The store: one private folder that many processes and threads share.
 *
 *   vitrine.db            what is known about each binary, and its report
 *   samples/SHA256        inert, read-only copies
 *   cache/BUILD/SHA256-*  snapshots of analysis, which may be deleted at any time
 *
 * The store hashes and copies a sample, and never looks inside. */
#pragma once

#include "base/os_file.h"
#include "protocol/fields.h"

typedef struct Store Store;

/* How a binary is to be read. Empty text means the default. */
typedef struct {
    char arch[32], slice[32], profile[16];
    uint64_t base;
} Reading;

typedef struct {
    char sha256[65];
    char name[256];
    uint64_t size;
    Reading reading;
    char description[128]; /* What a worker took it for; empty before one has seen it. */
    char opened[24];       /* When it was imported, in ISO 8601. */
} Binary;

typedef VEC(Binary) BinaryVec;

Store *store_open(const char *folder, Error *error);
void store_close(Store *store);

/* Copies a file in, unless it is there already. */
bool store_import(Store *store, const char *path, uint64_t max_size, Binary *binary, Error *error);
/* Finds a stored binary by its name, a path that it came from, or the start of its hash. */
bool store_find(Store *store, const char *reference, Binary *binary, Error *error);
/* Newest first. */
bool store_list(Store *store, Arena *arena, BinaryVec *binaries, Error *error);
/* Keeps a binary's `reading` and `description`. */
bool store_remember(Store *store, const Binary *binary, Error *error);
/* Whether a file that it was imported from is still there, unchanged. */
bool store_has_original(Store *store, const Binary *binary);
bool store_delete(Store *store, const Binary *binary, Error *error);

/* A read-only descriptor of the copy, or -1. */
int store_open_sample(Store *store, const Binary *binary, Error *error);
/* Puts "sha256", "sha1" and "md5" into an object. */
bool store_put_hashes(Store *store, const Binary *binary, json_t *object, Error *error);

bool store_save_report(Store *store, const Binary *binary, const json_t *report, Error *error);
/* `*report` is the latest, which the caller owns, or NULL if there is none. */
bool store_load_report(Store *store, const Binary *binary, json_t **report, Error *error);

/* The folder for the snapshots of one build. Making it removes those of other builds. */
const char *store_snapshot_folder(Store *store, const char *build, Arena *arena);
/* A file name that differs with the hash and with the reading. */
const char *store_snapshot_name(const Binary *binary, Arena *arena);
void store_drop_snapshots(Store *store, const Binary *binary);
