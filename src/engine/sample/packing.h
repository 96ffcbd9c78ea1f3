/* How each finding is kept in a snapshot. These are the `pack` of a Keepsake. */
#pragma once

#include "base/pack.h"

typedef void Packing(Packer *packer, void *work, const void *context);

Packing packing_literals; /* A LiteralVec of an Image. */
Packing packing_strings;  /* A StringVec of an Image. */
Packing packing_hidden;   /* The HiddenFindings of a Program. */
Packing packing_matches;  /* The list in the Matches of a MatchInput. */
