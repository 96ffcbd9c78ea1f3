/* What the two readers of a Go program share. */
#pragma once

#include "engine/runtime/metadata.h"

/* Records the compiler's version, the modules and the settings. Gives the path of the main module,
 * or "" if the file does not say. */
const char *go_read_build_info(Metadata *metadata);
