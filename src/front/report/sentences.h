/* Parts of a report as sentences, which each format escapes in its own way. */
#pragma once

#include "protocol/fields.h"

/* Whose verdict it is, and any disagreement. Empty if no model was asked. */
TextVec sentences_provenance(Arena *arena, const json_t *report);
/* The claims that did not hold, and the names that the model gave. */
TextVec sentences_leftovers(Arena *arena, const json_t *report);
/* A behaviour's techniques, and who claims it. */
const char *sentences_tags(Arena *arena, const json_t *behavior);
/* What the file came out of, what it was made with, and each child with its verdict. */
TextVec sentences_contents(Arena *arena, const json_t *report);
/* One line. */
const char *sentences_finding(const json_t *finding, Arena *arena);
