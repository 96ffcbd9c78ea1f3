/* The order of the passes. */

#include "engine/csharp/lift/lift.h"
#include "engine/csharp/shape/shape.h"
#include "engine/csharp/simplify/simplify.h"

enum { DEEPEST_LAMBDA = 12, MOST_ROUNDS = 40, BUDGET = 40 << 20 };

static Expr *negate(void *routine, Expr *test) {
    return cs_not(routine, test);
}

static Expr *join(void *routine, bool is_or, Expr *a, Expr *b) {
    return cs_new(routine, is_or ? CS_OR : CS_AND, CS_TYPE(BOOL), a, b);
}

static unsigned count_tests(const Expr *test) {
    return test->kind == CS_AND || test->kind == CS_OR
               ? count_tests(test->in[0]) + count_tests(test->in[1])
               : 1;
}

static bool is_step(const Statement *statement) {
    const Expr *value = statement->value;
    return value->kind == CS_ASSIGN && cs_local(value->in[0]) &&
           cs_local(value->in[0])->kind >= LOCAL_NAMED;
}

static const Syntax syntax = {negate,   join,    count_tests,        cs_equal,
                              cs_equal, is_step, .max_nesting = 200, .most_joined = 200};

static bool inline_all(Routine *routine, bool is_last) {
    bool has_changed = false;
    cs_count(routine);
    vec_each (node, &routine->nodes) has_changed |= cs_inline_node(routine, *node, is_last);
    return has_changed;
}

static void simplify(Routine *routine) {
    for (unsigned round = 0; round < MOST_ROUNDS; round++) {
        uint32_t nodes = routine->nodes.count;
        structure_join_conditions(&routine->structurer);
        bool has_changed = inline_all(routine, false);
        has_changed |= cs_find_choices(routine);
        if (!has_changed && (nodes == routine->nodes.count || routine->nodes.count == 1)) break;
    }
}

static LocalVec add_parameters(Routine *routine, Local *self) {
    const CilMember *method = routine->method, *definition = method->definition;
    uint64_t address =
        assembly_entity(routine->job->csharp->catalog->assembly, definition->token).address;
    LocalVec arguments = {0};
    if (method->has_this) {
        const CilType *type =
            definition->home->is_value
                ? cil_type_around(routine->arena, ELEMENT_REFERENCE, method->owner)
                : method->owner;
        vec_push(routine->arena, &arguments,
                 routine->self = self ? self : cs_new_local(routine, LOCAL_THIS, type, address, 0));
    }
    for (uint32_t i = 0; i < method->parameters.count; i++) {
        Local *parameter =
            cs_new_local(routine, LOCAL_PARAMETER, method->parameters.items[i], address, i + 1);
        parameter->hint = i < definition->parameters.count ? definition->details[i + 1].name : NULL;
        if (cs_access(method) >= ACCESS_SET && i + 1 == method->parameters.count)
            parameter->hint = "value";
        vec_push(routine->arena, &routine->parameters, parameter);
        vec_push(routine->arena, &arguments, parameter);
    }
    return arguments;
}

static void lift(Routine *routine, Local *self) {
    Job *job = routine->job;
    const CilClass *machine =
        job->keeps_machines ? NULL
                            : cs_member_facts(job->csharp, routine->method->definition)->machine;
    Code *code = cs_read_code(routine, routine->method, add_parameters(routine, self));
    if (machine) {
        job->has_tried_sugar = true;
        cs_lift_machine(code, machine);
        cs_fold_flags(routine);
    } else {
        cs_lift(code, NULL, NULL);
    }
    cs_split_locals(routine);
    if (routine->is_async) cs_finish_awaits(routine);
    if (machine) cs_fold_flags(routine);
}

Routine *cs_read_routine(Job *job, const CilMember *method, Local *self) {
    if (++job->depth > DEEPEST_LAMBDA) cs_fail(job, "its lambdas nest too deeply");
    Routine *routine = arena_new(job->work.arena, Routine, 1);
    *routine = (Routine){job, job->work.arena, method, method->type,
                         .structurer = {&job->work, &routine->nodes, &syntax, routine}};
    lift(routine, self);
    inline_all(routine, false);
    cs_open_closures(routine);
    if (routine->nodes.count > 3) {
        /* Switches are easier to see while each test has a node of its own. */
        Syntax unjoined = syntax;
        unjoined.most_joined = 0;
        structure_join_conditions(&(Structurer){&job->work, &routine->nodes, &unjoined, routine});
        inline_all(routine, false);
        cs_fold_branches(routine);
        cs_unflatten(routine);
        cs_find_switches(routine);
    }
    simplify(routine);
    cs_copy_returns(routine);
    if (inline_all(routine, true) || routine->nodes.count > 1) simplify(routine);
    routine->statements = structure_nest(&routine->structurer);
    structure_prune(&routine->structurer, &routine->statements);
    routine->nodes.count = 0;
    cs_shape(routine);
    job->depth--;
    return routine;
}

static Routine *attempt(Job *job) {
    jmp_buf abandon;
    job->work = (Workspace){job->work.arena, BUDGET, &abandon};
    job->failure = "it is too tangled to decompile within its budget";
    job->depth = job->warnings.count = job->code.count = 0;
    job->names = (TextMap){0};
    job->has_tried_sugar = false;
    if (setjmp(abandon)) return NULL;
    Routine *routine = cs_read_routine(job, job->method, NULL);
    cs_find_chain(routine);
    cs_add_types(routine);
    cs_declare(routine);
    return routine;
}

Routine *cs_decompile(Job *job) {
    Routine *routine = attempt(job);
    for (unsigned round = 0; !routine && job->has_tried_sugar && round < 2; round++) {
        const char *why = arena_format(job->work.arena,
                                       "a class that the compiler made is shown as it is, since %s",
                                       job->failure);
        job->keeps_closures = true;
        job->keeps_machines = round;
        routine = attempt(job);
        vec_push(job->work.arena, &job->warnings, why);
    }
    return routine;
}
