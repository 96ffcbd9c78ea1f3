#include "front/mcp/stdio.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "front/mcp/server.h"

enum { LONGEST_MESSAGE = 4 << 20 };

/* Keeps one byte more than a message may have, and drops the rest. False at the end of input. */
static bool read_line(Text *line) {
    int byte;
    while ((byte = getc_unlocked(stdin)) != EOF && byte != '\n') {
        if (line->length <= LONGEST_MESSAGE) text_add_char(line, (char)byte);
    }
    return byte != EOF || line->length;
}

static json_t *answer_line(const Caller *caller, const Text *line) {
    if (line->length > LONGEST_MESSAGE) return mcp_refusal("a message may have at most 4 MiB");
    if (strspn(text_string(line), " \t\r") == line->length) return NULL;
    return mcp_answer(caller, line->data, line->length);
}

bool mcp_serve_stdio(Backend *backend, Error *error) {
    signal(SIGPIPE, SIG_IGN);
    if (isatty(STDIN_FILENO)) fputs("vitrine: serving MCP on stdin and stdout\n", stderr);
    Caller model = {backend};
    Arena arena = {0};
    Text line = {&arena}, reply = {&arena};
    int failure = 0;
    while (!failure && read_line(&line)) {
        json_t *response = answer_line(&model, &line);
        if (response) {
            text_add_json(&reply, response, JSON_COMPACT | JSON_ENSURE_ASCII);
            text_add_char(&reply, '\n');
            if (!os_write_all(STDOUT_FILENO, reply.data, reply.length)) failure = errno;
        }
        json_decref(response);
        text_truncate(&line, 0);
        text_truncate(&reply, 0);
    }
    arena_free(&arena);
    /* A client that has left is an ordinary end. */
    return !failure || failure == EPIPE ||
           error_set(error, "cannot write to the client: %s", strerror(failure));
}
