/* What a call to `annotate` asks for, in one form: from `edits`, the options of the command line,
 * or a file. Both give a list that the caller owns, or NULL. */
#pragma once

#include "front/call/call.h"

/* Each has `action`, `target`, `variable` and `value`; no value means removal. */
json_t *edits_gather(Call *call);
/* The annotations in the file that `import` names. */
json_t *edits_import(Call *call);
/* Writes `result` to the file that `export` names. */
bool edits_export(Call *call);
