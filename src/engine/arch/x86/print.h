/* The text of x86 and x86-64 instructions, in Intel's syntax. */
#pragma once

#include "base/reader.h"
#include "base/text.h"

unsigned x86_print(Bytes code, uint64_t address, Text *out);
unsigned x86_64_print(Bytes code, uint64_t address, Text *out);
