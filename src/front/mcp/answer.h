/* A tool's answer as a model reads it: one block of text, of bounded size. */
#pragma once

#include "front/call/call.h"

/* Runs the tool. The caller owns the outcome, which has `text`, the binary's `sha256`, and either
 * `error`, or `result` and `arguments`. If the user has to confirm first, it also has `proposal`
 * and `question`. */
json_t *answer_call(const Caller *caller, const Tool *tool, const json_t *arguments);
/* The outcome of a call that failed for this reason. */
json_t *answer_failure(const char *reason);
/* Whether the caller chose the size of the answer, which then has no other bound. */
bool answer_is_sized(const json_t *arguments);

/* Fills in the result of tools/call. A failure has `isError`, so that the model can read it. */
void answer_put(json_t *result, const json_t *outcome);
