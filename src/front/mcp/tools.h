/* The table of tools as MCP shows it. Both functions fill in the result of a request. */
#pragma once

#include "front/tools/call.h"

void mcp_list_tools(json_t *result);
/* A failure is a result too, with `isError`, so that the model can read it. */
void mcp_call_tool(const Caller *caller, const Tool *tool, const json_t *arguments, json_t *result);
