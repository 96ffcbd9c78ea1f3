/* MCP with one message a line: on stdin and stdout, or on the shared backend's socket. */
#pragma once

#include "front/mcp/session.h"

/* Serves until the input ends, and all that was asked is answered. */
bool lines_serve(Session *session, int input, int output, Error *error);
/* Writes one line of JSON. A failure leaves errno. */
bool lines_write(int output, const json_t *message);
