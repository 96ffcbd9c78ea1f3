/* The sample's decompiler, and the code that it has given so far. */
#pragma once

#include "engine/csharp/csharp.h"
#include "engine/sample/sample.h"

/* NULL for a file that has only bytecode. */
Decompiler *decompiled_decompiler(Sample *sample);
/* NULL for a file that is no .NET assembly. */
const CSharp *decompiled_csharp(Sample *sample);
/* For when what the user has said about the sample is about to change. Code that does not depend on
 * the change stays. */
void decompiled_forget(Sample *sample);
void decompiled_free(Sample *sample);

/* Every function that has code of its own, which an import's stub has not. */
IndexVec decompiled_functions(Sample *sample, Arena *arena);

/* For a .NET method, this and the next give C#. */
Decompilation decompiled_with_tokens(Sample *sample, uint32_t function, Arena *arena);
/* The code of each function, without tokens; valid until the next request. It works on all
 * cores, and reports progress. */
const Decompilation **decompiled_code(Sample *sample, const uint32_t *functions, uint32_t count,
                                      Arena *arena);
