/* Keeping a binary's annotations and its Ghidra project in step. The merge itself is in
 * ghidra/vitrine/Session.java. */
#pragma once

#include "front/call/call.h"

/* Has Ghidra analyse the binary if it never has, saves new annotations in the project, and stores
 * what the user has changed in the GUI. Gives the state of things, which the caller owns; or NULL.
 * It takes the binary's lock. */
json_t *ghidra_sync(Call *call);
/* Adds sentences to a list, on the annotations that are not in the project. */
void ghidra_sync_warn(json_t *result, const char *list, const json_t *state);
