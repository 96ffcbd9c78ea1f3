/* Triage without a model: a fixed sequence of tool calls, and fixed rules for the verdict. */
#pragma once

#include "front/call/call.h"

/* Investigates the call's binary, and makes the call's result the report. A step that fails becomes
 * a limitation; only a file that cannot be loaded at all is a failure. */
bool policy_investigate(Call *call);
