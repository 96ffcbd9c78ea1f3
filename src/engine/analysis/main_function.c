/* Finds `main` in a stripped program, by how the C runtime's start-up code treats it. On Unix, that
 * passes its address to the C library as the first argument. On Windows, it calls it with argc, or
 * the image's base, as the first of at least three arguments, and keeps the result for exit. */
#include "engine/analysis/assembly.h"

#include "engine/analysis/values.h"

enum { MAX_VISITS = 48, MAX_DEPTH = 3, MAX_SETUP_STEPS = 12, MAX_STARTUP_STEPS = 96 };

typedef uint64_t Finder(Trace *trace, uint32_t block, const Step *call);

static bool stores_argument(const Trace *trace, const Scan *scan) {
    bool is_on_stack = scan->base == trace->knowledge->arch->semantics->stack_pointer;
    return scan->stack_change < 0 || (is_on_stack && scan->use == USE_WRITE);
}

/* The last step before a call that sets the first argument, or NULL. */
static const Step *first_argument(const Trace *trace, uint32_t block, const Step *call) {
    uint8_t argument = trace->knowledge->arguments[0];
    for (const Step *step = call;
         step > trace_first_step(trace, block) && call - step < MAX_SETUP_STEPS;) {
        const Scan *scan = &(--step)->scan;
        if (scan_is_call(scan)) break;
        if (argument != NO_REGISTER
                ? values_changed_by(scan) >> argument & 1
                : stores_argument(trace, scan) && (scan->stack_change || !scan->displacement)) {
            return step;
        }
    }
    return NULL;
}

/* The address that such a step passes, or 0. */
static uint64_t passed_address(Trace *trace, uint32_t block, const Step *step) {
    Values values;
    values_before(trace, block, step, &values);
    uint64_t slot, target;
    if (step->scan.move == MOVE_STORE_VALUE) return step->scan.value;
    if (step->scan.stack_change && step->scan.use == USE_READ) {
        return values_address(trace, &values, step, &slot) &&
                       values_fixed_pointer(trace->knowledge, slot, &target)
                   ? target
                   : 0;
    }
    values_apply(trace, &values, step);
    Value value = values_get(&values, step->scan.operand);
    return value.kind == VALUE_ADDRESS ? value.number : 0;
}

static uint64_t find_passed_main(Trace *trace, uint32_t block, const Step *call) {
    if (values_has_numbers(trace->knowledge) && trace->steps.count < MAX_STARTUP_STEPS) {
        Values values;
        values_before(trace, block, call, &values);
        Value passed = values_get(&values, trace->knowledge->arguments[0]);
        return passed.kind == VALUE_ADDRESS ? knowledge_pointee(trace->knowledge, passed.number)
                                            : 0;
    }
    const Step *step =
        trace->steps.count < MAX_STARTUP_STEPS ? first_argument(trace, block, call) : NULL;
    return step ? passed_address(trace, block, step) : 0;
}

static bool sets_three_arguments(const Trace *trace, uint32_t block, const Step *call) {
    uint8_t third = trace->knowledge->arguments[1];
    unsigned stored = 0;
    for (const Step *step = call;
         step > trace_first_step(trace, block) && call - step < MAX_SETUP_STEPS;) {
        const Scan *scan = &(--step)->scan;
        if (third != NO_REGISTER && scan_is_call(scan)) break;
        if (third != NO_REGISTER && (values_changed_by(scan) >> third & 1)) return true;
        stored += third == NO_REGISTER && stores_argument(trace, scan);
    }
    return stored >= 3;
}

/* Reads past the trace, which ends at the call if `main` never returns. */
static bool keeps_result(const Knowledge *knowledge, const Step *call) {
    uint64_t address = call->address + call->scan.length;
    Scan scan;
    for (unsigned i = 0; i < 4; i++, address += scan.length) {
        if (!knowledge_scan(knowledge, knowledge->arch, address, &scan)) break;
        bool is_stored = scan.move == MOVE_STORE && scan.operand == 0 && !scan.stack_change;
        if (is_stored || (scan.move == MOVE_ADDRESS && scan.base == 0)) return scan.size == 4;
        if ((values_changed_by(&scan) & 1) || scan.control != CONTROL_NEXT) break;
    }
    return false;
}

