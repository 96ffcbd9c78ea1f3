/* The state that the steps of library_recognise share. */
#pragma once

#include "base/map.h"
#include "base/os_thread.h"
#include "engine/library/library.h"

/* What the best signature so far says of a function. */
typedef struct {
    const char *name; /* NULL if there is none. */
    const char *guess;
    float score;
    const char *library; /* Of a guess. */
    bool differs;        /* In a way that no linker explains. */
    bool
        reaches_out; /* It has a system call, a grave call or much code that the signature lacks. */
} Finding;

/* A string that code refers to. */
typedef struct {
    uint64_t address;
    uint32_t use;
} Mention;

typedef struct {
    const Program *program;
    unsigned threads;
    Arena *arena; /* For the result. */
    Arena scratch, thread_arenas[OS_MAX_THREADS];
    Recognition found;
    Finding *findings;
    VEC(Mention) mentions;
    Map stub_by_resolver;
    Press press;
    const Imprint **imprints; /* NULL until one is wanted. */
    IndexVec imprinted;
} Recogniser;

/* recogniser.c */
void recogniser_imprint(Recogniser *recogniser, const IndexVec *functions);
/* An index into the libraries, to which it is added if need be. */
uint8_t recogniser_library(Recogniser *recogniser, const char *name);
/* What the file calls a function; NULL if nothing, or only by its slot in a table. */
const char *recogniser_own_name(const Program *program, uint32_t function);

/* The references by which code calls a function: for a resolver, those to its stub. */
ReferenceIndexSpan recogniser_uses(const Recogniser *recogniser, uint32_t function);

/* matching.c. Gives how many functions are better known for it; NONE if the sample is the library
 * itself. It is exact if nearly all that it pairs is the same. */
uint32_t matching_run(Recogniser *recogniser, const Build *build, bool *is_exact);

/* marks.c */
void marks_from_names(Recogniser *recogniser);
void marks_from_places(Recogniser *recogniser);
void marks_choose_examined(Recogniser *recogniser);

/* conduct.c. Names functions by what they do. */
void conduct_name(Recogniser *recogniser);
