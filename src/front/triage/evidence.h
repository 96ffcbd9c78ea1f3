/* The steps of triage that ask rules, the model and the feeds. */
#pragma once

#include "front/triage/investigation.h"

typedef struct {
    const char *conviction; /* A sentence, if a feed or a rule that the user marked has spoken. */
    bool has_high_score, has_detections;
    unsigned other_matches; /* Of YARA rules that are not marked. */
} Testimony;

/* Adds a behaviour for each capability that has an ATT&CK id, or is grave. */
void evidence_weigh_capabilities(Investigation *investigation, Testimony *testimony);
/* YARA, the score and the feeds. What they say goes into the report's "opinions". */
void evidence_weigh_opinions(Investigation *investigation, Testimony *testimony);
