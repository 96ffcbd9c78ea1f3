/* MCP Apps: the views as resources, and the tools that only views call. A client that has not
 * announced the extension sees none of it. */
#pragma once

#include "front/mcp/exchange.h"

#define VIEWS_EXTENSION MCP_META("ui")

bool views_are_accepted(const Exchange *exchange);
void views_put_capabilities(const Exchange *exchange, json_t *capabilities);
MethodHandler views_list, views_list_templates, views_read;

/* Names a tool's view, if it has one, in its item of tools/list. */
void views_describe_tool(const Exchange *exchange, const Tool *tool, json_t *item);
void views_list_own_tools(Exchange *exchange);
/* Tells a tool's view what it needs to start, in `_meta`, which no model reads. */
void views_put_context(const Exchange *exchange, const Tool *tool, const json_t *outcome,
                       json_t *result);

/* What a call of one of the views' own tools comes to. */
typedef struct {
    const Tool *tool; /* NULL if `error` says why there is none. */
    json_t *arguments;
    bool is_edit;
    Error error;
} Click;

/* False if this client has no such tool. */
bool views_find_click(const Exchange *exchange, const char *name, json_t *arguments, Click *click);
/* Fills in the result of tools/call from the outcome of clicks_answer. */
void views_put_answer(json_t *result, const json_t *outcome);
