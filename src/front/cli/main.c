/* vitrine: runs one tool and prints its answer, or serves MCP. It exits with 0 on success, 1 on a
 * failure, and 2 on wrong usage. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/escape.h"
#include "base/os_socket.h"
#include "front/cli/command_line.h"
#include "front/cli/help.h"
#include "front/mcp/stdio.h"
#include "front/tools/call.h"

enum { EXIT_USAGE = 2, METER_DELAY_MILLISECONDS = 500 };

static bool print(const char *text, Error *error) {
    return (fputs(text, stdout) != EOF && fflush(stdout) == 0) ||
           error_set(error, "cannot write the answer: %s", strerror(errno));
}

static bool print_json(const json_t *value, Arena *arena, Error *error) {
    /* In ASCII, so that JSON too brings no control or direction character to a terminal. */
    Text text = {arena};
    text_add_json(&text, value,
                  JSON_ENSURE_ASCII | (isatty(STDOUT_FILENO) ? JSON_INDENT(2) : JSON_COMPACT));
    text_add_char(&text, '\n');
    return print(text.data, error);
}

static bool wants_colour(void) {
    const char *refusal = getenv("NO_COLOR"), *terminal = getenv("TERM");
    return isatty(STDOUT_FILENO) && !(refusal && *refusal) &&
           !(terminal && text_equal(terminal, "dumb"));
}

typedef struct {
    Watch *watch;
    const char *tool;
    uint64_t first_time;
    bool is_shown;
} Meter;

static void show_progress(void *context) {
    Meter *meter = context;
    Progress progress = watch_progress(meter->watch);
    if (!progress.total || os_now() < meter->first_time) return;
    fprintf(stderr, "\r%s: %" PRIu64 " of %" PRIu64 "\033[K", meter->tool, progress.done,
            progress.total);
    meter->is_shown = true;
}

static bool run_tool(const CommandLine *line, Backend *backend, Arena *arena, Error *error) {
    Watch watch = watch_new(line->settings.timeout);
    Meter meter = {&watch, line->tool->name, os_now() + METER_DELAY_MILLISECONDS};
    if (isatty(STDERR_FILENO)) watch.on_tick = show_progress;
    watch.context = &meter;
    Caller user = {backend, .is_user = true, .watch = &watch};
    Call call;
    bool succeeded = call_run(&call, &user, line->tool, line->arguments);
    if (meter.is_shown) fputs("\r\033[K", stderr);
    if (!succeeded) {
        *error = call.error;
    } else if (line->wants_json) {
        succeeded = print_json(call.result, arena, error);
    } else {
        Page page = page_new(arena, wants_colour(), false);
        call_render(&call, &page);
        succeeded = print(page_text(&page), error);
    }
    call_free(&call);
    return succeeded;
}

static bool run(const CommandLine *line, Arena *arena, Error *error) {
    switch (line->action) {
    case ACTION_VERSION: return print("vitrine " VITRINE_VERSION "\n", error);
    case ACTION_HELP: return print(help_text(line->tool, arena), error);
    case ACTION_REFERENCE: return print(help_reference(arena), error);
    case ACTION_TOOL:
    case ACTION_MCP: break;
    }
    Backend backend;
    bool succeeded = backend_start(&backend, &line->settings, error) &&
                     (line->action == ACTION_MCP ? mcp_serve_stdio(&backend, error)
                                                 : run_tool(line, &backend, arena, error));
    backend_stop(&backend);
    return succeeded;
}

static void explain(const CommandLine *line, const Error *error, Arena *arena) {
    Text message = {arena};
    text_add_visible(&message, error->message, strlen(error->message));
    fprintf(stderr, "vitrine: %s\n", text_string(&message));
    if (error->is_usage)
        fprintf(stderr, "See: vitrine help%s%s\n", line->tool ? " " : "",
                line->tool ? line->tool->name : "");
    if (line->wants_json && line->action == ACTION_TOOL) {
        json_t *failure = json_object();
        Error ignored;
        put_text(failure, "error", error->message);
        print_json(failure, arena, &ignored);
        json_decref(failure);
    }
}

int main(int count, char **words) {
    Arena arena = {0};
    Error error;
    CommandLine line;
    int status = EXIT_SUCCESS;
    if (count < 2) {
        fputs(help_text(NULL, &arena), stderr);
        arena_free(&arena);
        return EXIT_USAGE;
    }
    if (!command_line_parse(&line, words + 1, &arena, &error) || !run(&line, &arena, &error)) {
        explain(&line, &error, &arena);
        status = error.is_usage ? EXIT_USAGE : EXIT_FAILURE;
    }
    json_decref(line.arguments);
    arena_free(&arena);
    return status;
}
