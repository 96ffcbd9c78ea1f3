/* Finds the table behind an indirect jump: a `switch`, or a computed goto. */
#pragma once

#include "engine/analysis/trace.h"

/* `block` ends in the jump, and the trace's values are current. False if there is no table of
 * places in this function: one of other functions is a tail call. If `is_no_call`, one known
 * label makes a table too. */
bool jump_table_find(Trace *trace, uint32_t block, bool is_no_call, JumpTable *table);
