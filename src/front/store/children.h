/* Which binaries were extracted from which. A child has no origin of its own: it counts as having
 * come from wherever its ancestors did. */
#pragma once

#include "front/store/store.h"

/* `member` has the `name`, `kind` and `file_offset` that it has in the parent. */
bool children_link(Store *store, const Binary *parent, const Binary *child, const json_t *member,
                   Error *error);
/* How many extractions lie between a binary and the nearest file that was opened by its path. */
uint64_t children_depth(Store *store, const Binary *binary);
/* Lists under "parents" those within the roots, with the binary's `member` name in each. */
void children_put_parents(Store *store, const TextVec *roots, const Binary *binary, json_t *object);
/* Puts how many of its "members" are stored, and the name that it has as a "member" of `parent`. */
void children_put_place(Store *store, const char *parent, const Binary *binary, json_t *object);
/* Those that have no other parent, no origin, no annotations and no findings. */
bool children_list_dependent(Store *store, const Binary *parent, Arena *arena, BinaryVec *children,
                             Error *error);
