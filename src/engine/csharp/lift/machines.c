/* Turns the state machine of an iterator or an async method back into its source.
 *
 * MoveNext is read as it runs the first time, and as if it never had to stop: its state has the
 * first value throughout, every awaiter is done, and a yield goes straight on. The code that stops
 * and resumes is then out of reach, and the machine's fields are variables. */
#include "engine/csharp/lift/lift.h"
#include "engine/csharp/simplify/simplify.h"

typedef struct {
    Routine *routine;
    const CilClass *named;
    const CilType *type;
    Local *self;
    bool is_mono;
    const CilMember *state, *current;
} Machine;

static _Noreturn void give_up(const Machine *machine) {
    cs_fail(machine->routine->job, "its state machine is of no known form");
}

static const CilMember *member_named(const CilMemberVec *members, const char *name) {
    vec_each (member, members) {
        if (text_equal((*member)->name, name)) return *member;
    }
    return NULL;
}

static Code *code_of(const Machine *machine, const CilMember *method) {
    if (!method || !method->has_this || method->parameters.count) give_up(machine);
    CilContext context = {machine->type->arguments};
    LocalVec arguments = {0};
    vec_push(machine->routine->arena, &arguments, machine->self);
    return cs_read_code(machine->routine,
                        catalog_member_within(machine->routine->arena, method, &context),
                        arguments);
}

static bool does(const Step *step, IlKind kind, const CilMember *member) {
    return step->operation.kind == kind && step->member && step->member->definition == member &&
           member;
}

static bool is_call(const Step *step) {
    return step->operation.kind == IL_CALL || step->operation.kind == IL_CALL_VIRTUAL;
}

static void bind(const Machine *machine, const CilMember *field, Local *local) {
    Closure *closure = machine->self->closure;
    if (!field) give_up(machine);
    map_put(machine->routine->arena, &closure->by_field, field->token, closure->variables.count);
    vec_push(machine->routine->arena, &closure->variables, local);
}

/* The starter copies its arguments to fields. An enumerable keeps a second copy for each round. */
static void read_starter(Machine *machine, const Code *starter) {
    Local *argument = NULL;
    vec_each (step, &starter->steps) {
        IlKind kind = step->operation.kind;
        const CilMember *member = step->member;
        if (kind == IL_LOAD_ARGUMENT && step->operation.operand < starter->arguments.count)
            argument = starter->arguments.items[step->operation.operand];
        if (kind == IL_LOAD_FIELD && argument && argument->closure) {
            argument = cs_local(
                cs_field(machine->routine, member, cs_variable(machine->routine, argument)));
            continue;
        }
        if (member && member->owner->named == machine->named) {
            machine->type = member->owner;
        } else if ((member && !(member->owner->named &&
                                strstr(member->owner->named->name, "MethodBuilder"))) ||
                   (kind >= IL_IF_FALSE && kind <= IL_SWITCH)) {
            give_up(machine);
        }
        if (kind == IL_STORE_FIELD && argument) {
            size_t prefix = text_starts_with(member->name, "<>3__") ? 5
                            : text_starts_with(member->name, "<$>") ? 3
                                                                    : 0;
            work_spend(&machine->routine->job->work, machine->named->fields.count);
            bind(machine, member_named(&machine->named->fields, member->name + prefix), argument);
            argument->is_shared |= argument->kind == LOCAL_PARAMETER && machine->is_mono;
        }
        if (kind != IL_LOAD_ARGUMENT && kind != IL_LOAD) argument = NULL;
    }
    if (!machine->type) give_up(machine);
}

