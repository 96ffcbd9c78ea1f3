/* What a report says about a model's part in it, as sentences that are not yet escaped. */
#pragma once

#include "protocol/fields.h"

/* Whose verdict it is, and any disagreement. Empty if no model was asked. */
TextVec report_model_provenance(Arena *arena, const json_t *report);
/* The claims that did not hold, and the names that the model gave. */
TextVec report_model_leftovers(Arena *arena, const json_t *report);
/* A behaviour's techniques, and who claims it. */
const char *report_model_tags(Arena *arena, const json_t *behavior);
