/* The features that cannot be looked up whole: substrings, regular expressions and bytes. */
#pragma once

#include "engine/evidence/capabilities/rules.h"

/* Compiles a feature whose text is "/.../" or "/.../i". NULL, or else what is wrong with it. */
const char *patterns_compile(RuleSet *set, Feature *feature);
void patterns_index(RuleSet *set);
void patterns_free(RuleSet *set);

/* These add the features that a string has, or that data starts with. Safe on many threads. */
void patterns_match_string(const RuleSet *set, const char *text, Arena *arena, IndexVec *found);
void patterns_match_bytes(const RuleSet *set, Bytes data, Arena *arena, IndexVec *found);
