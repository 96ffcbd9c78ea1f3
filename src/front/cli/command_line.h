/* Turns the words of a command line into settings, and a tool with its arguments. */
#pragma once

#include "front/cli/commands.h"
#include "front/tools/tool.h"

typedef enum { ACTION_RUN, ACTION_HELP, ACTION_REFERENCE, ACTION_MAN_PAGE, ACTION_VERSION } Action;

typedef struct {
    Action action;
    /* One of these is to be run or explained; or neither. */
    const Tool *tool;
    const Command *command;
    json_t *arguments; /* As typed. The caller frees them, even after a failure. */
    bool wants_json;
    Settings settings;
} CommandLine;

/* `words` follow the program's name, and end with NULL. */
bool command_line_parse(CommandLine *line, char **words, Arena *arena, Error *error);
