/* What one function says about the types that it shares with others: its groups, as far as they can
 * be reached from a parameter, an argument, a result or a global, and the accesses between them. */
#pragma once

#include "engine/decompile/types/groups.h"

/* The first groups of a sketch stand for any number, and for any pointer of which no more is known.
 * They never join another. */
enum { SOME_NUMBER, SOME_POINTER, FIRST_SKETCHED };

/* What a crossing's `function` is: a function, an import with no prototype, or a pointer's group.
 */
enum { THROUGH_FUNCTION, THROUGH_IMPORT, THROUGH_POINTER };

/* A group at a port, as calls/survey.h numbers them. */
typedef struct {
    uint32_t group;
    uint32_t function; /* The callee; NONE for a port of the function's own. */
    uint8_t port;
    uint8_t through;
} Crossing;

/* The group of what lies at an address, or of the address itself. */
typedef struct {
    uint64_t address;
    uint32_t group;
    bool is_content;
} Global;

typedef struct {
    VEC(Group) groups;
    /* By base and offset. One of size 0 takes the address of a part, which is its content. */
    VEC(Access) accesses;
    VEC(Crossing) crossings;
    VEC(Global) globals;
    VEC(Global) holders; /* Groups that are given the address of a function or of a table. */
} Sketch;

/* So many bytes of a value go to a port. The value may have been swept away since. */
typedef struct {
    Value *value;
    uint32_t function;
    uint8_t port, size;
} Passage;

typedef VEC(Passage) PassageVec;

/* It lives as long as the decompiler. */
Sketch sketch_make(Types *types, const PassageVec *passages);

/* The part of a type that means something outside its function. */
const Type *sketch_exported(Decompiler *decompiler, const Type *type);
