/* What a report says about wrapping and about other files, as sentences that are not yet escaped.
 */
#pragma once

#include "protocol/fields.h"

/* What the file came out of, what it was made with, and each child with its verdict. */
TextVec report_children_sentences(Arena *arena, const json_t *report);
