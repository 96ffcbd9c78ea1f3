/* What the first few callers of a function show about it. */
#pragma once

#include "engine/decompile/calls/survey.h"

enum { MAX_CALLERS = 10 };

/* A function, and then those that call it, directly or through its thunks. */
typedef struct {
    uint32_t items[MAX_CALLERS + 1], count;
    bool are_all;
} Callers;

const Callers *callers_of(Decompiler *decompiler, uint32_t function);
/* How many do nothing with the first result register; 0 if any does more than return it. */
unsigned callers_ignoring_result(Decompiler *decompiler, uint32_t function);
