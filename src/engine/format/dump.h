/* An ELF file as it lies in memory, where a segment is at its address rather than at its offset. */
#pragma once

#include "engine/format/image.h"

typedef struct {
    uint64_t base, size, entry; /* As its headers have them. The size is 0 if they make no sense. */
    VEC(Segment) segments;
    Segment dynamic;
    uint64_t section_table;
    uint32_t name_section;
    unsigned word;
    bool big_endian, is_movable;
} ElfLayout;

ElfLayout dump_elf_layout(Bytes file, Arena *arena);
/* Whether its tables are where memory would have them. */
bool dump_elf_is_mapped(Bytes bytes, const ElfLayout *layout);
/* How far from its stated addresses it was loaded; 0 if nothing tells. */
uint64_t dump_elf_bias(Bytes memory, const ElfLayout *layout);
/* Each segment back at its offset. The section table is never in memory, so the file has none. */
Bytes dump_elf_as_file(Bytes memory, const ElfLayout *layout, Arena *arena);
