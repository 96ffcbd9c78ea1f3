/* What the user knows about their files. docs/evaluation.md has the format. */
#pragma once

#include "base/map.h"
#include "front/settings.h"
#include "protocol/fields.h"

typedef struct {
    const char *file; /* A path, a name or a hash, as written. */
    bool is_harmful;
    TextVec techniques;
    uint32_t line;
} Label;

typedef struct {
    VEC(Label) all;
    TextMap by_file;
} Labels;

bool labels_read(const Settings *settings, const char *path, Arena *arena, Labels *labels,
                 Error *error);
/* The index of the label for a line of a batch, or NONE. */
uint32_t labels_find(const Labels *labels, const json_t *line, Arena *arena);
