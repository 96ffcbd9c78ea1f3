/* Scans AArch64 by the bit patterns of its groups of instructions. A word in a group that exists
 * counts as valid, even where that group leaves it unallocated. */
#pragma once

#include "engine/arch/scan.h"

Scanner aarch64_scan;
