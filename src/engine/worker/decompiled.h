/* The sample's decompiler, and the code that it has given so far. */
#pragma once

#include "engine/decompile/decompiler.h"
#include "engine/worker/request.h"

/* NULL for a file that has only bytecode. */
Decompiler *decompiled_decompiler(Sample *sample);
/* Drops both, for when what the user has said about the sample changes. */
void decompiled_forget(Sample *sample);
void decompiled_free(Sample *sample);

/* Every function that has code of its own, which an import's stub has not. */
IndexVec decompiled_functions(Request *request);

/* In the request's arena. For a .NET method, this and the next give its IL. */
Decompilation decompiled_with_tokens(Request *request, uint32_t function);
/* The code of each function, without tokens or lines; valid until the next request. It works on all
 * cores, and reports progress. */
const Decompilation **decompiled_code(Request *request, const uint32_t *functions, uint32_t count);
