/* The one table of the processors that can be analysed. A new processor is a folder beside this
 * file, with a lifter and a printer, and a row in arch.c. */
#pragma once

#include "base/text.h"
#include "engine/arch/opcodes.h"
#include "engine/arch/scan.h"
#include "engine/arch/semantics.h"

typedef struct Arch {
    const char *name; /* As Image.arch spells it. */
    unsigned bits;
    bool has_both_orders; /* Else it is little-endian. */
    unsigned alignment;   /* Of instructions. */
    const Semantics *semantics;
    /* A fast scanner, or NULL for a processor whose Scans are read off its IR. Those tell of every
     * index and number, and analysis then follows addresses that are built from such parts. */
    Scanner *scan;
    /* Appends the instruction's text and gives its length; 0 if there is none. Safe on many
     * threads. */
    unsigned (*print)(const CodePlace *place, Text *out);
    OpcodeReader *opcode;
    /* The instruction that a step belongs to; NULL if each instruction is one step. */
    uint64_t (*origin)(uint64_t step);
    /* A second instruction set, which a pointer to code selects by its lowest bit; or NULL. Where
     * nothing says which of them code is in, `resembles` tells whether it looks like the first. */
    const struct Arch *alternate;
    bool (*resembles)(const CodePlace *place);
    /* If this code only copies its return address to a register, that register; else NO_REGISTER.
     * NULL for a processor that can read its program counter. */
    uint8_t (*program_counter_thunk)(Bytes code);

    /* Registers, by bit. */
    uint32_t results, caller_saved;
    uint32_t stub_scratch; /* Those that a linker's stub may use. */
    /* The first and third argument, or NO_REGISTER where they are on the stack. */
    uint8_t arguments[2], windows_arguments[2];
    uint8_t got_register; /* Holds the GOT's address on entry to a stub, or NO_REGISTER. */
} Arch;

/* NULL if that processor, in that size and byte order, is not supported. */
const Arch *arch_find(const char *name, unsigned bits, bool big_endian);
