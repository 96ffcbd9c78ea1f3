/* The sample's strings, hidden strings and matches of rules. No annotation changes them. */
#pragma once

#include "engine/evidence/capabilities/match.h"
#include "engine/sample/sample.h"

const Classifier *sample_classifier(Sample *sample);
/* The plain strings, by offset. Their class and rank are only sure after sample_ranked_strings. */
const StringVec *sample_strings(Sample *sample);
const StringVec *sample_ranked_strings(Sample *sample);

HiddenSearch sample_hidden_search(Sample *sample, Arena *arena);
Recovery *sample_recovery(Sample *sample);
const HiddenFindings *sample_hidden(Sample *sample);

typedef struct {
    uint64_t key;
    RuleSet *set;
    Matches matches;
} Matched;

/* The built-in rules, and the `sources` of a request. */
uint64_t sample_rules_key(const json_t *arguments);
/* It lasts until other rules are given. */
const Matched *sample_match_rules(Sample *sample, const json_t *arguments);

void sample_free_findings(Sample *sample);
