/* How telling a string is, from its text, its place and its use. */
#pragma once

#include "engine/analysis/program.h"
#include "engine/analysis/strings.h"
#include "engine/analysis/strings_class.h"

/* A string that ranks this high has a class, and is not noise. */
enum { RANK_NOTABLE = 50 };

/* Sets each string's class, and its rank from 0 to 120. */
void strings_rank(StringVec *strings, const Program *program, const Classifier *classifier,
                  unsigned threads);

/* The references by which code reaches any of these bytes of the file, directly or through one
 * pointer, as indices into the program's references. */
IndexVec string_uses(const Program *program, uint64_t offset, uint64_t size, Arena *arena);
