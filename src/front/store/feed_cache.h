/* What threat feeds have answered and how often they were asked, shared by all processes. */
#pragma once

#include "front/store/store.h"

/* An answer that has not expired, which the caller owns; or NULL. */
json_t *feed_cache_find(Store *store, const char *question);
void feed_cache_keep(Store *store, const char *question, const json_t *answer, unsigned seconds);

/* Counts a request, unless it would be over a limit (0 for none) or the feed has asked for a pause.
 */
bool feed_cache_take_turn(Store *store, const char *feed, unsigned per_minute, unsigned per_day);
void feed_cache_pause(Store *store, const char *feed, unsigned seconds);
