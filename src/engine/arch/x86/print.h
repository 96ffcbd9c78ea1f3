/* The text of x86 and x86-64 instructions, in Intel's syntax. */
#pragma once

#include "base/text.h"
#include "engine/arch/place.h"

unsigned x86_print(const CodePlace *place, Text *out);
unsigned x86_64_print(const CodePlace *place, Text *out);
