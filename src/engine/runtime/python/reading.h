/* The steps of reading a module, in their order. Only this folder includes this. */
#pragma once

#include "engine/runtime/kinship.h"
#include "engine/runtime/metadata.h"
#include "engine/runtime/python/module.h"

/* False if the file is damaged. What came before the damage is kept. */
bool python_read_objects(Metadata *metadata, PythonModule *module);
void python_load_opcodes(PythonModule *module, Arena *arena);
/* Adds the instructions of code that has an address. False if they end before its bytes do. */
bool python_decode(PythonModule *module, uint32_t code, Arena *arena);

/* What a module takes from others. Each is an import of the image, with a slot of its own. */
typedef struct {
    Image *image;
    Arena *scratch;
    uint64_t first_slot;
    Kinship known;
    TextMap by_name;
} PythonImports;

enum { PYTHON_SLOT_SIZE = 8 };

PythonImports python_start_imports(Metadata *metadata, uint64_t first_slot);
/* Whether data/python-apis.tsv has a row of its own for that dotted name. */
bool python_is_known(const PythonImports *imports, const char *name);
uint64_t python_import(PythonImports *imports, const char *name, bool is_called);
void python_scan(Metadata *metadata, PythonModule *module, PythonImports *imports);
