/* Reads a method's instructions, and takes out the idioms that are easiest to see there. */
#include <inttypes.h>

#include "engine/csharp/lift/lift.h"

uint32_t cs_step_at(const Code *code, uint64_t address) {
    uint32_t index = vec_lower_bound(&code->steps, address);
    if (index == code->steps.count || code->steps.items[index].address != address)
        cs_fail(code->routine->job, "no instruction starts at 0x%" PRIx64, address);
    return index;
}

Step *cs_next_step(const Code *code, const Step *step) {
    Step *next = code->steps.items + (step - code->steps.items), *last = &vec_last(&code->steps);
    while (next < last && (++next)->operation.kind == IL_NOTHING)
        work_spend(&code->routine->job->work, 1);
    return next;
}

bool cs_is_cache(const CilMember *field) {
    static const char *const starts[] = {"<>9__",           "<>f__am$cache",  "<>f__mg$cache",
                                         "<>f__switch$map", "CS$<>9__Cached", "$$method0x"};
    if (!field->is_field || !cs_is_generated(field->name) || !cs_is_object(field->type))
        return false;
    for (unsigned i = 0; i < COUNT_OF(starts); i++) {
        if (text_starts_with(field->name, starts[i])) return true;
    }
    return field->owner->named && text_equal(field->owner->named->name, "<>O");
}

/* A cache is taken to be empty each time. */
static void empty_caches(const Code *code) {
    vec_each (step, &code->steps) {
        IlKind kind = step->operation.kind;
        if ((kind != IL_LOAD_STATIC && kind != IL_LOAD_FIELD) || !cs_is_cache(step->member))
            continue;
        Step *branch = cs_next_step(code, step);
        if (branch->operation.kind == IL_DUPLICATE) branch = cs_next_step(code, branch);
        if (branch->operation.kind != IL_IF_TRUE) continue;
        *branch = (Step){branch->address, {IL_POP}};
        step->role = ROLE_DROPPED;
    }
}

static bool matches(const Code *code, const Step *step, const IlKind *kinds, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (step + i == &vec_last(&code->steps) || step[i].operation.kind != kinds[i]) return false;
    }
    return true;
}

/* Before it calls a method of a generic value, Roslyn copies the value if that is no struct. Here
 * the call goes to the place itself, which is what the source said. */
static void drop_generic_copies(const Code *code) {
    static const IlKind copying[] = {IL_LOCAL_ADDRESS, IL_CLEAR, IL_LOAD_LOCAL,  IL_BOX,
                                     IL_IF_TRUE,       IL_LOAD,  IL_STORE_LOCAL, IL_LOCAL_ADDRESS};
    static const IlKind testing[] = {IL_LOAD_LOCAL, IL_BOX, IL_IF_TRUE};
    vec_each (step, &code->steps) {
        if (!matches(code, step, copying, COUNT_OF(copying))) continue;
        Step *after = step + COUNT_OF(copying);
        IlOperation load = step[5].operation;
        bool is_tested =
            matches(code, after, testing, COUNT_OF(testing)) && after[2].target == step[4].target;
        if (!is_tested && &code->steps.items[step[4].target] != after) continue;
        for (Step *gone = step; gone < after; gone++) *gone = (Step){gone->address};
        if (!is_tested) continue;
        after[-1].operation.kind = IL_DUPLICATE;
        after->operation = load;
    }
}

