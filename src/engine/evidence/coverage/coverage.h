/* What was not read, and whether that matters: the account of the bytes, with what every reader,
 * cap and budget has left. */
#pragma once

#include "engine/evidence/coverage/account.h"
#include "engine/evidence/hidden/hidden.h"

/* `program` and `hidden` are NULL if the code was passed over. */
Coverage coverage_measure(const Bundle *bundle, const PartVec *parts, const Program *program,
                          const HiddenFindings *hidden, Arena *arena);
/* Whether the file is no program, but holds members by its format. */
bool coverage_is_archive(const Bundle *bundle);
