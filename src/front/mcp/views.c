#include "front/mcp/views.h"

#include "base/words.h"
#include "front/call/clicks.h"
#include "front/mcp/answer.h"

#define VIEW_TYPE "text/html;profile=mcp-app"
#define READ_TOOL "view_read"
#define EDIT_TOOL "view_annotate"

enum { RESOURCE_NOT_FOUND = -32002 };

/* All of a view but its first tag. The views share it, since each leads to the others. */
extern const char view_page[];

typedef struct {
    const char *tool, *name, *title, *uri;
} View;

static const View views[] = {
    {"decompile", "decompiler", "Decompiler", "ui://vitrine/decompiler.html"},
    {"functions", "functions", "Function browser", "ui://vitrine/functions.html"},
    {"call_graph", "call-graph", "Call graph", "ui://vitrine/call-graph.html"},
};

bool views_are_accepted(const Exchange *exchange) {
    const json_t *extensions = json_object_get(exchange->capabilities, "extensions");
    return field_lists(json_object_get(extensions, VIEWS_EXTENSION), "mimeTypes", VIEW_TYPE);
}

void views_put_capabilities(const Exchange *exchange, json_t *capabilities) {
    if (!views_are_accepted(exchange)) return;
    put_object(capabilities, "resources");
    put_object(put_object(capabilities, "extensions"), VIEWS_EXTENSION);
}

static json_t *add_resource(Exchange *exchange, const char *list, const View *view) {
    json_t *item = append_object(exchange_result(exchange), list);
    put_text(item, "uri", view->uri);
    put_text(item, "mimeType", VIEW_TYPE);
    put_flag(put_object(put_object(item, "_meta"), "ui"), "prefersBorder", true);
    return item;
}

void views_list(Exchange *exchange) {
    for (const View *view = views; view < views + COUNT_OF(views); view++) {
        json_t *item = add_resource(exchange, "resources", view);
        put_text(item, "name", view->name);
        put_text(item, "title", view->title);
    }
}

void views_list_templates(Exchange *exchange) {
    put_list(exchange_result(exchange), "resourceTemplates");
}

void views_read(Exchange *exchange) {
    for (const View *view = views; view < views + COUNT_OF(views); view++) {
        if (!field_is(exchange->params, "uri", view->uri)) continue;
        put_format(add_resource(exchange, "contents", view), "text",
                   "<!doctype html><html lang=\"en\" data-view=\"%s\">%s", view->name, view_page);
        return;
    }
    json_t *failure =
        exchange_fail(exchange, exchange->is_stateless ? MCP_INVALID_PARAMS : RESOURCE_NOT_FOUND,
                      "no such resource; resources/list names them");
    put_copy(put_object(failure, "data"), "uri", exchange->params);
}

static const View *view_of(const Exchange *exchange, const Tool *tool) {
    for (const View *view = views; view < views + COUNT_OF(views); view++) {
        if (text_equal(view->tool, tool->name) && views_are_accepted(exchange)) return view;
    }
    return NULL;
}

void views_describe_tool(const Exchange *exchange, const Tool *tool, json_t *item) {
    const View *view = view_of(exchange, tool);
    if (view) put_text(put_object(put_object(item, "_meta"), "ui"), "resourceUri", view->uri);
}

static void add_own_tool(Exchange *exchange, const char *name, const char *description,
                         json_t *schema) {
    json_t *item = append_object(exchange_result(exchange), "tools");
    put_text(item, "name", name);
    put_text(item, "description", description);
    json_object_set_new(item, "inputSchema", schema);
    json_object_set_new(
        item, "annotations",
        json_pack("{sbsb}", "readOnlyHint", text_equal(name, READ_TOOL), "openWorldHint", false));
    append_text(put_object(put_object(item, "_meta"), "ui"), "visibility", "app");
}

void views_list_own_tools(Exchange *exchange) {
    if (!views_are_accepted(exchange)) return;
    add_own_tool(exchange, READ_TOOL, "For views: the answer of a tool that reads, as data.",
                 json_pack("{sss{s{ss}s{ss}}s[ss]}", "type", "object", "properties", "tool", "type",
                           "string", "arguments", "type", "object", "required", "tool",
                           "arguments"));
    add_own_tool(exchange, EDIT_TOOL, "For views: an annotation that the user has typed.",
                 json_pack("{sss{s{ss}s{sss{ss}}}s[s]}", "type", "object", "properties", "binary",
                           "type", "string", "edits", "type", "array", "items", "type", "object",
                           "required", "edits"));
}

void views_put_context(const Exchange *exchange, const Tool *tool, const json_t *outcome,
                       json_t *result) {
    if (!view_of(exchange, tool)) return;
    json_t *context = put_object(put_object(result, "_meta"), "vitrine/view");
    put_copy(context, "sha256", outcome);
    put_copy(context, "error", outcome);
    put_flag(context, "read_only", exchange->session->settings.writing == WRITE_NEVER);
}

bool views_find_click(const Exchange *exchange, const char *name, json_t *arguments, Click *click) {
    if (!words_contain(READ_TOOL "|" EDIT_TOOL, name) || !views_are_accepted(exchange))
        return false;
    click->is_edit = text_equal(name, EDIT_TOOL);
    click->arguments = click->is_edit ? arguments : json_object_get(arguments, "arguments");
    click->tool = click->is_edit ? clicks_editor(arguments, &click->error)
                                 : clicks_reader(CLICK_READERS, field_text(arguments, "tool"),
                                                 click->arguments, &click->error);
    return true;
}

void views_put_answer(json_t *result, const json_t *outcome) {
    if (!field_has(outcome, "error")) {
        put_list(result, "content");
        json_object_set(result, "structuredContent", json_object_get(outcome, "result"));
        return;
    }
    json_t *failure = answer_failure(field_text(outcome, "error"));
    answer_put(result, failure);
    put_copy(put_object(result, "structuredContent"), "error", outcome);
    json_decref(failure);
}
