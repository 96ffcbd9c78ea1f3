#include "front/call/call.h"
#include "front/page/render.h"

enum { MOST_TARGETS = 200 };

static bool run(Call *call) {
    size_t targets = field_count(call->arguments, "target");
    bool is_all = field_flag(call->arguments, "all"),
         is_compilable = field_flag(call->arguments, "compilable");
    bool wants_tokens = field_flag(call->arguments, "tokens");
    if (field_flag(call->arguments, "header")) {
        if (targets || is_all || is_compilable || wants_tokens)
            return error_usage(&call->error, "header is of the whole program; give it alone");
        return call_ask_worker(call, METHOD_DECOMPILE);
    }
    if (is_all == (targets > 0))
        return error_usage(&call->error, "give either a target, such as main, or all");
    if (targets > MOST_TARGETS)
        return error_usage(&call->error, "give at most %d targets at once, or all", MOST_TARGETS);
    if (is_compilable && targets > 1)
        return error_usage(&call->error,
                           "compilable takes one target, and adds all that it reaches");
    if (wants_tokens && (is_all || is_compilable))
        return error_usage(&call->error, "tokens cannot be combined with all or compilable");
    if (field_flag(call->arguments, "raw") && (is_all || is_compilable))
        return error_usage(&call->error, "raw cannot be combined with all or compilable");
    return call_ask_worker(call, METHOD_DECOMPILE);
}

static void render_links(Page *page, const json_t *function, const char *label, const char *key,
                         const char *count_key) {
    size_t shown = field_count(function, key);
    if (!shown) return;
    page_add(page, STYLE_FAINT, "// %s:", label);
    field_each (link, function, key) {
        page_add(page, STYLE_FAINT, "%s %s%s", link_index ? "," : "",
                 field_flag(link, "indirect") ? "&" : "", field_text(link, "name"));
    }
    uint64_t count = field_number(function, count_key);
    if (count > shown) page_add(page, STYLE_FAINT, " and %" PRIu64 " more", count - shown);
    page_end_line(page);
}

static void render_function(Page *page, const json_t *function) {
    page_line(page, STYLE_HEADING, "// %s at %s%s", field_text(function, "name"),
              field_text(function, "addr"), field_has(function, "first_line") ? ", continued" : "");
    render_links(page, function, "Called by", "callers", "caller_count");
    render_links(page, function, "Calls", "callees", "callee_count");
    /* Most strings are in the code already. */
    field_each (string, function, "strings") {
        const char *text = field_text(string, "text");
        size_t plain = strcspn(text, "\"\\\n\t\r");
        if (strstr(field_text(function, "code"),
                   arena_format(page->arena, "\"%.*s", (int)MIN(plain, 40), text)))
            continue;
        page_add(page, STYLE_FAINT, "// String at %s: ", field_text(string, "addr"));
        page_quote(page, text, 120);
        page_end_line(page);
    }
    if (field_has(function, "error"))
        page_line(page, STYLE_WARNING, "// Error: %s", field_text(function, "error"));
    if (field_has(function, "code")) page_lines(page, STYLE_PLAIN, field_text(function, "code"));
}

/* What annotate needs to name a variable. */
static void render_ids(Page *page, const json_t *function) {
    json_t *ids = json_object();
    field_each (token, function, "tokens") {
        const char *id = field_text(token, "id");
        if (!*id || field_has(ids, id)) continue;
        put_flag(ids, id, true);
        page_line(page, STYLE_FAINT, "// %s has the id %s", field_text(token, "text"), id);
    }
    json_decref(ids);
}

static void render(Page *page, const json_t *result, const json_t *arguments) {
    if (field_has(result, "types")) page_lines(page, STYLE_PLAIN, field_text(result, "types"));
    field_each (function, result, "functions") {
        if (function_index || field_has(result, "types")) page_end_line(page);
        if (field_flag(arguments, "compilable")) {
            page_lines(page, STYLE_PLAIN, field_text(function, "code"));
        } else {
            render_function(page, function);
            render_ids(page, function);
        }
    }
    if (!field_flag(arguments, "compilable"))
        render_sentences(page, "Limitations", result, "limitations");
}

const Tool decompile_tool = {
    .name = "decompile",
    .description =
        "Show functions as C or C#, each with its callers, callees and strings. Pages count "
        "lines, or functions with all.",
    .example = "/bin/ls main",
    .parameters =
        (const Parameter[]){
            {"target", TYPE_TEXT_LIST, "Names or addresses", PARAMETER_POSITIONAL},
            {"all", TYPE_FLAG, "Every function", PARAMETER_PLAIN},
            {"compilable", TYPE_FLAG,
             "One C file with all that the target reaches; with all, a .NET assembly as one C# "
             "file",
             PARAMETER_UNLISTED},
            {"raw", TYPE_FLAG, "Leave flattened flow, opaque predicates and mixed arithmetic in",
             PARAMETER_UNLISTED},
            {"header", TYPE_FLAG, "All structs as one C header, and no function",
             PARAMETER_UNLISTED},
            {"tokens", TYPE_FLAG, "Add each token's kind, address and id, and each line's address",
             PARAMETER_UNLISTED},
            {0},
        },
    .default_limit = "2000",
    .run = run,
    .render = render,
};
