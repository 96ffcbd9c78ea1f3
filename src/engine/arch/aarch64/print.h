/* The text of AArch64 instructions. */
#pragma once

#include "base/reader.h"
#include "base/text.h"

unsigned aarch64_print(Bytes code, uint64_t address, Text *out);
