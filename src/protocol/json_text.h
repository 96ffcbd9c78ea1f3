/* JSON to and from text. Jansson takes a byte at a time, which made it a sixth of decompiling a
 * whole file. These take plain strings in runs, and leave all that is unusual to Jansson, so the
 * results are its own. */
#pragma once

#include <jansson.h>

#include "base/reader.h"
#include "base/text.h"

/* `flags` are Jansson's. */
void text_add_json(Text *text, const json_t *value, size_t flags);

/* An object or an array; NULL if the text is anything else. */
json_t *json_from_text(Bytes text);
