/* How help, the man page and completions word the rows of the tables. */
#pragma once

#include "front/cli/commands.h"
#include "front/tools/tool.h"

/* As they are typed: "TARGET", "--limit N", "mcp [FILE]", "vitrine read BINARY TARGET [OPTIONS]".
 */
const char *terms_parameter(const Parameter *parameter, Arena *arena);
const char *terms_setting(const Setting *setting, Arena *arena);
const char *terms_command(const Command *command, Arena *arena);
const char *terms_usage(const Tool *tool, Arena *arena);

/* Its help, with its choices and its default. */
const char *terms_meaning(const Parameter *parameter, Arena *arena);
/* The first sentence. */
const char *terms_summary(const char *description, Arena *arena);
