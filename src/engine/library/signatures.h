/* The file format of signatures. A set is any number of builds, one after another, and a build is
 * what one archive, object or program was found to hold. docs/library.md has the layout. */
#pragma once

#include "engine/library/imprint.h"

/* Its head, and the two columns that tell whether the rest is worth reading. */
typedef struct {
    const char *library, *release, *package, *licence, *platform;
    Bytes exacts; /* 4 bytes for each function. */
    Bytes uses;   /* 4 bytes each, sorted; also the strings that only tables lead to. */
    Bytes packed;
} Build;

typedef VEC(Build) BuildVec;

typedef struct {
    const char *name;
    Imprint imprint;    /* Its uses are indices into the build's. */
    bool starts_object; /* The linker may put anything before it. */
} Known;

typedef struct {
    VEC(Known) functions; /* In the order of the library's own files. */
    TextVec needed;       /* The callees that it lacks, numbered after its functions. */
} Roster;

/* The processor, byte order and system: "x86_64 elf". */
const char *signatures_platform(const Image *image, Arena *arena);

/* Adds the builds, which borrow the bytes. False if those are not a whole set. */
bool signatures_list(Bytes set, Arena *arena, BuildVec *builds);
/* False if it is damaged. */
bool signatures_open(const Build *build, Arena *arena, Roster *contents);
/* `head` has the texts. The imprints' uses are hashes, and `uses` has all of those, settled. */
Bytes signatures_write(Build head, Roster *contents, const IndexVec *uses, Arena *arena);

static inline uint32_t column_count(Bytes column) {
    return (uint32_t)(column.size / 4);
}

static inline uint32_t column_at(Bytes column, uint32_t index) {
    uint32_t value;
    memcpy(&value, column.data + 4 * (size_t)index, sizeof value);
    return value;
}

/* In a sorted one; NONE if it is not there. */
uint32_t column_find(Bytes column, uint32_t value);
