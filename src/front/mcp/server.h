/* The Model Context Protocol, above the table of tools and below any transport.
 *
 * One server speaks both eras: the revisions that start with `initialize`, and the stateless ones
 * whose every request names its revision in `_meta`. */
#pragma once

#include "front/tools/call.h"

/* The answer to one JSON-RPC message or batch, which the caller owns; NULL if none is due. */
json_t *mcp_answer(const Caller *caller, const char *message, size_t size);
/* The answer to a message that the transport would not take. */
json_t *mcp_refusal(const char *reason);
