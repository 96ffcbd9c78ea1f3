/* What the loaders of each format share. Only format/ and runtime/ include this.
 *
 * A loader fills in the headers' fields, adds segments, settles them, and can then read by address.
 * It adds everything else in any order: image_load sorts it afterwards. */
#pragma once

#include "base/text.h"
#include "engine/format/image.h"

/* No table is read past this many entries, since a few bytes can describe billions. */
enum { LOADER_MAX_ENTRIES = 1 << 23 };

struct SectionKey {
    uint64_t address;
    uint32_t section;
};

typedef enum { LOAD_DONE, LOAD_OTHER_FORMAT, LOAD_REFUSED } LoadResult;

/* LOAD_OTHER_FORMAT may leave an anomaly that says why. LOAD_REFUSED sets the error. */
typedef LoadResult Loader(Image *image, const LoadOptions *options, Error *error);
Loader elf_load, pe_load, macho_load, coff_load, raw_load;

/* Repeats are dropped, and so is all past the first few dozen. */
void loader_note_anomaly(Image *image, const char *format, ...) PRINTF_LIKE(2);
void loader_add_fact(Image *image, const char *group, const char *key, const char *format, ...)
    PRINTF_LIKE(4);
void loader_add_hardening(Image *image, const char *key, bool is_present);
void loader_add_trait(Image *image, const char *trait);

/* Says, after the description is set, that the file is a copy of memory. */
void loader_note_dump(Image *image);

/* Both cut the part in the file down to what the file holds. */
void loader_add_segment(Image *image, Segment segment);
void loader_add_section(Image *image, Section section);
/* Sorts the segments and trims those that overlap. */
void loader_settle_segments(Image *image);

void loader_add_symbol(Image *image, Symbol symbol);
uint32_t loader_add_import(Image *image, Import import);
void loader_add_pointer(Image *image, uint64_t address, uint64_t target);
void loader_add_import_pointer(Image *image, uint64_t address, uint32_t import, uint64_t addend);
/* Sorts the pointers, so that image_read sees them. */
void loader_settle_pointers(Image *image);
/* Counts one of a type that is not read, for a limitation. */
void loader_skip_relocation(Image *image, uint32_t type);
/* Gives thread-local variables their addresses, unless they have some. Needs settled segments. */
void loader_start_threads(Image *image, Range initial, uint64_t size);
uint64_t loader_import_thread_variable(Image *image, const char *name);
void loader_settle_threads(Image *image);
void loader_add_hint(Image *image, CodeHint hint);
/* A HINT_ENTRY for each word of an array of function pointers. Needs settled pointers. */
void loader_add_entry_array(Image *image, uint64_t address, uint64_t size);
/* Records what follows `end`, if anything does. */
void loader_set_overlay(Image *image, uint64_t end);

/* The NUL-terminated name at an offset; "" if there is none. An endless one is cut. */
const char *loader_name(Image *image, Bytes table, uint64_t offset);
/* A copy of a field that is padded with NULs. */
const char *loader_padded_name(Image *image, Bytes field);
const char *loader_hex(Image *image, Bytes bytes);
/* The word at an address as the file has it, before relocation. */
uint64_t loader_stored_word(const Image *image, uint64_t address);

/* Makes `memory` a copy of the file that a loader may patch. */
uint8_t *loader_copy_memory(Image *image);

static inline void loader_add_table(Image *image, ExceptionTable table) {
    vec_push(&image->arena, &image->exception_tables, table);
}

/* Hints from DWARF call frame information, with the landing pads of its exception tables. */
void loader_read_eh_frame(Image *image, uint64_t address, uint64_t size);
/* The address of the frame information that an .eh_frame_hdr describes; 0 if it is unreadable. */
uint64_t loader_find_eh_frame(const Image *image, uint64_t header_address);
/* The landing pads in the exception table (the LSDA) of the function at `start`. `budget` counts
 * call sites down, since every function may name the same huge table. */
void loader_read_landing_pads(Image *image, uint64_t table, uint64_t start, uint32_t *budget);

/* Sorts the symbols, hints and sealed ranges, also when more are added after loading. */
void loader_settle_additions(Image *image);

/* The last steps of loading, for every format: entropy and other oddities, then traits. */
void loader_inspect_layout(Image *image);
void loader_detect_traits(Image *image);
void loader_detect_packaging(Image *image);
