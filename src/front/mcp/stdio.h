/* MCP on stdin and stdout, one message a line. */
#pragma once

#include "front/tools/call.h"

/* Serves until stdin ends. */
bool mcp_serve_stdio(Backend *backend, Error *error);
