/* Arguments that are not in registers. Storing them into the frame at the entry lets one mechanism
 * serve all: a slot that no pointer reaches becomes the parameter again, and any other keeps it. */
#include "engine/decompile/lift/lift.h"

enum { SPILLED_WORDS = 16, MOST_WORDS = 1 << 12 };

static Value *frame(Ssa *ssa, int64_t offset) {
    return ssa_leaf(ssa, SSA_FRAME, ssa->word_size, (uint64_t)offset);
}

Value *lift_parameter(Ssa *ssa, const Port *port) {
    const Port *first = port;
    while (first->continues) first--;
    if (!port->whole || port->kind != PORT_VALUE)
        return ssa_leaf(ssa, SSA_PARAMETER, port->size, call_port_key(port));
    Value *whole = ssa_leaf(ssa, SSA_PARAMETER, ssa->word_size, call_port_key(first));
    Value *member = ssa_emit(ssa, IR_LOAD, port->size,
                             ssa_with_const(ssa, IR_ADD, whole, port->position), NULL, NULL);
    member->is_member = true;
    return member;
}

static void push(Ssa *ssa, int64_t offset, Value *value) {
    ssa_store(ssa, frame(ssa, offset), value)->is_push = true;
}

static void store_parameter(Ssa *ssa, const Port *port, Value **word) {
    Value *value = lift_parameter(ssa, port);
    int64_t offset = call_stack_offset(ssa, port->slot);
    if (port->kind == PORT_X87) {
        push(ssa, offset, ssa_convert(ssa, IR_EXTENDED_SIGNIFICAND, 8, value, 0));
        push(ssa, offset + 8,
             ssa_resize(ssa, ssa_convert(ssa, IR_EXTENDED_EXPONENT, 2, value, 0), ssa->word_size,
                        false));
        return;
    }
    bool shares_word = *word && port[-1].slot == port->slot;
    *word =
        call_pack(ssa, shares_word ? *word : NULL, MAX(port->size, ssa->word_size), port, value);
    push(ssa, offset, *word);
}

/* A large struct is not copied to the frame. What points into it there points into the parameter.
 */
static void redirect_to_block(Ssa *ssa, const Port *port) {
    Value *block = lift_parameter(ssa, port);
    /* One that came partly in registers is put together in the frame, by the function itself. */
    if (port->whole && port->position) {
        ssa_emit(ssa, SSA_MEMMOVE, 0, frame(ssa, call_stack_offset(ssa, SLOT_STACK)),
                 ssa_with_const(ssa, IR_ADD, block, port->position),
                 ssa_const(ssa, ssa->word_size, port->whole->size - port->position));
        return;
    }
    for (uint32_t i = 0, count = ssa->values.count; i < count; i++) {
        Value *user = ssa->values.items[i];
        for (uint32_t k = 0; k < user->count; k++) {
            uint64_t position = user->in[k]->immediate + port->position -
                                (uint64_t)call_stack_offset(ssa, port->slot);
            if (user->in[k]->op == SSA_FRAME &&
                position < (port->type->target->size ? port->type->target->size
                                                     : MOST_WORDS * ssa->word_size))
                user->in[k] = ssa_with_const(ssa, IR_ADD, block, position);
        }
    }
    ssa->is_swept = false;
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
        facts->loads_beyond |=
            word >= SLOT_COUNT - SLOT_STACK - 1 && word < MOST_WORDS && !load->is_argument;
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
        push(ssa, call_stack_offset(ssa, slot),
             ssa_leaf(ssa, SSA_PARAMETER, is_wide ? 8 : ssa->word_size, slot));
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
    Value *word = NULL;
    for (uint32_t i = 0; parameters && i < parameters->ports.count; i++) {
        const Port *port = &parameters->ports.items[i];
        if (port->kind == PORT_BLOCK || port->kind == PORT_REST) {
            redirect_to_block(ssa, port);
        } else if (port->slot >= SLOT_STACK && port->slot < SLOT_REGISTERS) {
            store_parameter(ssa, port, &word);
        }
    }
    if (parameters && parameters->is_variadic) {
        SlotCursor cursor = parameters->rest;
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
