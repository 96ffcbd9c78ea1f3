/* The archives that libarchive reads: zip, tar, ar, cpio, RPM, 7z, RAR, cabinets, ISO 9660 and LHA.
 * Links and folders are left out. Entries are read most quickly in their order. */
#pragma once

#include "base/error.h"
#include "engine/bundle/expand.h"

typedef struct Container Container;

typedef struct {
    const char *name; /* The archive's own bytes. It may be any path. */
    uint64_t index;
    uint64_t size;   /* 0 if it is empty, or only reading it tells. */
    uint64_t offset; /* Of its bytes, or near those of the stream that holds them. */
    bool has_size, is_encrypted;
    bool is_beyond_reach; /* Its method is one that libarchive does not decrypt. */
} ContainerEntry;

/* NULL if it is of none of those formats. With `is_zip`, other bytes may come before it. */
Container *container_open(Bytes bytes, bool is_zip, Arena *arena);
void container_close(Container *container);

/* False at the end. An entry that is damaged is passed over. */
bool container_next(Container *container, ContainerEntry *entry);
/* These three tell of the entries so far: "zip", "7z"...; why some are missing, or NULL; and
 * whether even the names are behind a password. */
const char *container_kind(const Container *container);
const char *container_damage(const Container *container);
bool container_is_locked(const Container *container);

/* Without a password, the usual ones are tried. An entry that is not compressed, and has no
 * checksum, is borrowed from the archive's bytes. The error is set for EXPANDED_TO_DAMAGE. */
Expansion container_read(Container *container, uint64_t index, const char *password, size_t limit,
                         Arena *arena, Error *error);
