/* A call that is given an interface's GUID fills in the pointer after it, and a method may give
 * another. Each prototype that is found shows more arguments, so the function is lifted again. */
#include "engine/decompile/languages/cpp/cpp.h"
#include "engine/decompile/lift/lift.h"

enum { MOST_ROUNDS = 6, MOST_SETTERS = 16 };

typedef struct {
    uint64_t address;
    Signature signature;
} ComCall;

typedef struct {
    uint64_t address;
    const Interface *interface;
} ComGlobal;

typedef struct ComCalls {
    VEC(ComCall) calls; /* By address. */
    VEC(ComGlobal) globals;
} ComCalls;

typedef struct {
    Ssa *ssa;
    Arena *arena; /* It outlasts the round. */
    ComCalls *found;
    const Interface **of_value; /* By id. */
    Map places;                 /* Into `held`. */
    VEC(const Interface *) held;
    bool has_news;
} Tracker;

static uint64_t key_of(const Value *address) {
    Location at = ssa_location(address);
    return map_mix(map_mix(map_mix(0, at.base ? at.base->id + 1 : 0), at.space),
                   (uint64_t)at.offset);
}

static void put(Tracker *tracker, const Value *address, const Interface *interface) {
    map_put(tracker->ssa->arena, &tracker->places, key_of(address), tracker->held.count);
    vec_push(tracker->ssa->arena, &tracker->held, interface);
    if (address->op == SSA_ADDRESS)
        vec_push(tracker->arena, &tracker->found->globals, {address->immediate, interface});
}

static const Interface *held_at(const Tracker *tracker, const Value *address) {
    uint32_t at = map_get(&tracker->places, key_of(address));
    if (at != NONE) return tracker->held.items[at];
    vec_each (global, &tracker->found->globals) {
        if (address->op == SSA_ADDRESS && global->address == address->immediate)
            return global->interface;
    }
    return NULL;
}

static const ComCall *call_at(const ComCalls *found, uint64_t address) {
    uint32_t at = vec_lower_bound(&found->calls, address);
    return at < found->calls.count && found->calls.items[at].address == address
               ? &found->calls.items[at]
               : NULL;
}

static void record(Tracker *tracker, uint64_t address, const char *name, const Type *type) {
    Decompiler *decompiler = tracker->ssa->decompiler;
    Signature signature = {{context_keep(decompiler, name, strlen(name) + 1), "", type},
                           call_classify(decompiler, type)};
    ComCall *earlier = (ComCall *)call_at(tracker->found, address);
    if (earlier) earlier->signature = signature;
    if (!earlier) vec_push(tracker->arena, &tracker->found->calls, {address, signature});
    vec_sort(&tracker->found->calls, vec_by_key);
    ssa_spend(tracker->ssa, tracker->found->calls.count);
    tracker->has_news = true;
}

static const Interface *named_by(const Tracker *tracker, const Value *value) {
    return value->op == SSA_ADDRESS ? com_interface_at(tracker->ssa->decompiler, value->immediate)
                                    : NULL;
}

static void note_method(Tracker *tracker, const Value *call) {
    Decompiler *decompiler = tracker->ssa->decompiler;
    Dispatched dispatched = cpp_dispatched(tracker->ssa, call);
    if (!dispatched.object || call->call->api) return;
    const Interface *interface = tracker->of_value[dispatched.object->id];
    uint32_t second = dispatched.operand + 1;
    if (!interface && !dispatched.slot && second < call->count &&
        named_by(tracker, call->in[second]))
        interface = com_interface_named(decompiler, "IUnknown");
    const Type *type = interface ? com_method_type(decompiler, interface, dispatched.slot) : NULL;
    if (type)
        record(tracker, call->address,
               com_method_name(interface, dispatched.slot, tracker->ssa->arena), type);
}

static void note_outputs(Tracker *tracker, const Value *call) {
    Decompiler *decompiler = tracker->ssa->decompiler;
    const ApiFunction *api = call->call->api;
    for (uint32_t i = 1, parameter = 0; i < call->count; i++) {
        const Port *port = api ? call_port_at(call->call, i - 1) : NULL;
        parameter += i > 1 && !(port && port->continues);
        const Interface *declared = port ? com_interface_given(decompiler, port->type) : NULL,
                        *asked = i > 1 ? named_by(tracker, call->in[i - 1]) : NULL;
        if (asked || declared) put(tracker, call->in[i], asked ? asked : declared);
        if (asked && port && !declared && port->type->kind == TYPE_POINTER &&
            parameter < api->type->count && api->type->members[parameter].type == port->type)
            record(tracker, call->address, api->name,
                   com_specialise(decompiler, api->type, parameter, asked));
    }
}

