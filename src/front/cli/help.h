/* The manual, made from the tables of tools and settings. */
#pragma once

#include "front/cli/commands.h"
#include "front/tools/tool.h"

/* For one tool, or for the whole program if `tool` is NULL. */
const char *help_text(const Tool *tool, Arena *arena);
const char *help_command(const Command *command, Arena *arena);
/* All of it in Markdown, which is docs/tools.md. */
const char *help_reference(Arena *arena);
