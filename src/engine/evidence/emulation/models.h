/* What the files that model library functions share. */
#pragma once

#include "engine/evidence/emulation/library.h"

typedef Datum LibraryEffect(Library *library, const Model *model);

struct Model {
    const char *names;
    LibraryEffect *effect;
    uint8_t argument; /* The one that matters: a size, a name; or the bytes of a character. */
    bool is_incidental;
};

/* library.c */
bool model_size_argument(Library *library, unsigned index, uint64_t *size);
void model_copy_cells(Machine *machine, uint64_t to, uint64_t from, uint64_t size);
/* Of the text that an argument points at. */
bool model_measure(Library *library, unsigned index, unsigned width, uint64_t *length);

/* formatting.c. `argument` is the place of the format. */
LibraryEffect model_format, model_format_list;

/* cxx_strings.c. NULL if the name is that of no method of std::string that has a model. */
const Model *model_of_string_method(const char *name);
