/* Runs the steps on a stack of expressions. Before a statement, and at the end of a node, what is
 * still on the stack goes into temporaries, and simplify/inlining.c puts most of it back. Where
 * paths meet with different values, each assigns its own to a slot. */
#include <inttypes.h>

#include "engine/csharp/lift/lift.h"

enum { DEEPEST_PUSHED = 100 };

typedef struct {
    Expr **items;
    uint32_t count;
} Values;

typedef struct {
    Values in, out;
    uint32_t first_step;
} Stacks;

static Statement *add(Routine *routine, Node *node, StatementKind kind, uint64_t address,
                      Expr *value) {
    vec_push(routine->arena, &node->body->statements,
             statement_new(routine->arena, kind, address, value));
    return vec_last(&node->body->statements);
}

/* An address is kept as the place that it is, so that few references need a variable. */
static Expr *stabilize(Lifter *lifter, Expr *value, uint32_t number) {
    Routine *routine = lifter->routine;
    const Local *local = cs_local(value);
    if ((value->kind <= CS_METHOD && !value->count) ||
        (local && (local->kind == LOCAL_TEMPORARY || local->kind == LOCAL_CAUGHT ||
                   local->kind == LOCAL_THIS || local->closure ||
                   (local->kind == LOCAL_PARAMETER && local->type->kind == ELEMENT_REFERENCE))))
        return value;
    if (value->kind == CS_ADDRESS && value->in[0]->kind >= CS_LOCAL &&
        value->in[0]->kind <= CS_TARGET) {
        Expr *place = value->in[0];
        for (uint32_t i = 0; i < place->count; i++)
            place->in[i] = stabilize(lifter, place->in[i], number);
        return value;
    }
    Local *temporary =
        cs_new_local(routine, LOCAL_TEMPORARY, value->type, lifter->step->address, number);
    if (value->type->is_pinned)
        temporary->type = cil_type_new(
            routine->arena, (CilType){value->type->kind, .element = value->type->element});
    add(routine, lifter->node, STATEMENT_DO, lifter->step->address,
        cs_assign(routine, cs_variable(routine, temporary), value));
    return cs_variable(routine, temporary);
}

void cs_spill(Lifter *lifter) {
    work_spend(&lifter->routine->job->work, lifter->stack.count);
    for (uint32_t i = 0; i < lifter->stack.count; i++)
        lifter->stack.items[i] = stabilize(lifter, lifter->stack.items[i], i);
}

void cs_push(Lifter *lifter, Expr *value) {
    vec_push(lifter->routine->arena, &lifter->stack, value);
    if (value->depth > DEEPEST_PUSHED) cs_spill(lifter);
}

Expr **cs_pop_many(Lifter *lifter, uint32_t count) {
    if (count > lifter->stack.count)
        cs_fail(lifter->routine->job, "the stack is empty at 0x%" PRIx64, lifter->step->address);
    return lifter->stack.items + (lifter->stack.count -= count);
}

Expr *cs_pop(Lifter *lifter) {
    return *cs_pop_many(lifter, 1);
}

Statement *cs_emit(Lifter *lifter, Expr *value) {
    cs_spill(lifter);
    return add(lifter->routine, lifter->node, STATEMENT_DO, lifter->step->address, value);
}

static void end_with_test(Lifter *lifter, Expr *test) {
    if (lifter->node->successors.count == 1) {
        lifter->node->cases.count = 0;
        lifter->node->fallback = NULL;
        cs_emit(lifter, test);
    } else {
        lifter->node->body->test = test;
    }
}

static void lift_step(Lifter *lifter, NodeVec *returning) {
    Routine *routine = lifter->routine;
    const IlOperation *operation = &lifter->step->operation;
    if (lifter->step->role == ROLE_ALWAYS) {
        cs_emit(lifter, cs_pop(lifter));
        return;
    }
    switch (operation->kind) {
    case IL_JUMP: break;
    case IL_LEAVE:
    case IL_END_FINALLY:
        cs_spill(lifter);
        lifter->stack.count = 0;
        break;
    case IL_IF_TRUE: end_with_test(lifter, cs_truth(routine, cs_pop(lifter))); break;
    case IL_IF_FALSE:
        end_with_test(lifter, cs_not(routine, cs_truth(routine, cs_pop(lifter))));
        break;
    case IL_IF: {
        Expr **pair = cs_pop_many(lifter, 2);
        end_with_test(
            lifter, cs_compare(routine, operation->sign, operation->is_unsigned, pair[0], pair[1]));
        break;
    }
    case IL_SWITCH: end_with_test(lifter, cs_pop(lifter)); break;
    case IL_RETURN:
    case IL_END_FILTER: {
        if (returning && operation->kind == IL_RETURN) {
            vec_push(routine->arena, returning, lifter->node);
            break;
        }
        bool has_value = operation->kind == IL_END_FILTER || !lifter->code->returns_nothing ||
                         (lifter->step->member && lifter->step->member->parameters.count);
        Statement *statement = cs_emit(lifter, has_value ? cs_pop(lifter) : NULL);
        statement->kind = STATEMENT_RETURN;
        statement->ends_flow = true;
        break;
    }
    case IL_THROW:
    case IL_RETHROW:
        cs_emit(lifter, cs_new(routine, CS_THROW, CS_TYPE(VOID),
                               operation->kind == IL_THROW ? cs_pop(lifter) : NULL, NULL))
            ->ends_flow = true;
        break;
    default: cs_lift_operation(lifter);
    }
}

