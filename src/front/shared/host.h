/* `vitrine backend`: one process, with one set of workers, for all who run `vitrine mcp --shared`.
 */
#pragma once

#include "front/pool/backend.h"

/* Serves until `stop` has input. */
bool host_serve(Backend *backend, int stop, Error *error);
