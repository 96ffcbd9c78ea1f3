#include "engine/decompile/unravel/unravel.h"

#include <inttypes.h>

#include "engine/decompile/simplify/simplify.h"

enum { MOST_DISPATCHERS = 6, MOST_NAMED = 6, FARTHEST_LOAD = 64, MOST_ROUNDS = 3 };

bool unravel_is_same(const Value *a, const Value *b) {
    if (a == b) return true;
    if (a->op != IR_LOAD || b->op != IR_LOAD || a->node != b->node || a->size != b->size ||
        a->in[0] != b->in[0])
        return false;
    unsigned passed = 0;
    vec_each (value, &a->node->values) {
        bool is_either = *value == a || *value == b;
        if (passed && is_either) return true;
        if (passed && (ssa_has_effect(*value) || passed > FARTHEST_LOAD)) break;
        passed += passed || is_either;
    }
    return false;
}

/* What a value is made of, in short. Nothing is to be found unless an operand occurs twice. */
typedef struct {
    uint64_t operands; /* A bit for the hash of each. */
    uint8_t operations;
    bool repeats, has_bitwise, has_product;
} Makeup;

static Makeup makeup_of(const Value *value, const Makeup *known, uint32_t known_count) {
    if (ssa_is_const(value)) return (Makeup){0};
    if (ssa_is_pure(value) && value->id < known_count && known[value->id].operands)
        return known[value->id];
    const Value *source = value->op == IR_LOAD ? value->in[0] : value;
    return (Makeup){(uint64_t)1 << (source->id + (source != value)) % 64};
}

static Makeup combine(const Value *value, const Makeup *known, uint32_t known_count) {
    Makeup all = {.operations = 1, .has_bitwise = value->op >= IR_NOT && value->op <= IR_XOR};
    for (uint32_t i = 0; i < value->count; i++) {
        Makeup part = makeup_of(value->in[i], known, known_count);
        all.repeats |= part.repeats || all.operands & part.operands;
        all.has_product |= part.has_product || (value->op == IR_MUL && i && part.operands);
        all.operands |= part.operands;
        all.operations = (uint8_t)MIN(all.operations + part.operations, UINT8_MAX);
        all.has_bitwise |= part.has_bitwise;
    }
    return all;
}

static bool is_test(const Value *value) {
    return (value->op >= IR_EQ && value->op <= IR_SLE) || value->op == IR_SREM ||
           ssa_is_by_const(value, IR_AND);
}

bool unravel_terms(Ssa *ssa, bool takes_mixtures) {
    if (!ssa->is_swept) ssa_sweep(ssa);
    uint32_t count = ssa->values.count;
    Makeup *makeups = arena_new(ssa->arena, Makeup, count);
    bool has_changed = false;
    vec_each (node, &ssa->nodes) {
        /* What is made goes to a list of its own, and then before the value that it replaces. */
        for (uint32_t i = 0; i < (*node)->values.count; i++) {
            Value *value = (*node)->values.items[i];
            if (!ssa_is_pure(value) || value->lane) continue;
            if (has_changed) ssa_resolve_operands(value);
            Makeup makeup = combine(value, makeups, count);
            if (value->id < count) makeups[value->id] = makeup;
            if (!makeup.repeats || makeup.operations < 3) continue;
            ssa->address = value->address;
            Value *simpler = is_test(value) && (makeup.has_product || makeup.has_bitwise)
                                 ? unravel_predicate(ssa, value)
                                 : NULL;
            AddressVec *places = simpler ? &ssa->unravelled.predicates : &ssa->unravelled.mixtures;
            /* What is left of a mixture may be a plain sum that has its terms several times. */
            if (!simpler && takes_mixtures &&
                (makeup.has_bitwise || ssa->unravelled.mixtures.count)) {
                ValueVec *values = &(*node)->values, rest = {0};
                uint32_t end = values->count;
                ssa->cursor = *node;
                ssa_forget_shared(ssa, 0);
                simpler = unravel_mixture(ssa, value);
                uint32_t made = values->count - end;
                vec_append(ssa->arena, &rest, values->items + end, made);
                memmove(values->items + i + made, values->items + i, (end - i) * sizeof(Value *));
                if (made) memcpy(values->items + i, rest.items, made * sizeof(Value *));
                i += made;
            }
            if (!simpler) continue;
            vec_push(ssa->arena, places, value->address);
            ssa_replace(ssa, value, simpler);
            has_changed = true;
        }
    }
    if (has_changed) ssa_sweep(ssa);
    return has_changed;
}

static void tell(Ssa *ssa, AddressVec *places, const char *what) {
    Text list = {ssa->arena};
    unsigned count = 0;
    vec_sort(places, vec_by_key);
    vec_each (place, places) {
        if ((place == places->items || place[-1] != *place) && count++ < MOST_NAMED)
            text_format(&list, "%s0x%" PRIx64, list.length ? ", " : "", *place);
    }
    if (count > MOST_NAMED) text_format(&list, " and %u more", count - MOST_NAMED);
    if (count) ssa_warn(ssa, "%s, at %s", what, list.data);
}

void unravel_flow(Ssa *ssa) {
    if (ssa->is_raw) return;
    /* A table of cases is found by the global pointer, which a loop may load again and again. */
    if (ssa->convention->global_pointer) {
        ssa->changed = false;
        ssa_sweep_rings(ssa);
        if (ssa->changed) simplify(ssa, 0);
    }
    if (unravel_slot(ssa)) simplify(ssa, 0);
    for (unsigned i = 0; i < MOST_DISPATCHERS; i++) {
        /* A test that is decided may have been all that kept a state from being a constant. */
        bool has_changed = unravel_dispatcher(ssa) || unravel_terms(ssa, false);
        if (!has_changed) break;
        ssa_end_pass(ssa, "unravel_flow");
        simplify(ssa, 1);
    }
}

void unravel_values(Ssa *ssa) {
    if (ssa->is_raw) return;
    for (unsigned i = 0; i < MOST_ROUNDS && unravel_terms(ssa, true); i++) {
        ssa_end_pass(ssa, "unravel_terms");
        simplify(ssa, 2);
    }
    tell(ssa, &ssa->unravelled.dispatchers, "a dispatcher on a state variable was undone");
    tell(ssa, &ssa->unravelled.predicates, "tests that always come out the same were left out");
    tell(ssa, &ssa->unravelled.mixtures, "mixed boolean arithmetic was simplified");
}
