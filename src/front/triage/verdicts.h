/* The four verdicts, and their order. */
#pragma once

#include "base/words.h"

#define VERDICTS "benign|unknown|suspicious|malicious"

/* Higher for a graver verdict. Only the order means anything. */
static inline size_t verdicts_rank(const char *verdict) {
    static const char all[] = VERDICTS;
    const char *found = strstr(all, verdict);
    return found ? (size_t)(found - all) : 0;
}

static inline bool verdicts_is_alarming(const char *verdict) {
    return words_contain("suspicious|malicious", verdict);
}
