#include "front/mcp/lines.h"

#include <errno.h>

#include "front/mcp/server.h"

enum { BUFFER_SIZE = 64 << 10 };

typedef struct {
    Outlet outlet;
    int descriptor;
    atomic_int failure;
} LineOutlet;

bool lines_write(int output, const json_t *message) {
    Arena arena = {0};
    Text line = {&arena};
    text_add_json(&line, message, JSON_COMPACT | JSON_ENSURE_ASCII);
    text_add_char(&line, '\n');
    bool is_written = os_write_all(output, line.data, line.length);
    arena_free(&arena);
    return is_written;
}

static bool send_line(Outlet *outlet, const json_t *message) {
    LineOutlet *lines = (LineOutlet *)outlet;
    if (message && !lines_write(lines->descriptor, message)) lines->failure = errno;
    return !lines->failure;
}

static void take_line(Session *session, Text *line) {
    if (line->length > MCP_LONGEST_MESSAGE || strspn(text_string(line), " \t\r") < line->length) {
        json_t *refusal, *message = mcp_parse(line->data, line->length, &refusal);
        if (message) mcp_dispatch(session, message);
        if (refusal) session_send(session, refusal);
        json_decref(message);
        json_decref(refusal);
    }
    text_truncate(line, 0);
}

bool lines_serve(Session *session, int input, int output, Error *error) {
    LineOutlet lines = {{send_line}, output};
    session_attach(session, &lines.outlet);
    Arena arena = {0};
    char *buffer = arena_new(&arena, char, BUFFER_SIZE);
    Text line = {&arena};
    for (int64_t size; !lines.failure && (size = os_read_some(input, buffer, BUFFER_SIZE)) > 0;) {
        for (const char *start = buffer, *end = buffer + size; start < end;) {
            const char *newline = memchr(start, '\n', end - start);
            /* Of a line that is too long, enough is kept to see that. */
            if (line.length <= MCP_LONGEST_MESSAGE)
                text_add_bytes(&line, start, (newline ? newline : end) - start);
            if (newline) take_line(session, &line);
            start = newline ? newline + 1 : end;
        }
    }
    take_line(session, &line);
    session_end(session);
    session_attach(session, NULL);
    arena_free(&arena);
    /* A client that has left is an ordinary end. */
    return !lines.failure || lines.failure == EPIPE ||
           error_set(error, "cannot write to the client: %s", strerror(lines.failure));
}
