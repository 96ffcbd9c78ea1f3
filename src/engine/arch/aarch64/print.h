/* The text of AArch64 instructions. */
#pragma once

#include "base/text.h"
#include "engine/arch/place.h"

unsigned aarch64_print(const CodePlace *place, Text *out);
