/* Following the files that a sample carries: each is stored, triaged by the fixed rules, and summed
 * up under "children" in the report, nearest first. */
#pragma once

#include "front/triage/investigation.h"

/* Fills in the report of an investigation, without following children. False if it cannot begin. */
typedef bool Examiner(Investigation *investigation);

void following_run(Investigation *investigation, Examiner *examine);
/* Raises the verdict to that of the worst child. */
void following_weigh(Investigation *investigation);
