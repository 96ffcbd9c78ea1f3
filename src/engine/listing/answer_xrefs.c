/* References to a target, and from it. */
#include "engine/query/calls.h"
#include "engine/query/describe.h"
#include "engine/query/structs.h"
#include "engine/query/target.h"
#include "engine/sample/decompiled.h"

static const char *const kind_names[] = {"call", "jump", "read", "write", "address", "pointer"};

/* The object that starts at an address reaches as far as its symbol or its string does. */
static uint64_t size_at(Request *request, uint64_t address) {
    const Symbol *symbol = image_symbol_at(request->image, address);
    if (symbol && symbol->size && symbol->kind == SYMBOL_DATA) return symbol->size;
    bool is_wide;
    const char *string = image_code_at(request->image, address)
                             ? NULL
                             : string_at(request->image, address, request->arena, &is_wide);
    return string ? strlen(string) * (is_wide ? 2 : 1) : 1;
}

static IndexVec references_to(Request *request, uint64_t *address) {
    Sample *sample = request->sample;
    const Program *program = sample_program(sample);
    IndexVec found = {0};
    uint32_t function = calls_function_holding(program, *address);
    /* An address inside a function stands for it, unless something refers to that very place. */
    if (function != NONE && !program_references_to(program, *address, 1).count)
        *address = program->functions.items[function].address;
    if (program_import_at(program, *address) != NONE)
        return calls_references_to(sample, calls_callee_at(sample, *address), request->arena);
    if (program_function_at(program, *address) != NONE)
        return calls_references_to(sample, function, request->arena);
    ReferenceIndexSpan span = program_references_to(program, *address, size_at(request, *address));
    vec_each (index, &span) vec_push(request->arena, &found, *index);
    return found;
}

static IndexVec references_from(Request *request, uint64_t *address) {
    const Program *program = sample_program(request->sample);
    IndexVec found = {0};
    uint32_t function = calls_function_holding(program, *address);
    uint64_t size = function == NONE ? size_at(request, *address) : 0;
    if (function != NONE) *address = program->functions.items[function].address;
    for (uint32_t i = 0; i < program->references.count; i++) {
        const Reference *reference = &program->references.items[i];
        if (reference->function == function &&
            (function != NONE || reference->from - *address < size))
            vec_push(request->arena, &found, i);
    }
    return found;
}

/* A function that uses a field defines its struct, so only those are looked into. */
static bool answer_field(Request *request, StructTarget target) {
    Sample *sample = request->sample;
    const InferredStruct *owner = target.owner;
    if (!target.member || field_is(request->arguments, "direction", "from"))
        return error_set(
            &request->error,
            "there are only references to the fields of %s; functions with kind types lists those",
            owner->type->name);
    IndexVec all = decompiled_functions(sample, request->arena), functions = {0};
    vec_each (function, &all) {
        if (*function - owner->first_function < owner->function_count)
            vec_push(request->arena, &functions, *function);
    }
    const Decompilation **code =
        decompiled_code(sample, functions.items, functions.count, request->arena);
    const char *definition = arena_format(request->arena, "%s {", owner->type->name);
    Window window = window_of(request->arguments);
    uint64_t total = 0;
    put_address(request->result, "addr", owner->address);
    put_format(request->result, "name", "%s.%s", owner->type->name, target.member->name);
    for (uint32_t i = 0; i < functions.count; i++) {
        if (!code[i]->code || !strstr(code[i]->code, definition) ||
            !strstr(code[i]->code, target.member->name))
            continue;
        FieldUseVec uses = decompile_field_uses(decompiled_decompiler(sample), functions.items[i],
                                                target.member, request->arena);
        vec_each (use, &uses) {
            if (!window_holds(window, total++)) continue;
            json_t *item = append_object(request->result, "references");
            unsigned length;
            put_address(item, "from", use->address);
            put_address(item, "to", owner->address);
            put_text(item, "kind", kind_names[use->kind]);
            put_text(item, "function", describe_function(request, functions.items[i]));
            put_text(item, "text", describe_instruction(request, use->address, &length));
        }
    }
    put_window(request->result, "references", window, total);
    return true;
}

bool answer_xrefs(Request *request) {
    uint64_t address;
    StructTarget field = structs_find(request, &request->sample->annotations,
                                      field_text(request->arguments, "target"));
    if (field.owner) return answer_field(request, field);
    if (!target_address(request, field_text(request->arguments, "target"), &address)) return false;
    bool is_outgoing = field_is(request->arguments, "direction", "from");
    IndexVec found =
        is_outgoing ? references_from(request, &address) : references_to(request, &address);
    put_address(request->result, "addr", address);
    put_text(request->result, "name", describe_address(request, address));
    Window window = window_of(request->arguments);
    uint32_t function = program_function_at(&request->sample->program, address);
    ReferenceVec virtual = function == NONE ? (ReferenceVec){0}
                                            : calls_virtual(request->sample, function, !is_outgoing,
                                                            request->arena);
    for (uint64_t i = window.first; i < MIN(window.end, found.count + virtual.count); i++) {
        const Reference *reference = i < found.count ? &request->sample->program.references
                                                            .items[found.items[i]]
                                                     : &virtual.items[i - found.count];
        json_t *item = append_object(request->result, "references");
        put_address(item, "from", reference->from);
        put_address(item, "to", reference->to);
        put_text(item, "kind", i < found.count ? kind_names[reference->kind] : "virtual");
        unsigned length;
        if (is_outgoing) {
            put_text(item, "comment", describe_address(request, reference->to));
        } else if (reference->function != NONE) {
            put_text(item, "function", describe_function(request, reference->function));
            put_text(item, "text", describe_instruction(request, reference->from, &length));
        } else {
            put_holder(request, item, reference->from);
            put_text(item, "text", describe_name(request, reference->from));
        }
    }
    put_window(request->result, "references", window, found.count + virtual.count);
    put_code_limitations(request);
    return true;
}
