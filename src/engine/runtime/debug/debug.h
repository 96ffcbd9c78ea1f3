/* Prototypes and types from DWARF, a PDB or Objective-C's metadata. The names in those are part of
 * runtime_read; types take longer, and only decompiling needs them. */
#pragma once

#include "engine/format/image.h"
#include "engine/types/scope.h"

/* A zeroed one is empty. */
typedef struct {
    Map by_address;
    VEC(const Type *) types;
    Map local_by_place;
    VEC(Member) locals;
} DebugTypes;

bool debug_has_types(const Image *image);
/* Defines each struct, enum and typedef in the scope, unless it has that name already. All of it
 * lives in the arena, which must be the scope's. */
DebugTypes debug_read_types(const Image *image, Scope *scope, Arena *arena);

/* Of the function or the variable that starts there; NULL if it is not known. */
static inline const Type *debug_type_at(const DebugTypes *types, uint64_t address) {
    uint32_t index = map_get(&types->by_address, address);
    return index == NONE ? NULL : types->types.items[index];
}

static inline uint64_t debug_local_key(uint64_t function, int64_t offset) {
    return map_mix(map_mix(0, function), (uint64_t)offset);
}

/* The variable at an offset from the stack pointer before the call; zeroed if it is not known. */
static inline Member debug_local_at(const DebugTypes *types, uint64_t function, int64_t offset) {
    uint32_t index = map_get(&types->local_by_place, debug_local_key(function, offset));
    return index == NONE ? (Member){0} : types->locals.items[index];
}
