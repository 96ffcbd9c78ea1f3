/* The call graph as people think of it: stubs, thunks and import slots are seen through. */
#pragma once

#include "engine/query/request.h"

/* A function's index, or the number of functions plus an import's index. NONE is nothing. */
typedef uint32_t Callee;

uint32_t calls_function_holding(const Program *program, uint64_t address);

/* What a call to this address reaches in the end. */
Callee calls_callee_at(Sample *sample, uint64_t address);
bool calls_is_import(Sample *sample, Callee callee);
uint64_t calls_address(Sample *sample, Callee callee);
const char *calls_name(Request *request, Callee callee);

/* Every reference that leads to it, as indices into the program's references, by source. */
IndexVec calls_references_to(Sample *sample, Callee callee, Arena *arena);

typedef struct {
    Callee other;
    bool is_indirect; /* The address is only taken, as that of a callback is. */
} Link;

typedef VEC(Link) LinkVec;

/* Each function or import once, in the order of the code. */
LinkVec calls_callers(Sample *sample, Callee callee, Arena *arena);
LinkVec calls_callees(Sample *sample, Callee caller, Arena *arena);

typedef VEC(Reference) ReferenceVec;

/* The virtual calls of C++ that may reach a function, or that it makes. These are worked out from
 * the code, of the whole program for the first. */
ReferenceVec calls_virtual(Sample *sample, Callee callee, bool is_upward, Arena *arena);
/* Callers or callees, and after them those, as indirect links. */
LinkVec calls_with_virtual(Sample *sample, Callee callee, bool is_upward, Arena *arena);
void calls_put_link(Request *request, json_t *item, Link link);
uint32_t calls_count_callers(Sample *sample, uint32_t function);
