/* The work that is kept for later workers on the same sample, as a file that only grows.
 *
 * Each piece of work is a record, added by one write, so workers may share the file. A record that
 * is torn or damaged is passed over, and the work is done again. It is a cache for this build
 * alone. */
#pragma once

#include "base/pack.h"

typedef enum {
    KEPT_PROGRAM,
    KEPT_SLICES,
    KEPT_STRINGS,
    KEPT_HIDDEN,
    KEPT_LIBRARY,
    KEPT_MATCHES,
    KEPT_TYPES,
    KEPT_FINGERPRINTS,
    KEPT_CODE,
} KeptKind;

enum { SNAPSHOT_MOST_PARTS = 8 };

typedef struct {
    Bytes file;    /* As it was when the worker started. */
    int additions; /* A descriptor that appends to it, or -1. */
} Snapshot;

typedef struct {
    KeptKind kind;
    uint64_t key;                     /* A hash of what else the work depends on. */
    Bytes parts[SNAPSHOT_MOST_PARTS]; /* Those that are found are aligned to 8 bytes. */
} Kept;

/* Sets the parts to those of the next sound record of that kind and key. `*position` starts at 0.
 */
bool snapshot_next(const Snapshot *snapshot, size_t *position, Kept *kept);
void snapshot_add(const Snapshot *snapshot, const Kept *kept);

/* For work that one function packs. Loading gives the first record that it accepts, and before each
 * try it clears the `size` bytes at `work`. */
typedef struct {
    KeptKind kind;
    uint64_t key;
    void (*pack)(Packer *packer, void *work, const void *context);
    void *work;
    size_t size;
    const void *context;
} Keepsake;

bool snapshot_load(const Snapshot *snapshot, const Keepsake *keepsake, Arena *arena);
void snapshot_save(const Snapshot *snapshot, const Keepsake *keepsake);
