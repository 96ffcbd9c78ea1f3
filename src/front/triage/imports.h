/* What a program's imports let it do, by the rules in data/risky-imports.tsv. */
#pragma once

#include "front/triage/investigation.h"

/* Adds a behaviour for each rule that holds, citing a call of each import. */
void imports_weigh(Investigation *investigation);
