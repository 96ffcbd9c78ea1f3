/* The store: one private folder that many processes and threads share.
 *
 *   vitrine.db            what is known about each binary: annotations, report, jobs
 *   audit.jsonl           every attempt to change that
 *   samples/SHA256        inert, read-only copies
 *   cache/BUILD/SHA256-*  snapshots of analysis, which may be deleted at any time
 *
 * The store hashes and copies a sample, and never looks inside. */
#pragma once

#include "front/access.h"
#include "protocol/fields.h"

typedef struct Store Store;

/* How a binary is to be read. Empty text means the default. */
typedef struct {
    char arch[48], slice[32], profile[16], engine[8];
    uint64_t base;
    char debug[65]; /* The hash of its debug file, or "none" if the user wants none. */
} Reading;

typedef struct Binary {
    char sha256[65];
    char name[256];
    uint64_t size;
    Reading reading;
    char description[128]; /* What a worker took it for; empty before one has seen it. */
    char processor[8];     /* "native", "foreign" if the native engine lacks it, or "none". */
    char opened[24];       /* When it was imported, in ISO 8601. */
    char edition[17];      /* Of its annotations; empty if it never had any. */
    bool was_used_today;
    bool is_new; /* The import that gave this has added it to the store. */
} Binary;

typedef VEC(Binary) BinaryVec;

Store *store_open(const char *folder, Error *error);
void store_close(Store *store);
/* Whether it is sound and can be written; and whether no other process is keeping it locked. */
bool store_check(Store *store, Error *error);
bool store_check_lock(Store *store, Error *error);

/* Unless `roots` is empty, only a binary that came from under one of them is found or listed. */
bool store_is_within(Store *store, const TextVec *roots, const char *sha256);

/* Copies a file in, unless it is there already. One without a `real_path` gets no origin. */
bool store_import(Store *store, const InputFile *input, uint64_t max_size, Binary *binary,
                  Error *error);
/* Finds a stored binary by its name, a path that it came from, or the start of its hash. */
bool store_find(Store *store, const TextVec *roots, const char *reference, Binary *binary,
                Error *error);
/* Newest first. */
bool store_list(Store *store, const TextVec *roots, Arena *arena, BinaryVec *binaries,
                Error *error);
/* Those with `filter` in any of their names, or at the start of any of their hashes. `parent` is ""
 * for all, "none" for those that are no mere member, or the hash of the file that holds them. */
bool store_list_fitting(Store *store, const TextVec *roots, const char *filter, const char *parent,
                        Arena *arena, BinaryVec *binaries, Error *error);
bool store_list_unused(Store *store, const TextVec *roots, uint64_t days, Arena *arena,
                       BinaryVec *binaries, Error *error);
void store_note_use(Store *store, const Binary *binary);
/* Keeps a binary's `reading`, `description` and `processor`. */
bool store_remember(Store *store, const Binary *binary, Error *error);
/* The same for a binary that no worker has seen before; any other is left as it is. */
bool store_note_identity(Store *store, const Binary *binary, Error *error);
/* Whether this very file was imported from its path, and has not changed since. */
bool store_knows_file(Store *store, const InputFile *file);
/* Whether a file that it or an ancestor was imported from is still there, unchanged. */
bool store_has_original(Store *store, const Binary *binary);
bool store_delete(Store *store, const Binary *binary, Error *error);

/* A read-only descriptor of the copy, or -1. */
int store_open_sample(Store *store, const Binary *binary, Error *error);
/* The same of its debug file; -1 if it has none, or if that has been deleted. */
int store_open_debug_file(Store *store, const Binary *binary);
/* Puts "sha256", "sha1" and "md5" into an object. */
bool store_put_hashes(Store *store, const Binary *binary, json_t *object, Error *error);

/* A binary has one report for each reading, whatever the engine. One that is `incomplete` replaces
 * no finished one, and one whose model has failed or `awaits_model` replaces none that a model has
 * finished; `*is_saved` tells. */
bool store_save_report(Store *store, const Binary *binary, const json_t *report, bool awaits_model,
                       bool *is_saved, Error *error);
/* `*report` is the latest, which the caller owns, or NULL if there is none, or if
 * annotations have changed since and no model made it. */
bool store_load_report(Store *store, const Binary *binary, json_t **report, Error *error);
/* Puts the "verdict" of its latest report into an object; or else that which it got as a member. */
void store_put_verdict(Store *store, const Binary *binary, json_t *object);

/* It differs with the build, the hash, the reading, and a hash of what else adds functions. A
 * build's first call removes the snapshots of the others. */
const char *store_snapshot_path(Store *store, const char *build, const Binary *binary,
                                uint64_t additions, Arena *arena);
void store_drop_snapshots(Store *store, const Binary *binary);
