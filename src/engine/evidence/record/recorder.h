/* A record in the making, for the files of this folder. Every sighting is kept until the end, so
 * that what a cap then drops is the least telling. */
#pragma once

#include "engine/evidence/record/record.h"
#include "engine/library/library.h"

typedef struct {
    uint64_t address; /* Or a file offset. */
    bool is_file_offset;
    uint64_t use; /* An instruction that uses it, if it is data; else 0. */
    const char *text;
    uint32_t merit; /* Among the sightings of one behaviour, or among indicators. */
} Sighting;

typedef struct {
    Behavior behavior;
    VEC(Sighting) sightings;
} Entry;

typedef struct {
    Indicator indicator;
    Sighting sighting;
} Lead;

typedef struct {
    RecordInput input;
    const Image *image;
    Arena *arena;
    VEC(Entry) entries;
    TextMap by_description;
    VEC(Lead) leads;
    TextMap by_value;
    Map namespaces; /* How many dotted names start with a word, less 1, by its hash. */
    Evidence evidence;
} Recorder;

/* The entry with this description, which is added if it is new. It lasts until the next call. */
Entry *recorder_entry(Recorder *recorder, Source source, const char *description,
                      const char *attack, Weight weight);
void recorder_sight(Recorder *recorder, Entry *entry, Sighting sighting);
/* At the address that a file offset is mapped at, if there is one. */
Sighting recorder_at_offset(const Recorder *recorder, uint64_t offset);
bool recorder_is_library(const Recorder *recorder, uint64_t address);

/* A plain or a hidden string. */
typedef struct {
    Bytes text;
    const FoundString *place;
    const HiddenString *hidden; /* Or NULL. */
    const char *how;            /* If it was concealed. */
} Saying;

/* `use` is as recorder_find_use gives it. */
bool recorder_is_library_text(const Recorder *recorder, const Saying *saying, uint64_t use);

/* The first instruction outside the runtime that uses a part of a string; else one inside; else 0.
 */
uint64_t recorder_find_use(const Recorder *recorder, const Saying *saying, Bytes part);
Sighting recorder_sight_of(const Recorder *recorder, const Saying *saying, Bytes part);

typedef void Gatherer(Recorder *recorder);
Gatherer gather_layout, gather_hidden, gather_strings, gather_rules, gather_imports;

/* Takes the hints and the indicators of a string. True if it has either, and that is no note. */
bool gather_saying(Recorder *recorder, const Saying *saying);
/* Of indicators.c: adds the whole value that a part of a string is, if it is one. */
bool indicators_offer(Recorder *recorder, const Saying *saying, Classification part, bool has_hint);

/* For each plain string that has no class, before any is offered. */
void indicators_learn_name(Recorder *recorder, Bytes text);

/* A stretch of addresses. */
typedef struct {
    uint64_t start, end;
} Neighbourhood;

/* Where the most and the weightiest signs meet; all addresses, in a small program. */
Neighbourhood neighbourhood_find(const Recorder *recorder);
bool neighbourhood_holds(Neighbourhood neighbourhood, const Sighting *sighting);
