/* One line of a rule that names a feature, such as `api: Sleep` or `count(number(2)): 3 or more`.
 */
#pragma once

#include "base/error.h"
#include "engine/evidence/capabilities/rules.h"

/* NULL if it is malformed, or cannot occur at that level. */
RuleNode *leaf_read(RuleSet *set, Level level, const char *key, const char *value, Error *error);
/* A node that always holds, or never does. */
RuleNode *leaf_constant(RuleSet *set, bool holds);
RuleNode *leaf_present(RuleSet *set, uint32_t feature);