/* Whether MoveNext, called in a state, comes to a step without doing anything on the way. */
static bool resumes_at(const Machine *machine, const Code *code, int64_t state,
                       const Step *wanted) {
    enum { MOST_STEPS = 400, MOST_VALUES = 4 };
    int64_t stack[MOST_VALUES + 1] = {0};
    Map locals = {0};
    uint32_t height = 0, at = 0;
    for (unsigned i = 0; i < MOST_STEPS && height < MOST_VALUES && at < code->steps.count; i++) {
        const Step *step = &code->steps.items[at++];
        const IlOperation *operation = &step->operation;
        if (step == wanted) return true;
        work_spend(&machine->routine->job->work, 2);
        int64_t *top = &stack[height];
        uint32_t taken = operation->kind == IL_BINARY || operation->kind == IL_IF ||
                                 operation->kind == IL_STORE_FIELD
                             ? 2
                             : 1;
        switch (operation->kind) {
        case IL_NOTHING: continue;
        case IL_JUMP: at = step->target; continue;
        case IL_LOAD_ARGUMENT:
        case IL_NUMBER: stack[++height] = (int64_t)operation->operand; continue;
        case IL_LOAD_LOCAL:
            stack[++height] = (int32_t)map_get(&locals, operation->operand);
            continue;
        case IL_LOAD_FIELD: *top = step->member->definition == machine->state ? state : 0; continue;
        default: break;
        }
        if (height < taken) return false;
        height -= taken;
        int64_t result = 0;
        if (taken == 2 && operation->sign)
            cs_fold(&(Expr){.sign = operation->sign, .is_unsigned = operation->is_unsigned}, false,
                    top[-1], *top, &result);
        switch (operation->kind) {
        case IL_STORE_LOCAL:
            map_put(machine->routine->arena, &locals, operation->operand, (uint32_t)*top);
            break;
        case IL_STORE_FIELD: break;
        case IL_BINARY: stack[++height] = result; break;
        case IL_IF: at = result ? step->target : at; break;
        case IL_IF_TRUE:
        case IL_IF_FALSE: at = !*top == (operation->kind == IL_IF_FALSE) ? step->target : at; break;
        case IL_SWITCH:
            at = (uint32_t)*top < step->cases.count ? step->cases.items[(uint32_t)*top] : at;
            break;
        default: return false;
        }
    }
    return false;
}

/* The last step of the few that follow a yield: they set the state, and return. */
static Step *end_of_yield(const Machine *machine, const Code *code, Step *yield) {
    int64_t state = -1;
    for (Step *step = yield + 1; step < &vec_last(&code->steps) && !is_call(step); step++) {
        IlKind kind = step->operation.kind;
        work_spend(&machine->routine->job->work, 1);
        if (does(step, IL_STORE_FIELD, machine->state)) state = (int64_t)step[-1].operation.operand;
        if (kind != IL_RETURN && kind != IL_JUMP && kind != IL_LEAVE) continue;
        if (resumes_at(machine, code, state, step + 1)) return step;
        break;
    }
    give_up(machine);
}

static void find_yields(const Machine *machine, Code *code) {
    IndexVec ends = {0};
    vec_each (step, &code->steps) {
        if (!does(step, IL_STORE_FIELD, machine->current)) continue;
        step->role = ROLE_YIELD;
        vec_push(machine->routine->arena, &ends,
                 (uint32_t)(end_of_yield(machine, code, step) - code->steps.items));
    }
    vec_each (end, &ends) {
        for (Step *step = &code->steps.items[*end]; step->role != ROLE_YIELD; step--)
            *step = (Step){step->address};
    }
}

static bool leads_to_waiting(const Code *code, const Step *branch) {
    enum { MOST_STEPS = 64 };
    const Step *step = branch;
    for (unsigned i = 0; i < MOST_STEPS && branch->operation.kind == IL_IF_TRUE; i++) {
        step = cs_next_step(code, step);
        if (is_call(step))
            return text_starts_with(step->member->name, "Await") &&
                   text_ends_with(step->member->name, "OnCompleted");
    }
    return false;
}

static void find_awaits(const Machine *machine, Code *code) {
    vec_each (step, &code->steps) {
        if (!is_call(step)) continue;
        const CilMember *method = step->member;
        if (text_equal(method->name, "get_IsCompleted") &&
            leads_to_waiting(code, cs_next_step(code, step))) {
            step->role = ROLE_AWAIT;
            cs_next_step(code, step)->role = ROLE_ALWAYS;
        } else if (text_equal(method->name, "SetResult") && method->owner->named &&
                   strstr(method->owner->named->name, "MethodBuilder")) {
            step->operation.kind = IL_RETURN;
        }
    }
    /* The last handler passes exceptions to the task. */
    if (!code->handlers.count || vec_last(&code->handlers).kind != CIL_CATCH) give_up(machine);
    code->handlers.count--;
}

static void fix_state(const Machine *machine, Code *code, bool marks_tries) {
    IlOperation first = {IL_NUMBER, .element = ELEMENT_I4,
                         .operand =
                             machine->routine->is_async && !machine->is_mono ? UINT64_MAX : 0};
    uint64_t copy = UINT64_MAX;
    vec_each (step, &code->steps) {
        IlKind kind = step->operation.kind;
        if (does(step, IL_LOAD_FIELD, machine->state) && step > code->steps.items) {
            if (step[1].operation.kind == IL_STORE_LOCAL && copy == UINT64_MAX)
                copy = step[1].operation.operand;
            step[-1].operation.kind = IL_NOTHING;
            *step = (Step){step->address, first};
        } else if (does(step, IL_STORE_FIELD, machine->state)) {
            step->role = marks_tries ? ROLE_MARK : ROLE_DROPPED;
        } else if ((kind == IL_LOAD_LOCAL || kind == IL_STORE_LOCAL) &&
                   step->operation.operand == copy) {
            step->operation = kind == IL_LOAD_LOCAL ? first : (IlOperation){IL_POP};
        } else if (is_call(step) && step->member->owner->named == machine->named &&
                   step->member->definition &&
                   (strstr(step->member->name, "__Finally") ||
                    text_ends_with(step->member->name, "Dispose"))) {
            step->role = ROLE_MARK;
        }
    }
}

