/* The signatures of Go's functions and calls. Most methods have theirs in a descriptor, and the
 * standard library's are in data/go-library.tsv; each counts only if it fits the function's shape.
 * The others are worked out from traces. */
#pragma once

#include "engine/decompile/languages/go/abi.h"

const GoSignature *go_signature(Decompiler *decompiler, uint32_t function);
/* Of the call at an address. It may live in the arena. */
const GoSignature *go_call_signature(Decompiler *decompiler, uint32_t function, uint64_t address,
                                     uint32_t callee, Arena *arena);
