#include "engine/decompile/calls/pairs.h"

#include "engine/decompile/simplify/rules.h"

enum { MAX_VISITS = 16 };

static bool may_start_pair(const Convention *convention, uint64_t slot) {
    if (slot >= SLOT_STACK) return slot + 1 < SLOT_COUNT && !(convention->aligns_pairs && slot % 2);
    return convention->aligns_pairs && slot % 2 == 0 && slot < convention->standard_integers;
}

/* The first slot of two words that a value puts together, as a bit; or 0. */
static uint64_t joined_slots(const Ssa *ssa, const Value *value) {
    if (value->size != 8 || !rules_is_pair(value) || value->in[0]->op != IR_ZEXT) return 0;
    const Value *low = value->in[0]->in[0], *high = value->in[1];
    if (low->op != SSA_PARAMETER || high->op != SSA_PARAMETER || low->size != 4) return 0;
    uint64_t first = (ssa->image->big_endian ? high : low)->immediate;
    return may_start_pair(ssa->convention, first) &&
                   (ssa->image->big_endian ? low : high)->immediate == first + 1
               ? call_slot_bit((unsigned)first)
               : 0;
}

void pairs_find_joined(const Ssa *ssa, Survey *survey) {
    if (ssa->word_size != 4 || survey->is_variadic) return;
    vec_each (item, &ssa->values) {
        const Value *user = *item;
        /* Neighbours are stored together, and worked on as the lanes of a vector. */
        if (user->lane || user->op == IR_STORE || user->op == IR_RETURN) continue;
        bool is_float = ssa_is_pure(user) && ir_ops[user->op].operand_class == IR_CLASS_FLOAT;
        for (uint32_t i = 0; i < user->count; i++) {
            uint64_t slots = joined_slots(ssa, user->in[i]);
            const Port *port = user->op == IR_CALL && i ? call_port_at(user->call, i - 1) : NULL;
            const Type *passed = port ? port->type
                                 : user->op == IR_CALL && i && !user->call->has_candidates
                                     ? user->call->types[i - 1]
                                     : NULL;
            survey->wide_slots |= slots;
            if (is_float || (passed && passed->kind == TYPE_FLOAT)) survey->double_slots |= slots;
        }
    }
}

static bool are_halves(const Value *low, const Value *high) {
    if (ssa_is(high, IR_SAR)) return ssa_is_number(high->in[1], 31) && high->in[0] == low;
    if (high->op != IR_EXTRACT || high->immediate != 4) return false;
    const Value *whole = high->in[0];
    if (ssa_is_pure(whole) && ir_ops[whole->op].result_class == IR_CLASS_FLOAT) return false;
    /* The lower half of a sum is computed on its own. */
    return low->op == IR_EXTRACT ? low->in[0] == whole && !low->immediate && whole->op != IR_LOAD
                                 : low->op == whole->op && (low->op == IR_ADD || low->op == IR_SUB);
}

uint64_t pairs_find_split(const Ssa *ssa, const Value *call) {
    uint64_t slots = 0;
    bool is_big = ssa->image->big_endian;
    for (uint32_t i = 1; ssa->word_size == 4 && i + 1 < call->count; i++) {
        uint32_t slot = call->call->slots[i - 1];
        if (may_start_pair(ssa->convention, slot) && call->call->slots[i] == slot + 1 &&
            are_halves(call->in[i + is_big], call->in[i + !is_big]))
            slots |= call_slot_bit(slot);
    }
    return slots;
}

static bool passes(const Survey *survey, unsigned slot, Endpoint sink) {
    uint64_t key = survey_key((Endpoint){NONE, slot});
    for (uint32_t i = survey_first_link(survey, key);
         i < survey->links.count && survey->keys[i] == key; i++) {
        const Link *link = &survey->links.items[i];
        if (!link->is_derived && survey_key(link->sink) == survey_key(sink)) return true;
    }
    return false;
}

static bool is_passed_on(Decompiler *decompiler, uint32_t function, unsigned slot,
                         unsigned *visits) {
    const Survey *survey = survey_of(decompiler, function);
    uint64_t key = survey_key((Endpoint){NONE, slot});
    for (uint32_t i = survey_first_link(survey, key);
         i < survey->links.count && survey->keys[i] == key; i++) {
        const Link *link = &survey->links.items[i];
        Endpoint sink = link->sink;
        if (link->is_derived || sink.function == NONE || sink.function == function ||
            !may_start_pair(decompiler->convention, sink.port) ||
            !passes(survey, slot + 1, (Endpoint){sink.function, sink.port + 1}))
            continue;
        const Survey *next = survey_of(decompiler, sink.function);
        if (next->wide_slots & ~next->double_slots & call_slot_bit(sink.port) ||
            (++*visits < MAX_VISITS && is_passed_on(decompiler, sink.function, sink.port, visits)))
            return true;
    }
    return false;
}

bool pairs_is_passed_on(Decompiler *decompiler, uint32_t function, unsigned slot) {
    unsigned visits = 0;
    return may_start_pair(decompiler->convention, slot) &&
           is_passed_on(decompiler, function, slot, &visits);
}
