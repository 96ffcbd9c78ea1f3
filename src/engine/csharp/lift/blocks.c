/* Cuts steps into nodes, and turns the table of handlers into zones with their guards. */
#include <inttypes.h>

#include "engine/csharp/lift/lift.h"

enum { DEEPEST_ZONE = 100 };

typedef struct {
    Zone zone;
    uint32_t first, end; /* Steps. */
} Span;

typedef VEC(Span *) SpanVec;

Node *cs_new_node(Routine *routine, NodeVec *nodes, uint64_t address, Zone *zone) {
    work_spend(&routine->job->work, 32);
    Node *node = graph_new_node(&routine->job->work, nodes, address);
    node->body = arena_new(routine->arena, Body, 1);
    node->zone = zone;
    return node;
}

static Node *add_node(Code *code, uint64_t address, Zone *zone, uint32_t first_step) {
    vec_push(code->routine->arena, &code->first_steps, first_step);
    return cs_new_node(code->routine, &code->nodes, address, zone);
}

static void link(Code *code, Node *from, Node *to) {
    work_spend(&code->routine->job->work, 1 + from->successors.count / 8);
    if (graph_position(&from->successors, to) == NONE)
        graph_add_edge(&code->routine->job->work, from, to);
}

/* Its entry is an empty node, since its first step may start a loop or another zone. */
static Span *add_span(Code *code, SpanVec *spans, ZoneKind kind, Range range, Node *guard) {
    Span *span = arena_new(code->routine->arena, Span, 1);
    *span = (Span){{kind, .guard = guard},
                   cs_step_at(code, range.address),
                   cs_step_at(code, range.address + range.size)};
    if (span->first >= span->end)
        cs_fail(code->routine->job, "a handler or what it protects is empty");
    link(code, guard, add_node(code, range.address, &span->zone, NONE));
    if (kind >= ZONE_FINALLY)
        span->zone.end = add_node(code, range.address + range.size, &span->zone, NONE);
    vec_push(code->routine->arena, spans, span);
    return span;
}

static SpanVec find_spans(Code *code) {
    static const ZoneKind kinds[] = {ZONE_CATCH, ZONE_CATCH, ZONE_FINALLY, ZONE_FAULT};
    Routine *routine = code->routine;
    SpanVec spans = {0};
    Map guards = {0};
    vec_each (handler, &code->handlers) {
        uint64_t key = handler->guarded.address << 32 ^ handler->guarded.size;
        Node *guard =
            map_get(&guards, key) == NONE ? NULL : code->nodes.items[map_get(&guards, key)];
        if (!guard) {
            map_put(routine->arena, &guards, key, code->nodes.count);
            guard = add_node(code, handler->guarded.address, NULL, NONE);
            guard->body->is_guard = true;
            add_span(code, &spans, ZONE_TRY, handler->guarded, guard);
        }
        Expr *clause = NULL;
        if (handler->kind <= CIL_FILTER) {
            const CilType *type = handler->caught
                                      ? catalog_type(routine->job->csharp->catalog, handler->caught)
                                      : CS_TYPE(OBJECT);
            clause = cs_variable(routine,
                                 cs_new_local(routine, LOCAL_CAUGHT,
                                              cil_type_within(routine->arena, type, &code->context),
                                              handler->handler.address, 0));
        }
        if (handler->kind == CIL_FILTER)
            add_span(code, &spans, ZONE_FILTER,
                     (Range){handler->filter, handler->handler.address - handler->filter}, guard)
                ->zone.clause = clause;
        add_span(code, &spans, kinds[handler->kind], handler->handler, guard)->zone.clause = clause;
    }
    return spans;
}

static int by_place(const void *a, const void *b) {
    const Span *left = *(Span *const *)a, *right = *(Span *const *)b;
    if (left->first != right->first) return COMPARE(left->first, right->first);
    return left->end != right->end ? COMPARE(right->end, left->end)
                                   : COMPARE(right->zone.guard->index, left->zone.guard->index);
}

static void nest_spans(Code *code, SpanVec *spans, Zone *around) {
    Job *job = code->routine->job;
    SpanVec open = {0};
    vec_sort(spans, by_place);
    for (uint32_t i = 0, next = 0; i < code->steps.count; i++) {
        while (open.count && vec_last(&open)->end == i) open.count--;
        for (; next < spans->count && spans->items[next]->first == i; next++) {
            Span *span = spans->items[next];
            if (open.count == DEEPEST_ZONE || (open.count && span->end > vec_last(&open)->end))
                cs_fail(job, "its handlers overlap, or nest too deeply");
            span->zone.outer = open.count ? &vec_last(&open)->zone : around;
            if (span->zone.kind == ZONE_TRY) span->zone.guard->zone = span->zone.outer;
            vec_push(job->work.arena, &open, span);
        }
        code->steps.items[i].zone = open.count ? &vec_last(&open)->zone : around;
    }
    vec_each (span, spans) {
        if ((*span)->zone.outer != (*span)->zone.guard->zone)
            cs_fail(job, "a handler is not beside what it protects");
    }
}

