/* The rule files that a call uses: those that `update` has put in the store, then the user's. The
 * front only reads them, and a worker parses them. */
#pragma once

#include "front/call/call.h"

/* Adds {path, text, own} to the list "sources" of `request` for each file that has one of the
 * endings, such as ".yml|.yaml"; and {path, error} to `problems` for any that cannot be read. */
void sources_gather(Call *call, const char *endings, json_t *request, json_t *problems);
/* The list "broken_rules" of a result. */
void sources_render_problems(Page *page, const json_t *result);
