/* Writing an answer to stdout. */
#pragma once

#include "base/error.h"
#include "protocol/fields.h"

bool output_text(const char *text, Error *error);
bool output_json(const json_t *value, Error *error);
bool output_has_colour(void);
