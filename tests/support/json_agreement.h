/* Holds protocol/json_text.h to Jansson, for a test and a fuzzer. */
#pragma once

#include <stdlib.h>

#include "protocol/json_text.h"

typedef enum { DISAGREED, AGREED_VALID, AGREED_INVALID } Agreement;

static inline bool is_written_alike(const json_t *ours, const json_t *theirs, size_t flags) {
    Arena arena = {0};
    Text text = {&arena};
    text_add_json(&text, ours, flags);
    char *expected = json_dumps(theirs, flags | JSON_REAL_PRECISION(15));
    bool is_alike = text_equal(text_string(&text), expected);
    free(expected);
    arena_free(&arena);
    return is_alike;
}

static inline Agreement json_agreement(Bytes text) {
    json_t *ours = json_from_text(text),
           *theirs = json_loadb((const char *)text.data, text.size, 0, NULL);
    bool is_alike = json_equal(ours, theirs) && is_written_alike(ours, theirs, JSON_COMPACT) &&
                    is_written_alike(ours, theirs, JSON_COMPACT | JSON_ENSURE_ASCII);
    Agreement agreement = is_alike ? AGREED_VALID : !ours && !theirs ? AGREED_INVALID : DISAGREED;
    json_decref(ours);
    json_decref(theirs);
    return agreement;
}