static bool loads_count(const Trace *trace, uint32_t block, const Step *step) {
    /* The number may pass through a register on its way to the stack. */
    if (step->scan.move == MOVE_STORE) {
        uint8_t carrier = step->scan.operand;
        while (step > trace_first_step(trace, block) &&
               !(values_changed_by(&(--step)->scan) >> carrier & 1))
            continue;
    }
    const Scan *scan = &step->scan;
    return scan->use == USE_READ && scan->size == 4 &&
           (scan->base == NO_REGISTER || !scan->displacement);
}

static uint64_t find_called_main(Trace *trace, uint32_t block, const Step *call) {
    if (call->scan.control != CONTROL_CALL || call->callee != call->scan.value) return 0;
    const Step *step = first_argument(trace, block, call);
    if (!step || !keeps_result(trace->knowledge, call) || !sets_three_arguments(trace, block, call))
        return 0;
    return loads_count(trace, block, step) ||
                   passed_address(trace, block, step) == trace->knowledge->image->base
               ? call->callee
               : 0;
}

/* glibc's static AArch64 start-up passes a jump to `main` that lies within itself. */
static uint32_t function_behind(const Program *program, uint64_t address) {
    const Knowledge *knowledge = program->knowledge;
    Scan scan;
    for (unsigned i = 0; i < 2 && !knowledge_is_start(knowledge, address); i++) {
        if (!knowledge_scan(knowledge, knowledge->arch, address, &scan)) break;
        if (scan.control != CONTROL_JUMP && !(scan.traits & (SCAN_PADDING | SCAN_MARKER))) break;
        address = scan.control == CONTROL_JUMP ? scan.value : address + scan.length;
    }
    return program_function_at(program, address);
}

static uint32_t search_function(const Program *program, uint32_t function, Finder *find) {
    Arena scratch = {0};
    Trace trace;
    trace_function(&trace, program->knowledge, program->functions.items[function].address, NULL, 0,
                   &scratch);
    uint32_t found = NONE;
    for (uint32_t block = 0; block < MIN(trace.flow.blocks.count, 256) && found == NONE; block++) {
        for (uint32_t i = 0; i < MIN(trace.bodies[block].step_count, 256) && found == NONE; i++) {
            const Step *step = trace_first_step(&trace, block) + i;
            uint64_t address =
                step->callee || scan_is_call(&step->scan) ? find(&trace, block, step) : 0;
            if (address) found = function_behind(program, address);
        }
    }
    arena_free(&scratch);
    return found;
}

/* Breadth first from the entry point. */
static uint32_t search_start_up(const Program *program, uint32_t entry, Finder *find,
                                unsigned max_depth) {
    struct {
        uint32_t function, depth;
    } visits[MAX_VISITS] = {{entry, 0}};
    for (unsigned next = 0, count = 1; next < count; next++) {
        uint32_t found = search_function(program, visits[next].function, find);
        if (found != NONE) return found;
        ReferenceSpan references = program_references_from(program, visits[next].function);
        for (uint32_t i = 0;
             i < references.count && count < MAX_VISITS && visits[next].depth < max_depth; i++) {
            uint32_t callee = program_function_at(program, references.items[i].to);
            if (references.items[i].kind > REFERENCE_JUMP || callee == NONE) continue;
            visits[count].function = callee;
            visits[count++].depth = visits[next].depth + 1;
        }
    }
    return NONE;
}

uint32_t program_find_main(const Program *program) {
    const Image *image = program->image;
    vec_each (hint, &image->hints) {
        if (hint->kind == HINT_MAIN) return program_function_at(program, hint->address);
    }
    if (image->assembly) return NONE;
    vec_each (symbol, &image->symbols) {
        if (symbol->kind == SYMBOL_FUNCTION && text_equal(symbol->name, "main"))
            return program_function_at(program, symbol->address);
    }
    uint32_t entry = image->has_entry ? program_function_at(program, image->entry) : NONE;
    if (entry == NONE || !image->kind || !text_equal(image->kind, "executable") ||
        image_has_trait(image, "go"))
        return NONE;
    uint32_t found = image->format == FORMAT_PE
                         ? search_start_up(program, entry, find_called_main, MAX_DEPTH)
                         : search_start_up(program, entry, find_passed_main, 1);
    if (found == NONE || program->functions.items[found].import != NONE) return NONE;
    /* Static AArch64 programs, and incrementally linked ones, reach it through a jump. */
    uint32_t target = program->functions.items[found].target;
    return target != NONE && program->functions.items[target].import == NONE ? target : found;
}
