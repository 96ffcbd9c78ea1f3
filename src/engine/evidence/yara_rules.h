/* libyara, behind bytes: compiled rules are passed around as its saved form. */
#pragma once

#include "base/error.h"
#include "base/reader.h"
#include "base/vec.h"

typedef struct {
    const char *path, *text;
} YaraSource;

typedef struct {
    const char *path; /* It may be that of an included file. */
    unsigned line;
    const char *message;
} YaraMistake;

/* Compiles one source alone. It may include any of the others. */
bool yara_compile(const YaraSource *sources, size_t count, size_t chosen, Arena *arena,
                  Bytes *compiled, YaraMistake *mistake);

typedef struct {
    const char *identifier;
    uint64_t offset, count; /* Of its first occurrence, and of all. */
    Bytes data;
} YaraString;

typedef struct {
    const char *rule;
    TextVec tags, meta; /* The meta are keys and values in turn. */
    VEC(YaraString) strings;
} YaraMatch;

typedef VEC(YaraMatch) YaraMatchVec;

bool yara_scan(Bytes compiled, Bytes file, Arena *arena, YaraMatchVec *matches, Error *error);
