/* Reading C declarations: prototypes, variables, typedefs, structs, unions and enums.
 *
 * Qualifiers are ignored, and there is no preprocessor. Two things are added to C:
 *
 *     __flags enum access { READ = 1, WRITE = 2 };    constants that combine with |
 *     int check(@access uint8_t wanted);              any scalar that takes an enum's constants
 *
 * Any text is safe to read. An error is a usage error that starts with a line and a column; the
 * scope then holds what came before it, so try a user's text in a scope_over() that can be dropped.
 * Types and names are made in the arena, which must be the scope's. */
#pragma once

#include "base/error.h"
#include "engine/types/scope.h"

/* Adds each declaration to the end of the scope's definitions. The last may lack its semicolon. */
bool declare_all(Arena *arena, Scope *scope, const char *text, Error *error);

/* Reads one type or prototype, such as "char *[4]" or "int main(int argc, char **argv);". The name
 * is NULL if there is none, and is not defined; a struct or an enum that the text brings in is. */
bool declare_one(Arena *arena, Scope *scope, const char *text, Member *declared, Error *error);
