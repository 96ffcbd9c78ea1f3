/* Which functions came from a library, and what they are called there. docs/library.md says how.
 *
 * It is a pure function of the program and the signatures, and no annotation changes it. */
#pragma once

#include "base/pack.h"
#include "engine/library/signatures.h"

/* How a function is known to be a library's, the weakest first. */
typedef enum {
    KNOWN_NOT,
    KNOWN_BY_PLACE, /* By what calls it, or by what the linker put around it. */
    KNOWN_BY_NAME,  /* The file itself says so. */
    KNOWN_ALIKE,    /* It resembles a signature. */
    KNOWN_SAME,
} Standing;

typedef struct {
    uint8_t standing;
    uint8_t library; /* Into Recognition.libraries. */
    /* It has what its signature lacks, or nothing says what it does for its caller. So it is
     * evidence, as the author's code is. */
    bool is_examined;
} Mark;

typedef struct {
    const char *name;
    const char *release; /* Of the signatures that nearly all of it is the same as; else "". */
    uint32_t count;      /* Of its functions. */
} Embedded;

typedef struct {
    uint32_t function;
    const char *name;
    bool is_guess; /* Another may fit as well, so it is not used as the function's name. */
} Naming;

typedef struct Recognition {
    VEC(Mark) marks; /* One for each function. */
    VEC(Embedded) libraries;
    VEC(Naming) namings; /* By function. None for a function that the file names. */
    IndexVec builds;     /* Those that it was matched with. */
    const BuildVec *all_builds;
} Recognition;

/* The program's system calls must have been found. It borrows the builds. */
Recognition library_recognise(const Program *program, const BuildVec *builds, unsigned threads,
                              Arena *arena);
/* Of a Recognition with `all_builds` set, for a snapshot. */
void library_pack(Packer *packer, Recognition *recognition, const Program *program);

/* Whether what it does is the library's doing, and so says nothing of the author. */
static inline bool library_vouches(const Recognition *recognition, uint32_t function) {
    return recognition && function != NONE && recognition->marks.items[function].standing &&
           !recognition->marks.items[function].is_examined;
}

/* Whether there is nothing to find in it. */
static inline bool library_is_intact(const Recognition *recognition, uint32_t function) {
    return library_vouches(recognition, function) &&
           recognition->marks.items[function].standing == KNOWN_SAME;
}

/* Whether a string is a library's own. `user` is a function that uses it, or NONE. A library's
 * function does not vouch for a string that its signatures lack. */
bool library_has_text(const Recognition *recognition, Bytes text, uint32_t user);
/* NULL for the author's. */
const char *library_of(const Recognition *recognition, uint32_t function);
const char *library_guess(const Recognition *recognition, uint32_t function);
