#include "engine/decompile/print/listing.h"

#include <inttypes.h>

#include "base/escape.h"

typedef struct {
    Ssa *ssa;
    const char **names; /* By id, for the values that are not constants. */
    bool *is_shown;     /* By id; NULL if all are. */
    SsaListing listing;
} Lister;

static void name_values(Lister *lister) {
    Ssa *ssa = lister->ssa;
    uint32_t number = 0;
    vec_each (node, &ssa->nodes) {
        for (unsigned list = 0; list < 2; list++) {
            vec_each (value, list ? &(*node)->values : &(*node)->phis) {
                if ((*value)->uses)
                    lister->names[(*value)->id] = arena_format(ssa->arena, "v%u", ++number);
            }
        }
    }
    vec_each (value, &ssa->values) {
        const Port *port = call_port_of(ssa, *value);
        if (!port) continue;
        number = 0;
        for (const Port *at = ssa->parameters->ports.items; at <= port; at++)
            number += !at->continues && at->kind != PORT_RESULT;
        lister->names[(*value)->id] = arena_format(ssa->arena, "a%u", number);
    }
}

static void add_operand(const Lister *lister, Text *out, const Value *value) {
    const Ssa *ssa = lister->ssa;
    const char *name = lister->names[value->id];
    if (value->op == SSA_ADDRESS)
        name = program_name_at(ssa->program, value->immediate, ssa->arena);
    if (value->op == SSA_IMPORT) name = ssa->image->imports.items[value->immediate].name;
    if (name) {
        text_add_visible(out, name, strlen(name));
    } else if (value->op == SSA_FRAME) {
        bool is_below = (int64_t)value->immediate < 0;
        text_format(out, "frame%c0x%" PRIx64, is_below ? '-' : '+',
                    is_below ? -value->immediate : value->immediate);
    } else if (value->op == SSA_PARAMETER) {
        text_format(out, "p%" PRIu64, value->immediate);
    } else if (value->op == SSA_INPUT) {
        text_format(out, "in_%s", ssa->semantics->registers[value->immediate].name);
    } else if (value->op == SSA_ADDRESS || ssa_is_const(value)) {
        text_format(out, value->immediate > 9 ? "0x%" PRIx64 : "%" PRIu64, value->immediate);
    } else {
        text_add(out, ssa_op_name(value->op));
    }
}

static void add_targets(Text *out, const Node *node) {
    vec_each (label, &node->cases)
        text_format(out, ", 0x%" PRIx64 ": b%u", label->value, label->target->index);
    if (node->fallback) text_format(out, ", default: b%u", node->fallback->index);
    for (uint32_t i = 0; !node->cases.count && i < node->successors.count; i++)
        text_format(out, ", b%u", node->successors.items[i]->index);
}

static void add_value(Lister *lister, const Node *node, const Value *value) {
    if (lister->is_shown && !lister->is_shown[value->id]) return;
    Text out = {lister->ssa->arena};
    text_add(&out, "  ");
    if (lister->names[value->id])
        text_format(&out, "%s:%u = ", lister->names[value->id], 8u * value->size);
    text_add(&out, value->op == IR_OPAQUE ? ssa_opaque_name(value) : ssa_op_name(value->op));
    if (value->lane) text_format(&out, ".%ux%u", 8u * value->lane, 8u / value->lane);
    if (value->op == IR_STORE) text_format(&out, ".%u", 8u * value->in[1]->size);
    for (uint32_t i = 0; i < value->count; i++) {
        text_add(&out, i ? ", " : " ");
        if (value->op == SSA_PHI) text_format(&out, "b%u: ", node->predecessors.items[i]->index);
        add_operand(lister, &out, value->in[i]);
    }
    if (value->op == IR_EXTRACT || value->op == IR_INSERT || value->op == SSA_RESULT)
        text_format(&out, " at %" PRIu64, value->immediate);
    if (value == node->end) add_targets(&out, node);
    vec_push(out.arena, &lister->listing.lines, {value->address, out.data});
}

static void add_node(Lister *lister, const Node *node) {
    Arena *arena = lister->ssa->arena;
    uint32_t before = lister->listing.lines.count;
    vec_push(arena, &lister->listing.lines,
             {node->address, arena_format(arena, "b%u:", node->index)});
    vec_each (phi, &node->phis) add_value(lister, node, *phi);
    vec_each (value, &node->values) add_value(lister, node, *value);
    if (node->end) add_value(lister, node, node->end);
    if (lister->is_shown && lister->listing.lines.count == before + 1)
        lister->listing.lines.count--;
    if (!lister->is_shown && !node->end && node->successors.count) {
        vec_push(
            arena, &lister->listing.lines,
            {node->address, arena_format(arena, "  jump b%u", node->successors.items[0]->index)});
    }
}

/* For each value, by id, those that a slice goes on to. */
static ValueVec *find_neighbours(Ssa *ssa, bool goes_forward) {
    ValueVec *neighbours = arena_new(ssa->arena, ValueVec, ssa->values.count);
    vec_each (value, &ssa->values) {
        for (uint32_t i = 0; i < (*value)->count; i++) {
            Value *operand = (*value)->in[i];
            vec_push(ssa->arena, &neighbours[(goes_forward ? operand : *value)->id],
                     goes_forward ? *value : operand);
        }
    }
    return neighbours;
}

static bool mark_slice(Lister *lister, Slice slice) {
    Ssa *ssa = lister->ssa;
    const ValueVec *neighbours = find_neighbours(ssa, slice.direction == SLICE_FORWARD);
    ValueVec reached = {0};
    lister->is_shown = arena_new(ssa->arena, bool, ssa->values.count);
    vec_each (value, &ssa->values) {
        const char *name = lister->names[(*value)->id];
        if (slice.value ? !name || !text_equal(name, slice.value)
                        : !(*value)->node || (*value)->address != slice.address)
            continue;
        lister->is_shown[(*value)->id] = true;
        vec_push(ssa->arena, &reached, *value);
    }
    for (uint32_t i = 0; i < reached.count; i++) {
        vec_each (next, &neighbours[reached.items[i]->id]) {
            if (!lister->is_shown[(*next)->id]) vec_push(ssa->arena, &reached, *next);
            lister->is_shown[(*next)->id] = true;
        }
    }
    return reached.count;
}

SsaListing listing_print(Ssa *ssa, Slice slice) {
    if (!ssa->is_swept) ssa_sweep(ssa);
    Lister lister = {ssa, arena_new(ssa->arena, const char *, ssa->values.count)};
    name_values(&lister);
    if (slice.direction != SLICE_NONE && !mark_slice(&lister, slice)) {
        return (SsaListing){"the SSA form has no such value; list it without a slice to see its "
                            "values and their addresses"};
    }
    vec_each (node, &ssa->nodes) add_node(&lister, *node);
    return lister.listing;
}
