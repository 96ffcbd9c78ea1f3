/* How a connection to the shared backend begins: one line of JSON each way, and then MCP.
 *
 *   relay    {"build": ..., "wish": "serve", "settings": {"allow-write": ["ask"], ...},
 *             "folder": ..., "no_sandbox": true, "may_replace": true}
 *   backend  {"build": ..., "version": ..., "pid": ...}, with "error" if it refuses, or with
 *            "is_leaving" if it is about to end
 *
 * The other wishes are "status" and "stop". Those two, and this exchange, are for all versions. */
#pragma once

#include "protocol/fields.h"

#define BACKEND_SOCKET "backend.sock"
/* A backend holds the first for all its life. A relay holds the second while it starts one. */
#define BACKEND_LOCK "backend"
#define BACKEND_START_LOCK "backend start"

enum { GREETING_MILLISECONDS = 30000 };

/* The caller owns what these give. */

json_t *greeting_new(void);
bool greeting_is_our_build(const json_t *greeting);
/* Reads no further than the line. NULL if there is none in time. */
json_t *greeting_read(int socket);
