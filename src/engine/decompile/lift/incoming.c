/* Arguments that are not in registers. Storing them into the frame at the entry lets one mechanism
 * serve all: a slot that no pointer reaches becomes the parameter again, and any other keeps it. */
#include "engine/decompile/lift/lift.h"

enum { SPILLED_WORDS = 16 };

static Value *frame(Ssa *ssa, int64_t offset) {
    return ssa_leaf(ssa, SSA_FRAME, ssa->word_size, (uint64_t)offset);
}

static void store_parameter(Ssa *ssa, unsigned slot, unsigned size) {
    Value *parameter = ssa_leaf(ssa, SSA_PARAMETER, size, slot);
    Value *whole = ssa_resize(ssa, parameter, MAX(size, ssa->word_size), false);
    ssa_store(ssa, frame(ssa, call_stack_offset(ssa, slot)), whole)->is_push = true;
}

/* A struct that is passed by value may be read by one string instruction. */
static uint64_t copied_slots(const Ssa *ssa, const Value *copy) {
    if (copy->in[1]->op != SSA_FRAME || !ssa_is_const(copy->in[2]) ||
        copy->in[2]->immediate > SLOT_COUNT)
        return 0;
    uint64_t first =
        (copy->in[1]->immediate - (uint64_t)call_stack_offset(ssa, SLOT_STACK)) / ssa->word_size;
    uint64_t count = copy->in[2]->immediate * copy->immediate / ssa->word_size;
    if (first >= SLOT_COUNT || SLOT_STACK + first + count >= SLOT_COUNT) return 0;
    return (call_slot_bit((unsigned)count) - 1) << (SLOT_STACK + first);
}

/* In a survey, whatever is loaded from there may be a parameter. */
static void store_loaded(Ssa *ssa, FrameFacts *facts) {
    uint64_t any = 0, wide = 0;
    for (uint32_t i = 0, count = ssa->values.count; i < count; i++) {
        const Value *load = ssa->values.items[i];
        if (load->op == IR_COPY) any |= copied_slots(ssa, load);
        if (load->op != IR_LOAD || load->in[0]->op != SSA_FRAME) continue;
        uint64_t word = (load->in[0]->immediate - (uint64_t)call_stack_offset(ssa, SLOT_STACK)) /
                        ssa->word_size;
        if (word >= SLOT_COUNT - SLOT_STACK - 1) continue;
        uint64_t bit = call_slot_bit(SLOT_STACK + (unsigned)word);
        any |= load->size > ssa->word_size ? 3 * bit : bit;
        if (load->is_argument) continue;
        facts->loaded_slots |= bit;
        if (load->size > ssa->word_size) wide |= bit;
    }
    wide &= ~(facts->loaded_slots >> 1);
    for (unsigned slot = SLOT_STACK; slot < SLOT_COUNT; slot++) {
        if (!(any & call_slot_bit(slot))) continue;
        bool is_wide = wide & call_slot_bit(slot);
        store_parameter(ssa, slot, is_wide ? 8 : ssa->word_size);
        slot += is_wide;
    }
}

static void spill(Ssa *ssa, Value *to, unsigned count, bool are_floats) {
    ssa_emit(ssa, SSA_VA_SPILL, 0, to, ssa_const(ssa, 4, count), NULL)->immediate = are_floats;
}

/* The function saves its unnamed registers in a row. One spill stands for all those stores. */
static void spill_registers(Ssa *ssa, unsigned slot, unsigned end) {
    uint32_t reg = slot < end ? call_argument_register(ssa->convention, slot) : NONE;
    for (uint32_t i = 0, count = ssa->values.count; reg != NONE && i < count; i++) {
        const Value *store = ssa->values.items[i];
        if (store->op != IR_STORE || store->in[0]->op != SSA_FRAME) continue;
        if (store->in[1]->op != SSA_INPUT || store->in[1]->immediate != reg) continue;
        spill(ssa, store->in[0], end - slot, call_is_float_slot(slot));
        return;
    }
}

void lift_store_arguments(Ssa *ssa, FrameFacts *facts) {
    const Parameters *parameters = ssa->parameters;
    ValueVec old = ssa_reopen(ssa, ssa->nodes.items[0]);
    ssa->address = ssa->cursor->address;
    if (!parameters) store_loaded(ssa, facts);
    for (uint32_t i = 0; parameters && i < parameters->ports.count; i++) {
        const Port *port = &parameters->ports.items[i];
        if (port->slot >= SLOT_STACK) store_parameter(ssa, port->slot, port->size);
    }
    if (parameters && parameters->is_variadic) {
        SlotCursor cursor = call_cursor_after(ssa->decompiler, parameters);
        spill_registers(ssa, cursor.integers, ssa->convention->standard_integers);
        spill(ssa, frame(ssa, call_stack_offset(ssa, SLOT_STACK + cursor.words)), SPILLED_WORDS,
              false);
        spill_registers(ssa, SLOT_FLOATS + cursor.floats,
                        SLOT_FLOATS + ssa->convention->standard_floats);
    }
    bool has_stored = ssa->cursor->values.count;
    vec_each (value, &old) ssa_append(ssa, *value);
    if (has_stored) ssa_sweep(ssa);
}
