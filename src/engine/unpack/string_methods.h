/* The names of the methods of libstdc++'s std::string. */
#pragma once

#include <stdbool.h>

enum { STRING_METHOD_ROOM = 80 };

/* What follows the class in a mangled name, with m for size_t on every system; false if the name is
 * that of something else. */
bool string_method_of(const char *name, char method[STRING_METHOD_ROOM]);
