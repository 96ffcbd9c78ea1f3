/* A function's SSA form as text, whole or sliced. */
#pragma once

#include "engine/decompile/calls/call.h"

SsaListing listing_print(Ssa *ssa, Slice slice);
