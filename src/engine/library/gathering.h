/* Making a build of signatures from named functions: those of one program, or of many objects. */
#pragma once

#include "base/map.h"
#include "engine/library/signatures.h"

typedef struct {
    Arena *arena;
    bool is_toolchain_only; /* Just what the file credits to the toolchain's libraries. */
    const char *platform;   /* Of the first program; those for others are passed over. */
    uint32_t foreign_count;

    Roster contents; /* Until it is finished, a callee is an index into `names`. */
    TextVec groups;  /* For each function: what follows the $ in the name of its section, or "". */
    IndexVec uses;
    VEC(struct GatheredName) names;
    TextMap by_name; /* Those that other objects can see. */
} Gathering;

/* Nothing of the program is borrowed. Its system calls must have been found. */
void gathering_add(Gathering *gathering, const Program *program);
/* `head` has the texts, but for the platform. */
Bytes gathering_finish(Gathering *gathering, Build head);
