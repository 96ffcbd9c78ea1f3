/* Turns the words of a command line into settings, and a tool with its arguments. */
#pragma once

#include "front/settings.h"
#include "front/tools/tool.h"

typedef enum { ACTION_TOOL, ACTION_MCP, ACTION_HELP, ACTION_REFERENCE, ACTION_VERSION } Action;

typedef struct {
    Action action;
    const Tool *tool;  /* To run or to explain; else NULL. */
    json_t *arguments; /* As typed. The caller frees them, even after a failure. */
    bool wants_json;
    Settings settings;
} CommandLine;

/* `words` follow the program's name, and end with NULL. */
bool command_line_parse(CommandLine *line, char **words, Arena *arena, Error *error);
