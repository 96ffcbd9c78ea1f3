/* The strings of a file that is all text, such as a script out of a bundle: each line, and each
 * part of a line in quotes. Otherwise the whole file would be one string, with one class. */
#include "engine/runtime/metadata.h"

enum { LONGEST_LINE = 4096, SHORTEST = 4, MOST_LITERALS = 1 << 22 };

static bool is_among(const char *letters, uint8_t letter) {
    return letter && strchr(letters, letter);
}

static void add_literal(Metadata *metadata, size_t start, size_t end) {
    Bytes text = bytes_slice(metadata->image->file, start, end - start);
    if (text.size >= SHORTEST && text.size <= LONGEST_LINE &&
        metadata->literals.count < MOST_LITERALS && runtime_text_length(text) == text.size)
        vec_push(&metadata->scratch, &metadata->literals, {start, (uint32_t)text.size});
}

/* Each pair of quotes is judged by its neighbours alone. Keeping track of which are open would
 * need the grammar, and one apostrophe in a regular expression would spoil a minified file. */
static bool is_quotation(Bytes file, size_t opening, size_t closing) {
    return file.data[opening] == file.data[closing] &&
           (!opening || is_among("(=,[{:+?!&|> \t\n", file.data[opening - 1])) &&
           (closing + 1 == file.size || is_among("),;]}:+.?&|=! \t\r\n", file.data[closing + 1]));
}

void script_read(Metadata *metadata) {
    const Image *image = metadata->image;
    if (!text_equal(image->description, "text") && !text_ends_with(image->description, "script"))
        return;
    Bytes file = image->file;
    size_t line = 0, quote = SIZE_MAX;
    for (size_t at = 0; at <= file.size; at++) {
        uint8_t letter = at < file.size ? file.data[at] : '\n';
        if (letter == '\n' || letter == '\r') {
            add_literal(metadata, line, at);
            line = at + 1;
            quote = SIZE_MAX;
        } else if (letter == '"' || letter == '\'' || letter == '`') {
            if (quote != SIZE_MAX && is_quotation(file, quote, at))
                add_literal(metadata, quote + 1, at);
            quote = at;
        } else if (at - line > LONGEST_LINE / 2 && is_among(";{}", letter)) {
            add_literal(metadata, line, at + 1);
            line = at + 1;
        }
    }
}