static Node *lift_finally(const Machine *machine, const CilMember *method, Zone *zone, Node *exit) {
    Code *code = code_of(machine, method);
    fix_state(machine, code, false);
    return cs_lift(code, zone, exit);
}

static Expr *take_mark(const Node *node) {
    StatementVec *list = &node->body->statements;
    bool has_mark = list->count && vec_last(list)->value && vec_last(list)->value->kind == CS_MARK;
    return has_mark ? vec_pop(list)->value : NULL;
}

/* mcs keeps the try, and calls the body of its finally. */
static void inline_finallies(const Machine *machine) {
    Routine *routine = machine->routine;
    for (uint32_t i = 0; i < routine->nodes.count; i++) {
        Node *node = routine->nodes.items[i];
        const Expr *mark = take_mark(node);
        if (!mark) continue;
        Node *next = node->successors.items[0];
        graph_redirect(&routine->job->work, node, next,
                       lift_finally(machine, mark->member->definition, node->zone, next));
    }
}

typedef struct {
    Zone zone;
    int64_t state;
    const CilMember *finally;
} Try;

static Try *open_try(const Machine *machine, Node *node, Try *outer, int64_t state) {
    Routine *routine = machine->routine;
    Workspace *work = &routine->job->work;
    Node *next = node->successors.items[0],
         *guard = cs_new_node(routine, &routine->nodes, next->address, node->zone);
    if (node->zone != (Zone *)outer) give_up(machine);
    Try *inner = arena_copy(routine->arena, &(Try){{ZONE_TRY, node->zone, .guard = guard}, state},
                            sizeof(Try));
    Node *entry = cs_new_node(routine, &routine->nodes, next->address, &inner->zone);
    guard->body->is_guard = true;
    graph_redirect(work, node, next, guard);
    graph_add_edge(work, guard, entry);
    graph_add_edge(work, entry, next);
    return inner;
}

static void close_try(const Machine *machine, const Try *own) {
    Routine *routine = machine->routine;
    Node *guard = own->zone.guard;
    const CilMember *method = own->finally;
    /* One that is never left is only named in Dispose. Roslyn numbers them as it does their states.
     */
    if (!method)
        method =
            member_named(&machine->named->methods,
                         arena_format(routine->arena, "<>m__Finally%d", (int)(-2 - own->state)));
    Zone *zone = arena_copy(routine->arena, &(Zone){ZONE_FINALLY, own->zone.outer, .guard = guard},
                            sizeof(Zone));
    zone->end = cs_new_node(routine, &routine->nodes, guard->address, zone);
    graph_add_edge(&routine->job->work, guard, lift_finally(machine, method, zone, zone->end));
}

/* Microsoft's compilers enter a try by setting a new state, and leave it by calling its finally. */
static void rebuild_tries(const Machine *machine) {
    enum { MOST_TRIES = 100 };
    Routine *routine = machine->routine;
    uint32_t count = routine->nodes.count;
    Try **around = arena_new(routine->arena, Try *, count);
    bool *is_reached = arena_new(routine->arena, bool, count);
    VEC(Try *) tries = {0};
    for (uint32_t i = 0; i < count; i++) {
        Node *node = routine->nodes.items[i];
        Try *now = around[i];
        NodeVec next = {arena_copy(routine->arena, node->successors.items,
                                   node->successors.count * sizeof node),
                        node->successors.count};
        bool is_in_own_zone = node->zone;
        if (!is_in_own_zone) node->zone = (Zone *)now;
        for (uint32_t k = 0; !is_in_own_zone && node->body->is_guard && k < next.count; k++)
            next.items[k]->zone->outer = node->zone;
        const Expr *mark = take_mark(node);
        if (mark && mark->member && text_ends_with(mark->member->name, "Dispose")) {
            now = NULL;
        } else if (mark && mark->member) {
            if (!now || is_in_own_zone) give_up(machine);
            now->finally = mark->member->definition;
            now = (Try *)now->zone.outer;
        } else if (mark && !cs_is_number(mark->in[0], now ? now->state : -1)) {
            if (mark->in[0]->kind != CS_NUMBER || tries.count == MOST_TRIES) give_up(machine);
            vec_push(routine->arena, &tries,
                     now = open_try(machine, node, now, mark->in[0]->number));
        }
        vec_each (to, &next) {
            if (is_reached[(*to)->index] && around[(*to)->index] != now) give_up(machine);
            is_reached[(*to)->index] = true;
            around[(*to)->index] = now;
        }
    }
    vec_each (own, &tries) close_try(machine, *own);
}

