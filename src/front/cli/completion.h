/* What a shell offers at the Tab key. The scripts in packaging/completions ask for it. */
#pragma once

#include "base/arena.h"

/* `words` follow the program's name, and end with the unfinished one and NULL. Gives a line for
 * each choice, with a tab before its meaning; none where a file is expected. */
const char *completion_list(char **words, Arena *arena);
