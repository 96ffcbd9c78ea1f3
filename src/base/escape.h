/* Making untrusted bytes safe to carry and to show. */
#pragma once

#include <stdint.h>

#include "base/text.h"

/* The length of the well-formed UTF-8 character that `data` starts with, or 0. */
size_t utf8_decode(const void *data, size_t size, uint32_t *code_point);
/* Whether a character shows as itself: no control, direction mark or invisible character does. */
bool unicode_is_visible(uint32_t code_point);

void text_add_code_point(Text *text, uint32_t code_point);
/* UTF-16 as UTF-8. Half of a surrogate pair becomes U+FFFD. */
void text_add_utf16(Text *text, const void *data, size_t size, bool big_endian);
void text_add_hex(Text *text, const void *data, size_t size);

/* As valid UTF-8 without NUL: any other byte is spelled \xNN. */
void text_add_valid(Text *text, const void *data, size_t size);
/* The same on one line, with every character that is not visible spelled as an escape. */
void text_add_visible(Text *text, const void *data, size_t size);
/* Visible and in double quotes, for reading. After `limit` characters come the quote and "...". */
void text_add_quoted(Text *text, const char *content, size_t limit);