/* Assigns what `from` leaves to the slots of `to`, on an edge of its own if it has others. */
static void fill_slots(Lifter *lifter, Node *from, Values out, Node *to, Values in) {
    Routine *routine = lifter->routine;
    if (out.count != in.count)
        cs_fail(routine->job, "paths meet at 0x%" PRIx64 " with stacks of different heights",
                to->address);
    for (uint32_t i = 0; i < in.count; i++) {
        if (cs_equal(in.items[i], out.items[i])) continue;
        if (from->successors.count > 1) {
            from = graph_split_edge(&routine->job->work, &lifter->code->nodes, from, to);
            from->body = arena_new(routine->arena, Body, 1);
        }
        add(routine, from, STATEMENT_DO,
            from->body->test_address ? from->body->test_address : to->address,
            cs_assign(routine, cs_clone(routine, in.items[i]), cs_clone(routine, out.items[i])));
    }
}

/* What a node's predecessors leave at one height: the same value, or a new slot. */
static Expr *merge(Lifter *lifter, const Stacks *stacks, Values first, uint32_t height) {
    Routine *routine = lifter->routine;
    const Node *node = lifter->node;
    Expr *value = first.items[height], sample = *value;
    bool differs = false;
    vec_each (from, &node->predecessors) {
        Values out = stacks[(*from)->index].out;
        bool is_unknown = height >= out.count || (*from)->index >= node->index;
        if (!is_unknown && cs_equal(value, out.items[height])) continue;
        differs = true;
        const Expr *other =
            is_unknown ? &(Expr){CS_LOCAL, .type = cs_is_object(sample.type) ||
                                                           cil_element_size(sample.type->kind) != 1
                                                       ? sample.type
                                                       : CS_TYPE(I4)}
                       : out.items[height];
        bool stays_number = sample.kind == CS_NUMBER && other->kind == CS_NUMBER,
             is_bit = sample.number >> 1 == 0 && other->number >> 1 == 0;
        const CilType *type = cs_common_type(routine->job->csharp, &sample, other);
        /* Numbers stay numbers, so that a later path can still give them its type. */
        sample = stays_number && !is_bit
                     ? (Expr){CS_NUMBER, .type = type, .number = sample.number | other->number}
                     : (Expr){CS_LOCAL, .type = type};
    }
    return differs ? cs_variable(routine, cs_new_local(routine, LOCAL_SLOT, sample.type,
                                                       node->address, height))
                   : value;
}

static Values enter(Lifter *lifter, const Stacks *stacks) {
    Node *node = lifter->node;
    if (zone_is_entry(node) && node->zone->clause) return (Values){&node->zone->clause, 1};
    Values first = {0};
    vec_each (from, &node->predecessors) {
        if ((*from)->index < node->index) first = stacks[(*from)->index].out;
    }
    if (first.count && node->body->is_guard)
        cs_fail(lifter->routine->job, "the stack is not empty where a try starts");
    work_spend(&lifter->routine->job->work, (uint64_t)first.count * node->predecessors.count);
    Values in = {first.count ? arena_new(lifter->routine->arena, Expr *, first.count) : NULL,
                 first.count};
    for (uint32_t i = 0; i < in.count; i++) in.items[i] = merge(lifter, stacks, first, i);
    for (uint32_t i = 0; i < node->predecessors.count; i++) {
        Node *from = node->predecessors.items[i];
        if (from->index < node->index) fill_slots(lifter, from, stacks[from->index].out, node, in);
    }
    return in;
}

static void lift_node(Lifter *lifter, Stacks *stacks, NodeVec *returning) {
    Routine *routine = lifter->routine;
    Node *node = lifter->node;
    Stacks *own = &stacks[node->index];
    own->in = enter(lifter, stacks);
    lifter->stack.count = 0;
    vec_each (value, &own->in) vec_push(routine->arena, &lifter->stack, cs_clone(routine, *value));
    for (uint32_t i = own->first_step; i != NONE; i++) {
        lifter->step = &lifter->code->steps.items[i];
        lift_step(lifter, returning);
        if (lifter->step->address != node->body->test_address) continue;
        cs_spill(lifter);
        break;
    }
    if (lifter->stack.count)
        own->out = (Values){
            arena_copy(routine->arena, lifter->stack.items, lifter->stack.count * sizeof(Expr *)),
            lifter->stack.count};
    for (uint32_t i = 0; i < node->successors.count; i++) {
        Node *next = node->successors.items[i];
        if (next->index <= node->index)
            fill_slots(lifter, node, own->out, next, stacks[next->index].in);
    }
}

Node *cs_lift(Code *code, Zone *around, Node *exit) {
    Routine *routine = code->routine;
    Workspace *work = &routine->job->work;
    cs_find_blocks(code, around);
    uint32_t made = code->nodes.count;
    Node **as_made = arena_copy(routine->arena, code->nodes.items, made * sizeof(Node *));
    graph_order(work, &code->nodes, NULL, NULL);
    uint32_t count = code->nodes.count;
    Stacks *stacks = arena_new(routine->arena, Stacks, count);
    for (uint32_t i = 0; i < made; i++) {
        if (as_made[i]->index != NONE)
            stacks[as_made[i]->index].first_step = code->first_steps.items[i];
    }
    Lifter lifter = {routine, code, code->steps.items};
    for (uint32_t i = 0; i < code->locals.count; i++)
        vec_push(routine->arena, &lifter.locals,
                 cs_new_local(routine, LOCAL_NAMED, code->locals.items[i],
                              code->steps.items[0].address, i));
    NodeVec returning = {0};
    for (uint32_t i = 0; i < count; i++) {
        lifter.node = code->nodes.items[i];
        lift_node(&lifter, stacks, exit ? &returning : NULL);
    }
    vec_each (node, &returning) graph_add_edge(work, *node, exit);
    vec_append(routine->arena, &routine->nodes, code->nodes.items, code->nodes.count);
    return code->nodes.items[0];
}