static void track(Tracker *tracker) {
    Ssa *ssa = tracker->ssa;
    tracker->of_value = arena_new(ssa->arena, const Interface *, ssa->values.count);
    vec_each (node, &ssa->nodes) {
        vec_each (phi, &(*node)->phis) {
            for (uint32_t i = 0; i < (*phi)->count && !tracker->of_value[(*phi)->id]; i++)
                tracker->of_value[(*phi)->id] = tracker->of_value[(*phi)->in[i]->id];
        }
        vec_each (item, &(*node)->values) {
            const Value *value = *item;
            if (value->op == IR_LOAD) tracker->of_value[value->id] = held_at(tracker, value->in[0]);
            if (value->op == IR_STORE && tracker->of_value[value->in[1]->id])
                put(tracker, value->in[0], tracker->of_value[value->in[1]->id]);
            if (value->op != IR_CALL) continue;
            note_method(tracker, value);
            note_outputs(tracker, value);
        }
    }
}

/* False if it taught nothing new. */
static bool run_round(Decompiler *decompiler, uint32_t function, ComCalls *found, Arena *arena) {
    Arena *round = arena_new(arena, Arena, 1);
    Tracker *tracker =
        arena_copy(arena, &(Tracker){.arena = arena, .found = found}, sizeof(Tracker));
    jmp_buf abandon;
    if (!setjmp(abandon)) {
        tracker->ssa = context_new_ssa(decompiler, function, round, &abandon);
        tracker->ssa->com_calls = found;
        lift_function(tracker->ssa);
        if (!tracker->ssa->is_swept) ssa_sweep(tracker->ssa);
        track(tracker);
    }
    arena_free(round);
    return tracker->has_news;
}

static const ComCalls none = {0};

static const void *search(Decompiler *decompiler, uint32_t function, ComCalls found,
                          Arena *scratch) {
    for (unsigned i = 0; i < MOST_ROUNDS && run_round(decompiler, function, &found, scratch); i++)
        continue;
    found.calls.items =
        context_keep(decompiler, found.calls.items, found.calls.count * sizeof(ComCall));
    found.globals.items =
        context_keep(decompiler, found.globals.items, found.globals.count * sizeof(ComGlobal));
    return context_keep(decompiler, &found, sizeof found);
}

/* From the GUIDs that the function names itself. */
static const void *find_own(Decompiler *decompiler, uint32_t function, Arena *scratch) {
    ReferenceSpan span = program_references_from(decompiler->program, function);
    vec_each (reference, &span) {
        if (reference->kind == REFERENCE_ADDRESS && com_interface_at(decompiler, reference->to))
            return search(decompiler, function, none, scratch);
    }
    return &none;
}

/* Also from the globals that other functions have filled in. */
static const void *find_all(Decompiler *decompiler, uint32_t function, Arena *scratch) {
    const Program *program = decompiler->program;
    ComCalls found = {0};
    ReferenceSpan span = program_references_from(program, function);
    vec_each (read, &span) {
        if (read->kind != REFERENCE_READ || image_is_constant(program->image, read->to)) continue;
        ReferenceIndexSpan others = program_references_to(program, read->to, 1);
        for (uint32_t i = 0, setters = 0;
             i < MIN(others.count, 16 * MOST_SETTERS) && setters < MOST_SETTERS; i++) {
            const Reference *other = &program->references.items[others.items[i]];
            if (other->kind == REFERENCE_READ || other->function == NONE ||
                other->function == function)
                continue;
            setters++;
            const ComCalls *own = context_fact(decompiler, FACT_COM_OWN, other->function, find_own);
            vec_each (global, &own->globals) {
                if (global->address == read->to) vec_push(scratch, &found.globals, *global);
            }
        }
    }
    return found.globals.count ? search(decompiler, function, found, scratch)
                               : context_fact(decompiler, FACT_COM_OWN, function, find_own);
}

void com_describe_call(Ssa *ssa, Call *call) {
    if (!ssa->com_calls)
        ssa->com_calls = context_fact(ssa->decompiler, FACT_COM_CALLS, ssa->function, find_all);
    const ComCall *known = call_at(ssa->com_calls, ssa->address);
    if (known) cpp_apply(call, &known->signature);
}
