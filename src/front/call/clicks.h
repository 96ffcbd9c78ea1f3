/* The calls that a person makes by clicking, in an MCP Apps view or in the dashboard. They come
 * through the table like any other, and are answered with data in place of text. */
#pragma once

#include "front/call/call.h"

#define CLICK_READERS                                                                              \
    "info|functions|decompile|disassemble|read|xrefs|call_graph|strings|search|annotate"

/* The tool, if `names` has it and the arguments ask for no edit; else NULL. */
const Tool *clicks_reader(const char *names, const char *name, const json_t *arguments,
                          Error *error);
/* `annotate`, if the arguments have edits; else NULL. It is to be called with
 * CONSENT_CLICKED. */
const Tool *clicks_editor(const json_t *arguments, Error *error);

/* Runs the tool. The caller owns the outcome, which has `result`, or else `error` and perhaps
 * `usage` or `refused`. */
json_t *clicks_answer(const Caller *caller, const Tool *tool, const json_t *arguments);
