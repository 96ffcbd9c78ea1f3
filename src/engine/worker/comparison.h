/* The sample beside an older build, of which another worker has sent fingerprints. */
#pragma once

#include "engine/similarity/matching.h"
#include "engine/worker/request.h"

/* Matches the argument `fingerprints` with the sample's own. */
bool comparison_start(Request *request, Matching *matching);
