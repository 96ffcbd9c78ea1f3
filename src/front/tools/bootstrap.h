/* Carrying names, comments and types from an older build to the call's binary. */
#pragma once

#include "front/call/call.h"

/* Follows the arguments `bootstrap` and `mode`, and adds "bootstrap" to the result. */
bool bootstrap_apply(Call *call);
void bootstrap_render(Page *page, const json_t *result);

/* Lists under "sources" the stored binaries that have most to give, and changes nothing. */
bool bootstrap_rank_sources(Call *call);
void bootstrap_render_sources(Page *page, const json_t *result);
