/* YARA for a call. Rules are compiled by a worker that holds no sample, so that no sample can spoil
 * the compiled rules which are cached for all. */
#pragma once

#include "front/call/call.h"
#include "front/pool/worker.h"

/* {compiled}, or else {path, line, error} for a broken rule; the caller owns it. NULL on failure.
 * `*compiler` is started when it is first needed, for the caller to stop. */
json_t *yara_compile_text(Call *call, Worker **compiler, const char *text);
/* The binary's {matches} for such a result, which the caller owns; or NULL. */
json_t *yara_scan_with(Call *call, const json_t *compiled);

/* Fills the call's result with what the rule files match, or else the argument `rule`. */
bool yara_scan_all(Call *call);
/* Fills it with a new rule, which is also kept in the store. */
bool yara_draft(Call *call);
