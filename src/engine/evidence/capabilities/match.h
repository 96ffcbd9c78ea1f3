/* Matches rules against every instruction, block and function, and then against the file. */
#pragma once

#include "base/os_thread.h"
#include "engine/evidence/capabilities/extract.h"

typedef struct Match {
    uint32_t rule;
    uint32_t function; /* NONE for a match of the whole file. */
    uint64_t address;  /* Of the function, the block or the instruction. */
    HitVec evidence;   /* The first few features that made it hold; never a FEATURE_MATCH. */
} Match;

typedef VEC(const Match *) MatchVec;

typedef struct {
    Arena arenas[OS_MAX_THREADS];
    MatchVec matches; /* Of rules that are to be shown; by function. */
} Matches;

typedef struct {
    const RuleSet *set;
    const Program *program;
    const StringVec *strings;
    const HiddenFindings *hidden;
    /* For each function. What these match does not count towards rules for the whole file. */
    unsigned threads;
} MatchInput;

Matches match_rules(const MatchInput *input);
void matches_free(Matches *matches);
/* Such as "calls WinExec". It may quote the sample. */
const char *match_describe_hit(const RuleSet *set, const Hit *hit, Arena *arena);

/* Whether it tells only of a library. An author could dress a function up as one's, so a grave
 * match counts unless the function is the same as its signature. */
bool match_is_librarys(const struct Recognition *library, const Rule *rule, const Match *match);
