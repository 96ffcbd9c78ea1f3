/* Following the files that a sample carries: each is stored, triaged by the fixed rules, and summed
 * up under "children" in the report, nearest first. */
#pragma once

#include "front/triage/investigation.h"

/* Fills in the dossier and the report of an investigation, without following children. False if it
 * cannot begin. */
typedef bool Examiner(Investigation *investigation, Decision *decision);

/* What the children add to the sample's own evidence. */
typedef struct {
    Behavior carrying; /* It cites those that are suspicious or worse. */
    GapVec gaps;
    json_t *indicators, *guesses; /* Lists, which the caller frees. */
} Carried;

/* Whether an indicator came of a key that was guessed, with no code to confirm it. */
bool following_is_guess(const Evidence *evidence, const Indicator *indicator);
/* A guess at a carrier's bytes may give a piece of what a file within it hides, with a wrong end.
 */
bool following_is_echo(const Carried *carried, const json_t *guess);

/* Also sets the worst child of the investigation's dossier. */
Carried following_run(Investigation *investigation, Examiner *examine);
