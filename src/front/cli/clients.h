/* What to paste into each well-known MCP client. */
#pragma once

#include "front/page/page.h"
#include "front/settings.h"
#include "protocol/fields.h"

/* Puts `clients`: each with `name`, and `command` or else `file` and `configuration`. They carry
 * the store and the permissions in `settings`. */
void clients_put(json_t *result, const Settings *settings, Arena *arena);
void clients_render(Page *page, const json_t *result);
