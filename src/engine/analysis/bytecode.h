/* Functions for a virtual machine. The file lists them, so nothing has to be discovered.
 *
 * To the parts of the engine that read machine code they look empty, since program_flow gives them
 * no instructions. Those of .NET and Python can be listed through what is here. */
#pragma once

#include "engine/analysis/program.h"

struct Discovery;

/* Adds each of the image's methods as a candidate, with its references. */
void bytecode_add_methods(struct Discovery *discovery, const Image *image);

/* The method whose code holds an address, or NULL. */
const Method *bytecode_method_at(const Image *image, uint64_t address);
bool bytecode_has_listing(const Image *image, const Method *method);
/* Gives the instruction's length, or 0 if none is there. `out` may be NULL. */
unsigned bytecode_print(const Image *image, const Method *method, uint64_t address, Text *out);
Flow bytecode_flow(const Image *image, const Method *method, Arena *arena);
