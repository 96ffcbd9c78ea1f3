/* Gathers what the engine has found into the record of evidence that triage decides from. */
#pragma once

#include "engine/evidence/capabilities/match.h"
#include "engine/evidence/coverage/coverage.h"

typedef struct {
    const Bundle *bundle;
    const PartVec *parts;
    /* The rest is NULL if the code was passed over. */
    const Program *program;
    const Classifier *classifier;
    const StringVec *strings; /* Ranked. */
    const HiddenFindings *hidden;
    const RuleSet *rules;
    const Matches *matches;
} RecordInput;

Evidence record_gather(const RecordInput *input, Arena *arena);
