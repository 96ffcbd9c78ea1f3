/* The audit journal, audit.jsonl: a line for each attempt to change or remove what is stored. */
#pragma once

#include "front/store/store.h"

/* Adds the time, and returns once the entry is on the disk. A journal that would pass `most_bytes`
 * first becomes audit.jsonl.1, and so on up to .9. */
bool journal_write(Store *store, json_t *entry, uint64_t most_bytes, Error *error);
/* Whether an entry could be written. */
bool journal_check(Store *store, Error *error);
