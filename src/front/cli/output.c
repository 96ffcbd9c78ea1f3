#include "front/cli/output.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

bool output_text(const char *text, Error *error) {
    return (fputs(text, stdout) != EOF && fflush(stdout) == 0) ||
           error_set(error, "cannot write the answer: %s", strerror(errno));
}

bool output_json(const json_t *value, Error *error) {
    Arena arena = {0};
    Text text = {&arena};
    /* In ASCII, so that JSON too brings no control or direction character to a terminal. */
    text_add_json(&text, value,
                  JSON_ENSURE_ASCII | (isatty(STDOUT_FILENO) ? JSON_INDENT(2) : JSON_COMPACT));
    text_add_char(&text, '\n');
    bool is_written = output_text(text.data, error);
    arena_free(&arena);
    return is_written;
}

bool output_has_colour(void) {
    const char *refusal = getenv("NO_COLOR"), *terminal = getenv("TERM");
    return isatty(STDOUT_FILENO) && !(refusal && *refusal) &&
           !(terminal && text_equal(terminal, "dumb"));
}
