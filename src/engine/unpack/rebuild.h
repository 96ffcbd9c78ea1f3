/* Files made of a process's memory, as it is at the moment. Each is empty if it cannot be made. */
#pragma once

#include "engine/unpack/process.h"

/* The sample itself, or the PE file that it has mapped in an area, with a new entry point. */
Bytes rebuild_pe(Process *process, const Area *area, uint64_t entry, Arena *arena);
Bytes rebuild_own_elf(Process *process, uint64_t entry, Arena *arena);
/* An ELF file whose segments the program has put in place. With an `entry`, only one that starts
 * there. */
Bytes rebuild_mapped_elf(Process *process, uint64_t entry, Arena *arena);
/* The code around an entry point, which has no headers. */
Bytes rebuild_code(Process *process, uint64_t entry, Arena *arena);
