/* The sample as a guest engine, Ghidra, sees it: a second Sample, whose memory, names, functions
 * and references are the guest's facts. So one set of answers serves both engines. It has no
 * semantics; what depends on a processor is asked for, by query/guest_questions.h. Strings are the
 * native ones.
 *
 * The facts are not trusted. They are `version`, `language`, `profile`, `pointer_size`,
 * `big_endian`, `strings_outside_file`, the `annotations` that the guest shows, and `tables` in
 * base64. There, numbers are big-endian, text ends with a NUL, and each row of a table follows a
 * byte that is 0 at its end. Sizes are in bytes, and all ones mean none:
 *
 *   blocks, by address     address 8, size 8, file offset 8, writable 1, executable 1, name
 *   imports                slot 8, spelling, name
 *   functions, by address  address 8, import 4, thunk's target 8, thunk 1, no return 1, exported 1,
 *                          name, and a table of its parts: address 8, size 4
 *   symbols, by address    address 8, size 4, name
 *   references             from 8, to 8, ReferenceKind 1, whether `from` holds a pointer 1
 *   made-up labels         address 8, whether it is a string's 1, name */
#pragma once

#include "engine/sample/findings.h"

typedef struct {
    uint64_t address;
    const char *name;
} Label;

typedef struct Guest {
    Sample *native;
    const char *stamp; /* The guest's word for the state that the facts are of. */
    const char *version, *language, *image_name;
    /* The names that the guest shows, whether or not a symbol has them. */
    VEC(Label) labels;
    Map label_at;
    HiddenFindings *hidden;
} Guest;

/* False for an object file, which each engine lays out in its own way, and for what is no program
 * to the native engine. */
bool guest_shares_addresses(const Image *native);

/* Sets native->as_guest, in place of any earlier one. */
bool guest_adopt(Sample *native, const char *stamp, const json_t *facts, Error *error);
void guest_forget(Sample *native);

/* The native findings, at the guest's addresses and of its functions. */
const HiddenFindings *guest_hidden(Sample *sample);
const Recognition *guest_library(Sample *sample);
