/* Who may change or remove what users have stored, and the record of each attempt.
 *
 * A tool works out its changes, puts them into its result, and asks here. If the user has to be
 * asked first, the call ends with that preview and a `proposal`. Whoever can ask then makes the
 * call again with the answer, which holds only if the changes still come out the same. */
#pragma once

#include "front/call/call.h"

typedef enum {
    PERMISSION_GRANTED,  /* And entered in the journal. */
    PERMISSION_WITHHELD, /* The call succeeds, with `applied: false`. */
    PERMISSION_FAILED,
} Permission;

/* Fails early for a caller who may never write. */
bool permission_is_possible(Call *call);
/* `changes` is all that would happen. If `is_harmless`, anyone may, and it is only recorded. */
Permission permission_request(Call *call, json_t *changes, bool is_harmless);
/* Enters a call that has failed, even after permission was granted. */
void permission_record_failure(Call *call, const json_t *given_arguments);
/* Says why a result was not applied, if it was not. */
void permission_render(Page *page, const json_t *result);
