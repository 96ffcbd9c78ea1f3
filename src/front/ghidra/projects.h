/* Where the Ghidra projects are: in the store, a folder a binary. Ghidra's worker writes there, so
 * the front never reads from one, and only asks who has locked it. */
#pragma once

#include "front/settings.h"

/* The real path, made if it is not there; or NULL. With "" for the hash, that of all projects. */
const char *projects_folder(const Settings *settings, const char *sha256, Arena *arena,
                            Error *error);
/* The path of the project's file that Ghidra's GUI accepts, which may lead through a link in the
 * home folder; or NULL. From now on the project may hold work that the store does not have. */
const char *projects_hand_over(const Settings *settings, const char *sha256, Arena *arena,
                               Error *error);
bool projects_was_handed_over(const Settings *settings, const char *sha256);
/* Where projects_remove would put it, or NULL if it would be deleted. */
const char *projects_refuge(const Settings *settings, const char *sha256, Arena *arena);
/* One that was handed over is only moved aside. */
void projects_remove(const Settings *settings, const char *sha256);
/* Whether a running Ghidra has it that is no worker of ours. */
bool projects_is_locked(const Settings *settings, const char *sha256);
/* The hashes of those. */
TextVec projects_locked(const Settings *settings, Arena *arena);
