/* Reading the catalogue, for the files of this folder. */
#pragma once

#include "front/store/database.h"

/* The binaries that meet a condition, which is the text of a WHERE clause. Newest first. */
bool binaries_select(Store *store, Query condition, Arena *arena, BinaryVec *found, Error *error);
