/* A program's functions beside those of one build, as far as they have been paired. */
#pragma once

#include "engine/library/recogniser.h"

typedef struct {
    Recogniser *recogniser;
    const Program *program;
    const Build *build;
    bool is_foreign; /* It is for another processor or system, so its code says little. */
    Arena arena;
    Roster contents;
    IndexVec *callers; /* Of each known function, and of each that it needs. */
    IndexVec *users;   /* Of each of the build's uses. */
    uint32_t *object;  /* Of each known function. */
    /* For each of the program's functions, and then its imports: the known one that it is, or NONE.
     * It may be so by its name alone. */
    uint32_t *partner;
    uint32_t *holder; /* The other way. */
} Pairing;

/* A function of the program, with what does not depend on whom it is compared with. */
typedef struct {
    const Imprint *imprint;
    IndexVec uses; /* Those that the build has, as its indices. */
    uint32_t other_uses[USE_CLASSES];
    IndexVec callees; /* The partners of those that have one. */
    IndexVec callers; /* The same. */
    /* The nearest paired function before it and after it: its partner, and how far away it is. */
    uint32_t beside[2], distance[2];
} Subject;

Subject pairing_subject(const Pairing *pairing, uint32_t function, Arena *arena);
/* How much speaks for its being that known function; roughly in bits. */
float pairing_score(const Pairing *pairing, const Subject *subject, uint32_t known);
