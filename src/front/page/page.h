/* An answer as text, for a terminal or for a model.
 *
 * Whatever is added to a page is escaped, and only page_end_line makes a new line. So no text from
 * a sample can move a cursor, reorder a line, or pass for a line of ours. */
#pragma once

#include "base/text.h"

typedef enum {
    STYLE_PLAIN,
    STYLE_HEADING,
    STYLE_FAINT,
    STYLE_ADDRESS,
    STYLE_NAME,
    STYLE_STRING,
    STYLE_GOOD,
    STYLE_WARNING,
} Style;

typedef struct {
    Arena *arena;
    bool has_colour;
    bool is_for_model;
    Text body;
    Text notes;
    size_t column, owed_spaces;
} Page;

Page page_new(Arena *arena, bool has_colour, bool is_for_model);

void page_add(Page *page, Style style, const char *format, ...) PRINTF_LIKE(3);
/* The same, padded to `width` and followed by a gap. Padding at the end of a line is dropped. */
void page_cell(Page *page, Style style, size_t width, const char *format, ...) PRINTF_LIKE(4);
/* In double quotes, and cut after `limit` characters. */
void page_quote(Page *page, const char *text, size_t limit);
void page_indent(Page *page, size_t spaces);
void page_end_line(Page *page);

/* A whole line. */
void page_line(Page *page, Style style, const char *format, ...) PRINTF_LIKE(3);
/* A blank line, unless the page is empty, and then a heading. */
void page_heading(Page *page, const char *format, ...) PRINTF_LIKE(2);
/* A label and its value on a line; nothing if the value is empty. */
void page_field(Page *page, const char *label, const char *value);
/* Text that has lines of its own, such as code. */
void page_lines(Page *page, Style style, const char *text);

/* Cuts the body, which must be longer than `size`, after a whole line if it can. Gives how many
 * bytes are kept. */
size_t page_cut(Page *page, size_t size);

/* A sentence of ours about the answer, such as what was cut. It must hold nothing from a sample. */
void page_note(Page *page, const char *format, ...) PRINTF_LIKE(2);
/* How this page's reader gives an argument: `--min-length 8` or `min_length=8`. */
const char *page_argument(const Page *page, const char *name, const char *value);

/* The body and then the notes. For a model the body is inside a fence that it cannot close. */
const char *page_text(const Page *page);
