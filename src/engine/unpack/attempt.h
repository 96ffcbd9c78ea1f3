/* One run of a process, and what it leaves. */
#pragma once

#include "engine/unpack/process.h"
#include "engine/unpack/unpack.h"

typedef struct {
    const Arch *arch;
    uint64_t address;
    bool is_entry;
    uint64_t budget; /* Before it has shown any progress. */
    bool is_first;   /* Nothing but constructors runs before it. */
} Start;

typedef struct {
    const UnpackRequest *request;
    Unpacking *found;
    Arena *arena;
    uint64_t budget; /* Of all attempts on the file. */

    /* Of the current one. */
    Start start;
    Process *process;
    Map offered;
    Range rebuilt;  /* The memory of a program that it has mapped, which is no payload besides. */
    uint64_t reach; /* How far it got: the instructions that it saw, and far more for each call. */
} Attempts;

/* Adds to what is found. Gives where and why it stopped. */
const char *attempt_run(Attempts *attempts, Start start);

/* payloads.c: adds the files that the process has written, anywhere or at one address. */
void payloads_collect(Attempts *attempts);
void payloads_consider(Attempts *attempts, uint64_t address);
/* Sets the layer's `routine` and `how`, by what wrote an address. */
void payloads_explain(Attempts *attempts, uint64_t address, Layer *layer);
