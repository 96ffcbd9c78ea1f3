/* The ids of ATT&CK's techniques. */
#pragma once

#include <stdbool.h>

/* Whether an id such as T1140 or T1055.012 is in use. */
bool techniques_has(const char *id);
