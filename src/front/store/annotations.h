/* What users have said about a binary, and the history that undoes it.
 *
 * An annotation is a JSON object with a `value`, and a key of four parts:
 *
 *   kind    name, comment, type, function or declaration
 *   image   which reading of the file its address belongs to, such as "x86_64@0x400000"
 *   addr    none for a declaration
 *   part    the id of a variable of the function at `addr`, or the name of a declared type
 *
 * One that was carried over from another build has `from`: its `source`, `name` and `confidence`.
 *
 * A change has the same key, with `old` and `new`, either of which is absent for no annotation, and
 * with `old_from` and `new_from`. Each set of
 * changes gives the binary a new `edition`. Whoever changes annotations holds the binary's lock. */
#pragma once

#include "front/store/store.h"

/* Findings count too: they are just as much the user's work. */
bool annotations_count(Store *store, const Binary *binary, uint64_t *count, Error *error);
/* Adds them to a list, oldest first. */
bool annotations_list(Store *store, const Binary *binary, json_t *list, Error *error);
/* Sets a change's `old` to what is stored under its key. */
bool annotations_fill_old(Store *store, const Binary *binary, json_t *change, Error *error);
/* Adds to a list the changes that would undo the latest `steps` sets. */
bool annotations_plan_undo(Store *store, const Binary *binary, uint64_t steps, json_t *changes,
                           Error *error);
/* All or none, and on the disk when it returns. Changes that undo sets take those out of history.
 */
bool annotations_change(Store *store, const Binary *binary, const json_t *changes,
                        uint64_t undone_steps, Error *error);
