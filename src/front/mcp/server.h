/* The Model Context Protocol, above the table of tools and below any transport.
 *
 * One server speaks both eras: the revisions that start with `initialize`, and the stateless ones
 * whose every request names its revision in `_meta`. */
#pragma once

#include "front/mcp/session.h"

#define MCP_META(name) "io.modelcontextprotocol/" name

enum { MCP_LONGEST_MESSAGE = 4 << 20, MCP_DEEPEST_NESTING = 64 };

enum {
    MCP_PARSE_ERROR = -32700,
    MCP_INVALID_REQUEST = -32600,
    MCP_METHOD_NOT_FOUND = -32601,
    MCP_INVALID_PARAMS = -32602,
    MCP_INTERNAL_ERROR = -32603,
    MCP_HEADER_MISMATCH = -32020,
    MCP_MISSING_CAPABILITY = -32021,
    MCP_UNSUPPORTED_REVISION = -32022,
};

/* The caller owns whatever JSON these give. */

/* NULL, and then `*refusal`, if the text is too long, too deep, or no JSON. */
json_t *mcp_parse(const char *text, size_t size, json_t **refusal);
json_t *mcp_failure(const json_t *id, int code, const char *message);
bool mcp_is_handshake_revision(const char *revision);
bool mcp_is_stateless(const json_t *message);

/* Waits for the answer to a message or a batch; NULL if none is due. */
json_t *mcp_answer(Session *session, const json_t *message, Outlet *outlet);
/* Has the answer sent on the session's stream, and does not wait for a tool. */
void mcp_dispatch(Session *session, json_t *message);
