/* What compressed bytes turn out to hold. One budget of expanded bytes serves a whole sample. */
#pragma once

#include "engine/analysis/strings_class.h"
#include "engine/bundle/recognise.h"

typedef enum {
    CONTENTS_DATA,   /* Text, tables, pictures and the like, all of it read. */
    CONTENTS_OPAQUE, /* Dense even so, or damaged, or beyond the budget. */
    CONTENTS_CODE,   /* A program, a script, an archive or alarming text is in it. */
} Contents;

typedef struct {
    const Recogniser *recogniser;
    const Classifier *classifier;
    uint64_t budget;
    uint64_t allowance; /* See recognise_next. */
} Inspector;

typedef struct {
    Contents contents;
    uint64_t packed_size, size;
    bool is_whole;
} Inspection;

Inspector contents_inspector(Arena *arena);
Inspection contents_inspect(Inspector *inspector, Codec codec, Bytes packed);
/* The same, of what has been expanded already. */
Inspection contents_judge(Inspector *inspector, const Expansion *expansion);
