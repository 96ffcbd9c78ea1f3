/* Interprets one function to see what strings it makes. Nothing runs natively. */
#pragma once

#include "engine/evidence/emulation/harvest.h"
#include "engine/evidence/emulation/library.h"
#include "engine/types/api.h"

/* A function that was looked up by name, where that happened or where it was then called. */
typedef struct {
    uint64_t site;
    const char *name;
} Lookup;

typedef VEC(Lookup) LookupVec;

typedef struct {
    Machine machine;
    Library library;
    Harvest harvest;
    const Api *api; /* Needed where callees pop their arguments; else it may be NULL. */
    LookupVec lookups;
    TextVec skipped; /* Imports that were called and have no model. */
    bool is_exhausted;
    bool has_cut_decoding; /* It left a loop that seemed to decode, and gave no text. */
} Exploration;

/* All that it holds lives in the arena. */
Exploration *exploration_new(const Program *program, const Classifier *classifier, const Api *api,
                             LiftCache *cache, uint64_t budget, Arena *arena);

/* Goes through every block of a function whose arguments are unknown, and into its callees for as
 * long as what they do is known. */
void explore_all_paths(Exploration *exploration, uint32_t function);
/* Follows the one path that the machine's state leads to. NULL if it returned; else why not. */
const char *explore_one_path(Exploration *exploration, uint32_t function);
