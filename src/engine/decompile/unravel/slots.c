/* A state variable stays in memory if it lies above an object whose address is taken. Here its
 * loads get the values that were stored. */
#include <inttypes.h>

#include "engine/decompile/ssa/cells.h"
#include "engine/decompile/unravel/states.h"
#include "engine/decompile/unravel/unravel.h"

enum { FEWEST_STORES = 3, MOST_TRIED = 4 };

typedef struct {
    const Value *address;
    unsigned size;
    /* It gets only large, arbitrary numbers. No field or element does, so no pointer leads to it.
     */
    bool is_alone;
} Slot;

static bool is_access(const Value *value, const Slot *slot) {
    return (value->op == IR_LOAD || value->op == IR_STORE) && value->in[0] == slot->address;
}

static bool overlaps(const Value *access, const Slot *slot) {
    int64_t distance = (int64_t)(access->in[0]->immediate - slot->address->immediate);
    return distance < slot->size &&
           -distance < (access->op == IR_LOAD ? access : access->in[1])->size;
}

/* Counts the arbitrary numbers that a stored value is made of. False if it is no state. */
static bool is_state(const Value *value, const Slot *slot, unsigned depth, uint32_t *arbitrary) {
    *arbitrary += ssa_is_const(value) && states_is_arbitrary(value->immediate, value->size);
    if (ssa_is_const(value) || is_access(value, slot) || ssa_is_bool(value)) return true;
    bool is_closed = depth && (ssa_is_pure(value) || value->op == SSA_PHI);
    for (uint32_t i = 0; is_closed && i < value->count; i++)
        is_closed = is_state(value->in[i], slot, depth - 1, arbitrary);
    return is_closed;
}

static bool holds_state(const Ssa *ssa, Slot *slot) {
    uint32_t stores = 0, arbitrary_stores = 0, accesses = 0;
    vec_each (item, &ssa->values) {
        const Value *value = *item;
        if ((value->op != IR_LOAD && value->op != IR_STORE) || value->in[0]->op != SSA_FRAME ||
            !overlaps(value, slot))
            continue;
        uint32_t arbitrary = 0;
        if (!is_access(value, slot) ||
            (value->op == IR_LOAD ? value : value->in[1])->size != slot->size ||
            (value->op == IR_STORE && !is_state(value->in[1], slot, 5, &arbitrary)))
            return false;
        accesses++;
        stores += value->op == IR_STORE;
        arbitrary_stores += arbitrary > 0;
    }
    slot->is_alone = accesses == slot->address->uses && arbitrary_stores == stores;
    return stores >= FEWEST_STORES;
}

static bool may_change(const Value *value, const Slot *slot) {
    return !slot->is_alone && ssa_has_effect(value) &&
           !(value->op == IR_STORE && value->in[0]->op == SSA_FRAME);
}

/* Whether each load comes after a store, with nothing between that could change the slot. */
static bool is_always_known(Ssa *ssa, const Slot *slot) {
    bool *is_lost = arena_new(ssa->arena, bool, ssa->nodes.count); /* At a node's end. */
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        vec_each (item, &ssa->nodes) {
            const Node *node = *item;
            bool lost = !node->predecessors.count;
            ssa_spend(ssa, 1 + node->values.count);
            vec_each (before, &node->predecessors) lost |= is_lost[(*before)->index];
            vec_each (value, &node->values) {
                if (lost && (*value)->op == IR_LOAD && is_access(*value, slot)) return false;
                lost = is_access(*value, slot) ? false : lost || may_change(*value, slot);
            }
            has_changed |= lost != is_lost[node->index];
            is_lost[node->index] = lost;
        }
    }
    return true;
}

static void forward(Ssa *ssa, const Slot *slot) {
    Cells cells = cells_new(ssa, 1);
    vec_each (node, &ssa->nodes) {
        ValueVec old = ssa_reopen(ssa, *node);
        vec_each (item, &old) {
            Value *value = *item;
            bool is_own = is_access(value, slot);
            if (is_own && value->op == IR_STORE) *cells_of(&cells, *node) = value->in[1];
            if (is_own && value->op == IR_LOAD)
                ssa_replace(ssa, value, cells_read(&cells, *node, 0, slot->size));
            if (!is_own || (value->op == IR_STORE && !slot->is_alone)) ssa_append(ssa, value);
        }
    }
    cells_finish(&cells);
    ssa_sweep(ssa);
    if (slot->is_alone)
        ssa_warn(ssa, "local_%" PRIx64 " is taken for a state variable that no pointer leads to",
                 -slot->address->immediate);
}

bool unravel_slot(Ssa *ssa) {
    if (!ssa->is_swept) ssa_sweep(ssa);
    Map tests = {0};
    unsigned tried = 0;
    vec_each (node, &ssa->nodes) {
        const Value *load =
            (*node)->loop && states_has_test(*node) ? states_source((*node)->end->in[0]) : NULL;
        if (!load || load->op != IR_LOAD) continue;
        uint32_t before = map_get(&tests, load->in[0]->id) + 1,
                 after = before + (*node)->successors.count - 1;
        map_put(ssa->arena, &tests, load->in[0]->id, after - 1);
        if (before >= FEWEST_STORES || after < FEWEST_STORES) continue;
        Slot slot = {load->in[0], load->size};
        if (holds_state(ssa, &slot) && is_always_known(ssa, &slot)) {
            forward(ssa, &slot);
            return true;
        }
        if (++tried == MOST_TRIED) break;
    }
    return false;
}
