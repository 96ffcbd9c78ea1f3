/* `vitrine serve`: MCP over HTTP, and the dashboard. */
#pragma once

#include "front/pool/backend.h"

/* Serves until `stop` has input. A process may do so once. */
bool http_serve(Backend *backend, int stop, Error *error);
