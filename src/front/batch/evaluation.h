/* Counts what a batch finds, and holds it against the user's labels. */
#pragma once

#include "front/batch/labels.h"
#include "front/page/page.h"

typedef struct {
    Arena *arena;
    const Labels *labels; /* May be NULL. */
    json_t *counts;
    bool *is_used;           /* For each label. */
    AddressVec milliseconds; /* For each file. */
} Evaluation;

Evaluation evaluation_new(Arena *arena, const Labels *labels, json_t *counts);
void evaluation_add(Evaluation *evaluation, const json_t *line);
/* Adds the rates and times to the counts. A rate with nothing to divide by is left out. */
void evaluation_finish(Evaluation *evaluation);
void evaluation_render(Page *page, const json_t *counts);
