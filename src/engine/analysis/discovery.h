/* Finds the functions of a program. This is the state that discovery.c and speculation.c share. */
#pragma once

#include "engine/analysis/summary.h"

/* What is known of one byte of code. */
enum {
    MARK_CODE = 1 << 0, /* Some function's. */
    MARK_DATA = 1 << 1,
    MARK_SEPARABLE = 1 << 2, /* See Summary. */
    MARK_POINTED = 1 << 3,   /* Code or data holds its address. */
    MARK_BANNED = 1 << 4,    /* Found to be a part of some function, and so the start of none. */
    MARK_REFUSED = 1 << 5,   /* Tried as a start, and no code. */
    MARK_PART = 1 << 6,      /* A handler, a cold part, or what follows a call that stops. */
    MARK_ADOPTS = 1 << 7,    /* Its function has just been given more code. */
};

/* Why work was left undone. */
enum { SHORTFALL_BUDGET = 1 << 0, SHORTFALL_LARGE_FUNCTION = 1 << 1 };

typedef struct {
    uint64_t address;
    Summary *summary; /* NULL until it is traced, and after it is dropped. */
    bool is_certain;  /* The file names it as a function. */
    bool is_dropped, is_queued, is_stale;
    uint8_t retries;
} Candidate;

typedef struct Discovery {
    Knowledge *knowledge;
    Arena *knowledge_arena;
    unsigned threads;
    Arena arena;
    VEC(Candidate) candidates;
    Map by_address;
    IndexVec queue;       /* Candidates to trace. */
    VEC(Handler) adopted; /* Not yet in the knowledge. */
    uint8_t *marks;       /* For each position. */
    bool has_stale_marks;
    int64_t budget; /* Instructions that may still be looked at. */
    uint32_t shortfalls;

    /* For the sweep of the gaps. */
    bool aligns_functions;
    uint64_t last_code;     /* The byte of a function that precedes this gap, or 0. */
    uint64_t last_code_end; /* Where that code, and any found since, ends. */
} Discovery;

/* `pointers` are the references from data. Afterwards, each candidate with a summary is a function.
 */
void discovery_run(Discovery *discovery, ReferenceSpan pointers);
void discovery_free(Discovery *discovery);

static inline uint8_t discovery_marks_at(const Discovery *discovery, uint64_t address) {
    uint32_t position = knowledge_position(discovery->knowledge, address);
    return position == NONE ? 0 : discovery->marks[position];
}

/* Makes an address a function's start, if it can be one, and says whether that is news. */
bool discovery_add(Discovery *discovery, uint64_t address, const Arch *arch);
/* Spares the function that was just added a second trace, unless others are queued before it. */
void discovery_take_trace(Discovery *discovery, const Summary *summary);
/* Traces all that is queued, and all that this leads to. */
void discovery_drain(Discovery *discovery);
/* Whether this is in a linker's table of stubs, where only what is called counts as a function. */
bool discovery_is_in_stub_table(const Discovery *discovery, uint64_t address);

/* speculation.c: tries the code that no function covers. Says whether it learned anything. */
bool discovery_speculate(Discovery *discovery);
