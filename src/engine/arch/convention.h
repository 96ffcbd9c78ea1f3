/* How functions call each other on one processor and system. One description covers a family, such
 * as cdecl, stdcall, fastcall and thiscall: each function's own code shows which it uses. */
#pragma once

#include "engine/format/image.h"

typedef struct {
    uint8_t count;
    uint8_t items[32];
} RegisterList;

#define REGISTERS(...)                                                                             \
    {                                                                                              \
        sizeof((uint8_t[]){__VA_ARGS__}), {                                                        \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    }

/* How structs are passed and returned by value. */
typedef enum {
    AGGREGATES_ON_STACK,        /* And returned in memory, whose address the callee pops. */
    AGGREGATES_SMALL_RETURNED,  /* On the stack; those of an integer's size come back as one. */
    AGGREGATES_BY_CLASS,        /* Up to two words, each in a register of its kind. */
    AGGREGATES_AS_INTEGERS,     /* Those of an integer's size; others by the address of a copy. */
    AGGREGATES_UP_TO_TWO_WORDS, /* Or up to four floats; others by the address of a copy. */
    AGGREGATES_IN_WORDS,        /* In the registers that are left, and then on the stack. */
} Aggregates;

typedef struct Convention {
    Aggregates aggregates;
    /* What single functions may keep to instead, or NULL. */
    const struct Convention *microsoft;
    /* Argument registers in order. Every function may use the first `standard_*` of them; the rest
     * carry arguments only where a function's own code shows it. */
    RegisterList integers, floats;
    uint8_t standard_integers, standard_floats;
    RegisterList more_integers, more_floats; /* Go has more than there are slots for. */
    uint8_t closure_register;                /* In Go. */
    bool is_positional;                      /* Argument n is in integers[n] or in floats[n]. */
    bool variadics_on_stack;                 /* Whatever registers are left. */
    bool callee_may_pop;                     /* stdcall and its relatives exist. */
    uint8_t fastcall_slots[2]; /* On 32-bit x86, where ecx and edx are among the integers. */
    /* What has 8 bytes and no float register takes two words from an even one, in the order of
     * memory. The arguments past the named ones take no float registers. */
    bool aligns_pairs;
    bool
        floats_only_lead; /* Float registers serve until the first integer, and use up words too. */
    bool packs_floats;    /* Two floats of 4 bytes share a register. */
    bool has_routines;    /* Compilers call a library to divide, or for floats. */
    RegisterList integer_results, float_results;
    uint8_t x87_result; /* Which of those is the top of the x87's stack, from 1; or 0. */
    RegisterList preserved;
    /* On entry, these hold the function's own address and Image.global_pointer. 0 for none. */
    uint8_t entry_register, global_pointer;
    uint8_t link_register;       /* Where a call leaves the return address; 0 if it pushes it. */
    uint8_t platform_register;   /* The system's own, which any function may read; or 0. */
    uint8_t return_address_size; /* What a call pushes. */
    uint8_t home_size;           /* Room that the caller leaves below the stack arguments. */
    uint8_t thread_register;     /* The thread pointer, on systems with ELF. */
    /* The stack canary is at this offset from it; 0 if it is a global. */
    uint8_t canary_offset;
    /* Registers that have a known value on entry and after every call. */
    uint8_t fixed_count;
    struct {
        uint8_t reg;
        uint16_t value;
    } fixed[3];
} Convention;
