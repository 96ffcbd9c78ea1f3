/* vitrine(1), made from the tables of tools and settings. */
#pragma once

#include "base/arena.h"

const char *man_page(Arena *arena);
