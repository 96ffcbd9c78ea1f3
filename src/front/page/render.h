/* Parts of answers that several tools show alike. */
#pragma once

#include <inttypes.h>

#include "front/tools/tool.h"

/* Where an item is: its `addr`, or "file:" and its `file_offset` if it is not mapped. With a
 * `child`, it is that one's place and hash. */
const char *render_place(Arena *arena, const json_t *item);
/* A list of text as "a, b, c". */
const char *render_joined(Arena *arena, const json_t *object, const char *key);
/* Those of the fields "a|b|c" that are true, as "a, c". */
const char *render_flags(Arena *arena, const json_t *item, const char *names);
/* The width of a column that shows one text field of a list's items, at most `limit`. */
size_t render_width(const json_t *result, const char *list, const char *key, size_t limit);

/* A heading and the sentences of a list, unless it is empty. */
void render_sentences(Page *page, const char *heading, const json_t *object, const char *key);
/* One line for each string that a result lists under "strings". */
void render_strings(Page *page, const json_t *result);
/* The end of such a line: the functions under `used_by`. */
void render_users(Page *page, const json_t *item);
