/* What the files of this folder give the table in rust.c. */
#pragma once

#include "engine/decompile/tree/motion.h"

/* The parts of a formatted text become one helper "format_args!", of the text and its values. */
void rust_fold_formats(Tree *tree, StatementVec *list);