static bool holds(const Zone *outer, const Zone *inner) {
    while (inner && inner != outer) inner = inner->outer;
    return inner == outer;
}

/* The node that a jump to a step leads to: a guard, if it enters a try. */
static Node *way_to(Code *code, const Zone *from, uint32_t index) {
    Job *job = code->routine->job;
    Step *step = &code->steps.items[index];
    if (!step->node) step->node = add_node(code, step->address, step->zone, index);
    Node *node = step->node;
    const Zone *zone = step->zone;
    for (; !holds(zone, from); zone = zone->outer) {
        if (zone->kind != ZONE_TRY || zone->guard->address != step->address)
            cs_fail(job, "code jumps into a handler or a try, at 0x%" PRIx64, step->address);
        work_spend(&job->work, 16);
        node = zone->guard;
    }
    for (; from != zone; from = from->outer) {
        if (from->kind != ZONE_TRY && from->kind != ZONE_CATCH)
            cs_fail(job, "code jumps out of a finally or a filter, to 0x%" PRIx64, step->address);
    }
    return node;
}

static bool ends_node(const Step *step) {
    IlKind kind = step->operation.kind;
    return (kind >= IL_JUMP && kind <= IL_END_FILTER) || kind == IL_JUMP_TO_METHOD ||
           step->role == ROLE_MARK;
}

static void link_last_step(Code *code, Node *node, uint32_t index) {
    const Step *step = &code->steps.items[index];
    IlKind kind = step->operation.kind;
    if (kind >= IL_JUMP && kind <= IL_IF) link(code, node, way_to(code, node->zone, step->target));
    for (uint32_t i = 0; i < step->cases.count; i++) {
        Node *target = way_to(code, node->zone, step->cases.items[i]);
        link(code, node, target);
        vec_push(code->routine->arena, &node->cases, {i, target});
    }
    if (kind == IL_END_FINALLY) {
        if (!node->zone || !node->zone->end)
            cs_fail(code->routine->job, "the endfinally at 0x%" PRIx64 " is in no finally",
                    step->address);
        link(code, node, node->zone->end);
    }
    bool goes_on = kind < IL_JUMP
                       ? kind != IL_JUMP_TO_METHOD
                       : kind > IL_END_FILTER || (kind >= IL_IF_FALSE && kind <= IL_SWITCH);
    if (!goes_on || step->role == ROLE_ALWAYS) return;
    Node *next = way_to(code, node->zone, index + 1);
    link(code, node, next);
    if (kind == IL_SWITCH) node->fallback = next;
}

void cs_find_blocks(Code *code, Zone *around) {
    Node *entry = add_node(code, code->steps.items[0].address, around, NONE);
    SpanVec spans = find_spans(code);
    nest_spans(code, &spans, around);
    bool *is_target = arena_new(code->routine->arena, bool, code->steps.count);
    vec_each (step, &code->steps) {
        is_target[step->target] = true;
        vec_each (item, &step->cases) is_target[*item] = true;
    }
    for (uint32_t i = 1, count = code->nodes.count; i < count; i++) {
        Node *node = code->nodes.items[i];
        if (node->predecessors.count && node->predecessors.items[0]->body->is_guard)
            link(code, node, way_to(code, node->zone, cs_step_at(code, node->address)));
    }
    link(code, entry, way_to(code, around, 0));
    /* Only what can be reached gets a node, so junk after a jump does no harm. */
    for (uint32_t i = 0; i < code->nodes.count; i++) {
        uint32_t at = code->first_steps.items[i];
        if (at == NONE) continue;
        const Step *steps = code->steps.items;
        while (at + 1 < code->steps.count && !ends_node(&steps[at]) && !is_target[at + 1] &&
               steps[at + 1].zone == steps[at].zone)
            at++;
        if (at + 1 == code->steps.count) cs_fail(code->routine->job, "its code runs off its end");
        link_last_step(code, code->nodes.items[i], at);
        code->nodes.items[i]->body->test_address = steps[at].address;
    }
}