/* C#'s filter starts by refusing any exception that is not of the clause's type. */
static void find_caught_type(const Code *code, CilHandler *handler) {
    Step *test = &code->steps.items[cs_step_at(code, handler->filter)],
         *branch = cs_next_step(code, test);
    for (unsigned i = 0; i < 4 && branch->operation.kind != IL_IF_TRUE; i++) {
        IlKind kind = branch->operation.kind;
        if (kind != IL_DUPLICATE && kind != IL_STORE_LOCAL && kind != IL_LOAD_LOCAL) return;
        branch = cs_next_step(code, branch);
    }
    const Step *refusal = cs_next_step(code, branch);
    if (refusal->operation.kind == IL_POP) refusal = cs_next_step(code, refusal);
    const Step *jump = cs_next_step(code, refusal);
    if (test->operation.kind != IL_AS || branch->operation.kind != IL_IF_TRUE ||
        refusal->operation.kind != IL_NUMBER || refusal->operation.operand ||
        jump->operation.kind != IL_JUMP ||
        code->steps.items[jump->target].operation.kind != IL_END_FILTER)
        return;
    handler->caught = (uint32_t)test->operation.operand;
    test->operation.kind = IL_NOTHING;
    branch->role = ROLE_ALWAYS;
}

static void add_step(Code *code, const CilInstruction *instruction) {
    Routine *routine = code->routine;
    const Catalog *catalog = routine->job->csharp->catalog;
    Step step = {instruction->address, il_operation(instruction)};
    IlKind kind = step.operation.kind;
    work_spend(&routine->job->work, 16 + (kind == IL_SWITCH ? step.operation.operand : 0));
    if (kind >= IL_CALL && kind <= IL_TOKEN)
        step.member = catalog_member(catalog, (uint32_t)step.operation.operand);
    if (kind >= IL_CALL && kind < IL_TOKEN &&
        (!step.member ||
         step.member->is_field != (kind >= IL_LOAD_FIELD && kind <= IL_STORE_STATIC)))
        cs_fail(routine->job, "the instruction at 0x%" PRIx64 " names no member of its kind",
                step.address);
    if (step.member)
        step.member = catalog_member_within(routine->arena, step.member, &code->context);
    for (uint32_t i = 0; kind == IL_SWITCH && i < step.operation.operand; i++)
        vec_push(
            routine->arena, &step.cases,
            (uint32_t)(cil_case_target(catalog->assembly->image, instruction, i) - step.address));
    vec_push(routine->arena, &code->steps, step);
}

Code *cs_read_code(Routine *routine, const CilMember *method, LocalVec arguments) {
    Job *job = routine->job;
    const Catalog *catalog = job->csharp->catalog;
    const Image *image = catalog->assembly->image;
    Code *code = arena_new(routine->arena, Code, 1);
    *code = (Code){routine, .arguments = arguments,
                   .returns_nothing = method->type->kind == ELEMENT_VOID};
    if (!cil_type_equal(method->owner, method->definition->owner) || method->arguments.count)
        code->context = (CilContext){method->owner->arguments, method->arguments};
    CilBody body = cil_body(catalog->assembly, method->definition->token);
    if (!body.size) cs_fail(job, "it has no code");

    work_spend(&job->work, catalog_locals(catalog, body.locals).count);
    code->locals =
        cil_types_within(routine->arena, catalog_locals(catalog, body.locals), &code->context);
    vec_reserve(routine->arena, &code->steps, MIN(body.size / 2, 1u << 16) + 2);
    uint64_t at = body.code;
    for (CilInstruction instruction; at < body.code + body.size; at += instruction.length) {
        if (!cil_decode(image, at, &instruction))
            cs_fail(job, "there is no instruction at 0x%" PRIx64, at);
        add_step(code, &instruction);
    }
    vec_push(routine->arena, &code->steps, {at});
    vec_push(routine->arena, &job->code, {body.code, body.size});
    vec_each (step, &code->steps) {
        if (step->operation.kind >= IL_JUMP && step->operation.kind <= IL_IF)
            step->target = cs_step_at(code, step->operation.operand);
        vec_each (item, &step->cases)
            *item = cs_step_at(code, step->address + (uint64_t)(int64_t)(int32_t)*item);
    }
    for (CilHandler handler; cil_handler(image, &body, code->handlers.count, &handler);) {
        if (handler.kind == CIL_FILTER) find_caught_type(code, &handler);
        vec_push(routine->arena, &code->handlers, handler);
    }
    empty_caches(code);
    drop_generic_copies(code);
    return code;
}
