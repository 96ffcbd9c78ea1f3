/* An answer is one block of text. It has no structured twin, which would cost a model each fact
 * twice and put a sample's text outside the fence. */
#include "front/mcp/tools.h"

/* The most that an answer holds unless the caller chose its size, with room for fence and notes. */
enum { DEFAULT_BODY_SIZE = 23000 };

void mcp_list_tools(json_t *result) {
    Arena arena = {0};
    for (const Tool *const *entry = tool_table; *entry; entry++) {
        const Tool *tool = *entry;
        json_t *item = append_object(result, "tools");
        put_text(item, "name", tool->name);
        put_text(item, "description", tool->description);
        ParameterVec parameters = tool_parameters(tool, &arena);
        json_object_set_new(item, "inputSchema", parameters_schema(&parameters, &arena));
        json_t *hints = put_object(item, "annotations");
        put_flag(hints, "readOnlyHint", !tool->effects);
        if (tool->effects)
            json_object_set_new(hints, "destructiveHint",
                                json_boolean(tool->effects & EFFECT_DESTROYS));
        json_object_set_new(hints, "openWorldHint", json_false());
    }
    arena_free(&arena);
}

/* Renders the answer or the error, and gives the limit that applied. */
static bool answer(const Caller *caller, const Tool *tool, const json_t *arguments, Page *page,
                   uint64_t *limit) {
    Watch watch = watch_new(caller->backend->settings->timeout);
    Caller watched = *caller;
    watched.watch = &watch;
    Call call;
    bool succeeded = call_run(&call, &watched, tool, arguments);
    *page = page_new(page->arena, false, true);
    if (succeeded) {
        call_render(&call, page);
    } else {
        /* Inside the fence too: it may quote the sample's names, or come from its worker. */
        page_line(page, STYLE_PLAIN, "error: %s", call.error.message);
    }
    *limit = field_number(call.arguments, "limit");
    call_free(&call);
    return succeeded;
}

static bool is_given(const json_t *arguments, const char *name) {
    return json_is_number(json_object_get(arguments, name)) || *field_text(arguments, name);
}

static void cut_to_size(Page *page) {
    size_t size = page->body.length, kept = DEFAULT_BODY_SIZE;
    const char *line_end = memrchr(page->body.data, '\n', kept);
    if (line_end) kept = line_end - page->body.data;
    while ((page->body.data[kept] & 0xc0) == 0x80) kept--;
    text_truncate(&page->body, kept);
    page_end_line(page);
    page_note(page, "The answer was cut at %zu of %zu bytes. Ask for less at once.", kept, size);
}

void mcp_call_tool(const Caller *caller, const Tool *tool, const json_t *arguments,
                   json_t *result) {
    Arena arena = {0};
    Page page = {&arena};
    uint64_t limit;
    bool succeeded = answer(caller, tool, arguments, &page, &limit);
    if (!is_given(arguments, "limit") && !is_given(arguments, "count")) {
        /* A smaller page, rather than a cut one, keeps the offset of the next page true. */
        json_t *smaller = json_is_object(arguments) ? json_deep_copy(arguments) : json_object();
        json_object_del(smaller, "fresh");
        while (succeeded && page.body.length > DEFAULT_BODY_SIZE && limit > 1) {
            put_number(smaller, "limit",
                       MAX(limit * DEFAULT_BODY_SIZE / page.body.length * 9 / 10, 1));
            succeeded = answer(caller, tool, smaller, &page, &limit);
        }
        json_decref(smaller);
        if (page.body.length > DEFAULT_BODY_SIZE) cut_to_size(&page);
    }
    json_t *block = append_object(result, "content");
    put_text(block, "type", "text");
    put_format(block, "text", "%s", page_text(&page));
    put_flag(result, "isError", !succeeded);
    arena_free(&arena);
}
