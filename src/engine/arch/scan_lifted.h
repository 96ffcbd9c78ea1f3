/* A Scan read off the IR, for a processor that has no scanner of its own. */
#pragma once

#include "engine/arch/scan.h"
#include "engine/arch/semantics.h"

/* False if the bytes are no instruction. */
bool scan_lifted(const Semantics *semantics, const CodePlace *place, Scan *scan);
