/* What discovery keeps of a trace: far less than its instructions, and enough to tell when the
 * function must be traced again. */
#pragma once

#include "engine/analysis/trace.h"

enum {
    TRANSFER_STOPPED = 1 << 0,     /* The trace took it that the callee does not return. */
    TRANSFER_FALLS_OFF = 1 << 1,   /* No code follows the call. */
    TRANSFER_COMES_BACK = 1 << 2,  /* Code follows it that only its return could reach. */
    TRANSFER_CONDITIONAL = 1 << 3, /* A branch or a case, rather than a call or a plain jump. */
};

/* A call, or an edge that leaves the function. */
typedef struct {
    uint64_t callee; /* As knowledge_callee gives it. */
    uint32_t flags;
} Transfer;

typedef struct {
    Function function;
    uint64_t thunk_target; /* The function to which a thunk leads, or 0. */
    bool has_unusual_code;
    VEC(Range) extents;        /* Its blocks, joined where they touch. By address. */
    VEC(Range) data;           /* Its tables and literals, where they lie among the code. */
    VEC(Reference) references; /* By source. */
    VEC(Transfer) transfers;
    AddressVec starts;     /* Pointers to functions that it calls, or seems to have run into. */
    AddressVec dead_ends;  /* What follows its calls that never return, where no table bounds it. */
    AddressVec separable;  /* Places in it that would be functions if a pointer led there. */
    AddressVec alternates; /* Code of the second instruction set whose address it takes. */
} Summary;

/* In the trace's arena. */
Summary summary_make(Trace *trace);
/* A copy in one allocation, for free(). */
Summary *summary_keep(const Summary *summary);

/* boundaries.c: fills in the starts and separable places that no call shows. */
void summary_find_boundaries(Summary *summary, Trace *trace);
