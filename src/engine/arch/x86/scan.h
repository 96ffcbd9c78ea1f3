/* Scans x86 and x86-64. scan.c decodes the few dozen opcodes that make up nearly all compiled code,
 * at a tenth of the cost of a full decoder, and scan_zydis.c has Zydis decode the rest. */
#pragma once

#include "engine/arch/scan.h"

Scanner x86_scan, x86_64_scan;
uint8_t x86_program_counter_thunk(Bytes code);

/* Any instruction, with no Move. Tests hold the quick decoder to this one. */
bool x86_scan_with_zydis(Bytes code, uint64_t address, bool is_64_bit, Scan *scan);
