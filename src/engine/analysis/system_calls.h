/* Where code asks Linux for something, and for what. */
#pragma once

#include "engine/analysis/program.h"

typedef struct {
    const char *name;
    const char *kin; /* The plainer API that it also counts as, as `open` for openat; else "". */
} SystemService;

SystemCallVec system_calls_find(const Program *program, Arena *arena);

/* Every system call of data/system-calls.tsv, as SystemCall.service counts them. */
uint32_t system_service_count(void);
const SystemService *system_service(uint32_t index);

/* What a number asks of Linux on the program's processor; NONE if nothing. */
uint32_t system_service_numbered(const Program *program, uint64_t number);

typedef struct {
    const SystemCall *items;
    uint32_t count;
} SystemCallSpan;

/* Of Program.system_calls. */
SystemCallSpan system_calls_in(const Program *program, uint32_t function);
const SystemCall *system_call_at(const Program *program, uint32_t function, uint64_t address);
