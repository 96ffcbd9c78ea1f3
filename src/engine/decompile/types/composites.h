/* The solver's types beyond flat structs: pointers to functions, unions, and structs in structs. */
#pragma once

#include "engine/decompile/types/solver.h"

/* Types each class of pointers that is called. The structs must have their names. */
void composites_type_functions(Solver *solver);

/* Makes a union of each field of a struct that is used as a float and as something else, or as a
 * pointer and as a narrower number. */
void composites_add_unions(Solver *solver, uint32_t group);

/* Where the address of a part of one of these structs is a pointer to another of them, and the two
 * agree, that becomes a member. `allows` has the last word. */
typedef bool NestingJudge(const void *context, uint32_t group, uint32_t offset, uint32_t size);
void composites_nest(Solver *solver, const IndexVec *groups, NestingJudge *allows,
                     const void *context);
