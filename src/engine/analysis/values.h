/* Which registers hold a known address at each instruction of a trace.
 *
 * This is constant propagation over Scans, for the addresses that code builds in steps: adrp pairs,
 * offsets from the GOT, table bases loaded before a loop, import slots read once and called often.
 * It also follows the stack pointer, and addresses that are spilled to the frame. */
#pragma once

#include "engine/analysis/trace.h"

typedef enum {
    VALUE_UNKNOWN,
    VALUE_ADDRESS,
    VALUE_NUMBER, /* Perhaps a part of an address. Only where Scans are read off the IR. */
    VALUE_STACK,  /* The stack pointer on entry, plus the number. */
    VALUE_LOADED, /* Whatever the word at the number held. */
} ValueKind;

typedef struct {
    uint64_t number;
    ValueKind kind;
} Value;

/* The registers, and then the trace's spills. */
typedef struct {
    uint64_t known; /* By bit. The other items are not initialised. */
    Value items[SCAN_REGISTER_COUNT + MAX_SPILLS];
} Values;

/* Works out the values on entry to every block. */
void values_propagate(Trace *trace);
/* Those just before a step of a block; or, for NULL, on entry to it. */
void values_before(Trace *trace, uint32_t block, const Step *step, Values *values);
void values_apply(Trace *trace, Values *values, const Step *step);

static inline Value values_get(const Values *values, unsigned item) {
    return item != NO_REGISTER && (values->known >> item & 1) ? values->items[item] : (Value){0};
}

static inline bool values_has_numbers(const Knowledge *knowledge) {
    return !knowledge->arch->scan;
}

static inline uint64_t values_wrap(const Knowledge *knowledge, uint64_t number) {
    return knowledge->arch->bits == 32 ? (uint32_t)number : number;
}

/* The registers that an instruction writes, by bit. */
static inline uint32_t values_changed_by(const Scan *scan) {
    bool sets_operand = scan->move != MOVE_NONE && scan->move <= MOVE_LOAD;
    return scan->overwritten | (sets_operand ? 1u << scan->operand : 0);
}

/* The address that a step's memory operand names, leaving out any index. */
bool values_address(const Trace *trace, const Values *values, const Step *step, uint64_t *address);
/* Whether an operand's base register must hold the GOT's address, whatever is known of it. */
bool values_implies_got(const Knowledge *knowledge, const Scan *scan);
/* Whether a step's immediate is an address in the image, rather than a number that resembles one.
 */
bool values_immediate_is_address(const Trace *trace, const Step *step);
/* The address that a word is sure to hold. */
bool values_fixed_pointer(const Knowledge *knowledge, uint64_t slot, uint64_t *target);

/* Where an indirect call or jump goes, as knowledge_callee would say, or 0. `slot` is the one word
 * from which it takes its target, or 0. */
uint64_t values_callee(const Trace *trace, const Values *values, const Scan *scan, uint64_t *slot);
/* Whether the stack pointer is back where it was on entry. */
bool values_frame_is_gone(const Trace *trace, const Values *values);
