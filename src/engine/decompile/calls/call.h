/* How values pass between functions.
 *
 * A slot is a place for an argument: the convention's integer registers, then its float registers,
 * then words of the stack. Results have slots of their own: first for integers, then for floats. */
#pragma once

#include "engine/decompile/context.h"

enum { SLOT_FLOATS = 10, SLOT_STACK = 18, SLOT_COUNT = 64, RESULT_FLOATS = 6, RESULT_COUNT = 10 };

/* On a 32-bit processor, a port of 8 bytes takes two slots unless it is a float register. */
typedef struct {
    uint8_t slot, size;
    const Type *type; /* NULL if only the uses of the value can tell. */
    const char *name;
    uint8_t offset; /* In its register, if two floats share that. */
} Port;

typedef struct Parameters {
    VEC(Port) ports;
    bool is_variadic, is_from_debug;
} Parameters;

typedef struct Results {
    Port ports[RESULT_COUNT];
    unsigned count;
    const Type *tuple; /* The struct that several results are returned as. */
} Results;

typedef struct {
    uint32_t function, import; /* NONE where they do not apply. */
} Callee;

/* An IR_CALL's operands are its target and then its arguments. Until they are settled, those past
 * the known parameters are only candidates, and results are SSA_RESULT values by slot. Afterwards
 * a single result is the call's own value, and the members of a tuple are numbered from 0. */
struct Call {
    Callee callee;
    const ApiFunction *api;
    const Parameters *parameters; /* NULL if they are not known. */
    const Results *results;       /* NULL until they are settled. */
    /* For each argument. A type is there only if a format string or a float register gave it. */
    uint8_t *slots;
    const Type **types;
    uint64_t fresh;       /* The slots that were written for this call, and not read since. */
    uint32_t float_count; /* What the caller tells a variadic callee, or NONE. */
    bool has_candidates, is_tail;
};

static inline uint64_t call_slot_bit(unsigned slot) {
    return (uint64_t)1 << slot;
}
static inline bool call_is_float_slot(unsigned slot) {
    return slot >= SLOT_FLOATS && slot < SLOT_STACK;
}

/* Slots in the order of the arguments that they hold. */
static inline unsigned call_nth_slot(const Convention *convention, unsigned n) {
    return convention->is_positional && n < SLOT_STACK - 2 ? n / 2 + n % 2 * SLOT_FLOATS : n;
}

/* The register of a slot, or NONE. */
uint32_t call_argument_register(const Convention *convention, unsigned slot);
uint32_t call_result_register(const Convention *convention, unsigned slot);
/* Where a stack slot is for the function that is called. */
int64_t call_stack_offset(const Ssa *ssa, unsigned slot);

/* Hands out slots in the order of the arguments. SLOT_COUNT means that none is left. */
typedef struct {
    unsigned integers, floats, words;
    unsigned free_half;     /* The slot of a float register whose upper half is free, or 0. */
    bool has_closed_floats; /* No more floats go to their registers. */
} SlotCursor;
unsigned call_next_slot(const Decompiler *decompiler, SlotCursor *cursor, bool is_float,
                        unsigned size);
/* The cursor after these parameters, for the variadic ones. */
SlotCursor call_cursor_after(const Decompiler *decompiler, const Parameters *parameters);

/* Whether a value of this size takes the slot after this one too. */
static inline bool call_takes_pair(const Ssa *ssa, unsigned slot, unsigned size) {
    return size > ssa->word_size && !call_is_float_slot(slot);
}
/* The 8 bytes of two words, and one of those words, in the order of registers and of memory. */
Value *call_join(Ssa *ssa, Value *first, Value *second);
Value *call_half(Ssa *ssa, Value *whole, unsigned index);
/* The x87 returns a float as wide as its registers. */
static inline bool call_returns_on_x87(const Convention *convention) {
    return convention->return_address_size == 4;
}

/* The ports of a declared function type. */
Parameters call_declared_parameters(const Decompiler *decompiler, const Type *type, Arena *arena);
Results call_declared_results(const Decompiler *decompiler, const Type *type);
/* Names the struct for several results, and joins the two halves of a 64-bit one. */
void call_finish_results(Decompiler *decompiler, Results *results);

/* What a call or a jump at an instruction reaches, through any thunks. `target` is 0 if unknown. */
Callee call_resolve(const Program *program, uint32_t function, uint64_t from, uint64_t target);
const ApiFunction *call_api(const Decompiler *decompiler, Callee callee);
bool call_sends_message(const Image *image, Callee callee);

/* Passes. */

/* The slots among a call's candidates that look like arguments. */
uint64_t call_guess_arguments(Ssa *ssa, const Value *call);
/* Keeps those, or those that a format string names. A survey keeps all for functions of the file.
 * False if there was no call to settle. */
bool call_settle_arguments(Ssa *ssa);
void call_settle_results(Ssa *ssa);
/* What a result register holds after a call whose results are settled. */
Value *call_result_value(Ssa *ssa, Value *call, unsigned slot, unsigned size);

/* Facts about functions. */

typedef enum {
    HELPER_NONE,
    HELPER_INLINE,    /* It edits its caller's frame, or reads its return address. */
    HELPER_PROBE,     /* It only touches the pages of a large frame. */
    HELPER_ALLOCATES, /* It also lowers the stack pointer by the first result register. */
    HELPER_CHECKS,    /* It checks a canary, and may take that off the stack. */
} HelperKind;

typedef struct {
    uint64_t writes[IR_MAX_REGISTERS / 64]; /* The registers that may differ on return. */
    uint32_t pops;                          /* Bytes of arguments; NONE if not known. */
} Effects;

static inline bool call_writes(const Effects *effects, unsigned reg) {
    return effects->writes[reg / 64] >> reg % 64 & 1;
}

HelperKind call_helper_kind(Decompiler *decompiler, uint32_t function);
const Effects *call_effects(Decompiler *decompiler, uint32_t function);
/* Bytes that an import takes off the stack, or NONE. */
uint32_t call_import_pops(const Decompiler *decompiler, Callee callee);
const Parameters *call_parameters(Decompiler *decompiler, uint32_t function);
const Results *call_results(Decompiler *decompiler, uint32_t function);