static void end_iterator(Routine *routine) {
    vec_each (node, &routine->nodes) {
        vec_each (statement, &(*node)->body->statements) {
            if ((*statement)->kind == STATEMENT_RETURN &&
                !((*node)->zone && (*node)->zone->kind == ZONE_FILTER))
                (*statement)->value = NULL;
        }
    }
}

static void refuse_leftovers(void *context, Expr **slot) {
    if ((*slot)->kind == CS_MARK) give_up(context);
}

void cs_lift_machine(const Code *starter, const CilClass *named) {
    Routine *routine = starter->routine;
    const CilMemberVec *fields = &named->fields;
    Machine machine = {routine, named, .self = cs_new_local(routine, LOCAL_THIS, named->self, 0, 0),
                       .is_mono = member_named(fields, "$PC")};
    machine.self->closure = arena_copy(
        routine->arena, &(Closure){.routine = routine, .is_machine = true}, sizeof(Closure));
    machine.state = member_named(fields, machine.is_mono ? "$PC" : "<>1__state");
    machine.current = member_named(fields, machine.is_mono ? "$current" : "<>2__current");
    routine->is_async = cs_origin(routine->job->csharp, named->type) == MADE_ASYNC;
    routine->is_iterator = !routine->is_async;
    read_starter(&machine, starter);
    Code *code = code_of(&machine, member_named(&named->methods, "MoveNext"));
    CilTypes results = routine->method->type->arguments;
    routine->result = results.count       ? results.items[0]
                      : routine->is_async ? CS_TYPE(VOID)
                                          : CS_TYPE(OBJECT);
    if (routine->is_async) {
        find_awaits(&machine, code);
    } else {
        find_yields(&machine, code);
        if (code->handlers.count && vec_last(&code->handlers).kind == CIL_FAULT)
            code->handlers.count--;
    }
    bool marks_tries = routine->is_iterator && !machine.is_mono;
    fix_state(&machine, code, marks_tries);
    cs_lift(code, NULL, NULL);
    cs_fold_branches(routine);
    (marks_tries ? rebuild_tries : inline_finallies)(&machine);
    graph_order(&routine->job->work, &routine->nodes, NULL, NULL);
    cs_walk_nodes(routine, refuse_leftovers, &machine);
    if (routine->is_iterator) end_iterator(routine);
}

static void find_result(void *context, Expr **slot) {
    Expr *expr = *slot;
    Local *awaiter = cs_calls(expr, "GetResult", 1) ? cs_receiver(expr->in[0]) : NULL;
    if (!awaiter || !awaiter->is_awaiter) return;
    awaiter->type = expr->type;
    *slot = cs_variable(context, awaiter);
}

/* `a = x.GetAwaiter(); wait for a; a.GetResult()` becomes `a = await x; a`. */
void cs_finish_awaits(Routine *routine) {
    LocalVec awaiters = {0};
    VEC(Expr *) awaits = {0};
    vec_each (node, &routine->nodes) {
        StatementVec *list = &(*node)->body->statements;
        for (uint32_t i = 0; i < list->count; i++) {
            Statement *statement = list->items[i];
            if (!statement->value || statement->value->kind != CS_AWAIT) continue;
            Local *awaiter = cs_receiver(statement->value->in[0]);
            Expr *made = i && awaiter && cs_assigned(list->items[i - 1]) == awaiter
                             ? list->items[i - 1]->value
                             : NULL;
            if (!made || !cs_calls(made->in[1], "GetAwaiter", 1))
                cs_fail(routine->job, "an await is of no known form");
            made->in[1]->kind = CS_AWAIT;
            awaiter->is_awaiter = true;
            awaiter->kind = LOCAL_TEMPORARY;
            statement->value = cs_number(routine, 0, CS_TYPE(I4));
            vec_push(routine->arena, &awaiters, awaiter);
            vec_push(routine->arena, &awaits, made);
        }
    }
    cs_walk_nodes(routine, find_result, routine);
    for (uint32_t i = 0; i < awaits.count; i++)
        awaits.items[i]->type = awaits.items[i]->in[1]->type = awaiters.items[i]->type;
}
