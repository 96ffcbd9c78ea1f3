/* C for some functions, paged by line, or for all, paged by function. */
#include "engine/listing/shared_types.h"
#include "engine/query/calls.h"
#include "engine/query/code.h"
#include "engine/query/describe.h"
#include "engine/query/target.h"
#include "engine/runtime/dotnet/assembly.h"
#include "engine/sample/decompiled.h"
#include "engine/types/header.h"

enum { MOST_NEIGHBOURS = 24, MOST_STRINGS = 24, LONGEST_STRING = 400 };

/* A function; or, where that is NONE, the .NET type or assembly with this token. */
typedef struct {
    uint32_t function, token;
} Subject;

static json_t *add_function(Request *request, Subject subject, const Decompilation *result) {
    json_t *item = append_object(request->result, "functions");
    bool is_function = subject.function != NONE;
    uint64_t address = is_function
                           ? request->sample->program.functions.items[subject.function].address
                           : assembly_row_address(request->image->assembly, subject.token);
    put_address(item, "addr", address);
    put_text(item, "name",
             is_function                             ? describe_function(request, subject.function)
             : subject.token >> 24 == TABLE_TYPE_DEF ? describe_name(request, address)
                                                     : "assembly");
    put_text(item, "error", result->error);
    put_sentences(item, "warnings", &result->warnings);
    return item;
}

static void put_links(Request *request, json_t *item, const char *key, const char *count_key,
                      LinkVec links) {
    for (uint32_t i = 0; i < MIN(links.count, MOST_NEIGHBOURS); i++) {
        calls_put_link(request, append_object(item, key), links.items[i]);
    }
    put_count(item, count_key, links.count);
}

static void put_surroundings(Request *request, json_t *item, uint32_t function) {
    put_links(request, item, "callers", "caller_count",
              calls_callers(request->sample, function, request->arena));
    put_links(request, item, "callees", "callee_count",
              calls_callees(request->sample, function, request->arena));
    ReferenceSpan span = program_references_from(&request->sample->program, function);
    Map seen = {0};
    vec_each (reference, &span) {
        if (reference->kind != REFERENCE_ADDRESS || map_get(&seen, reference->to) != NONE) continue;
        if (program_function_at(&request->sample->program, reference->to) != NONE) continue;
        const char *text = string_at(request->image, reference->to, request->arena, NULL);
        map_put(request->arena, &seen, reference->to, 0);
        if (!text || !text[1] || field_count(item, "strings") == MOST_STRINGS) continue;
        json_t *string = append_object(item, "strings");
        put_address(string, "addr", reference->to);
        put_format(string, "text", "%.*s", LONGEST_STRING, text);
    }
}

/* Offsets count characters from the start of the `code` that is given. */
static void put_tokens(json_t *item, const Decompilation *result, size_t start, size_t end) {
    size_t at = start, characters = 0;
    vec_each (token, &result->tokens) {
        if (token->offset < start || token->offset >= end) continue;
        for (; at < token->offset; at++) characters += (result->code[at] & 0xc0) != 0x80;
        json_t *entry = append_object(item, "tokens");
        put_number(entry, "offset", characters);
        put_format(entry, "text", "%.*s", (int)token->length, result->code + token->offset);
        put_text(entry, "kind", token_kind_names[token->kind]);
        if (token->address) put_address(entry, "addr", token->address);
        put_text(entry, "id", token->id);
        put_text(entry, "owner", token->owner);
    }
}

/* Gives the lines of the function that are in the window, where `*line` is the number of its first.
 * False if there are none. */
static bool add_lines(Request *request, Subject subject, const Decompilation *result, Window window,
                      uint64_t *line) {
    const char *start = NULL, *end = NULL;
    uint64_t first = *line, skipped = window.first > first ? window.first - first : 0;
    for (const char *at = result->code ? result->code : "\n"; *at; ++*line) {
        bool is_shown = window_holds(window, *line);
        if (is_shown && !start) start = at;
        at = strchr(at, '\n') + 1;
        if (is_shown) end = at;
    }
    if (!start) return false;
    json_t *item = add_function(request, subject, result);
    if (!skipped && subject.function != NONE) put_surroundings(request, item, subject.function);
    if (!result->code) return true;
    put_text(item, "signature", result->signature);
    put_text(item, "code", arena_text(request->arena, start, (size_t)(end - start)));
    put_count(item, "first_line", skipped);
    if (!field_flag(request->arguments, "tokens")) return true;
    put_tokens(item, result, (size_t)(start - result->code), (size_t)(end - result->code));
    for (uint64_t i = skipped; i < result->lines.count && window_holds(window, first + i); i++) {
        json_t *entry = append_object(item, "lines");
        if (result->lines.items[i]) put_address(entry, "addr", result->lines.items[i]);
    }
    return true;
}

static bool has_variable(const Decompilation *code, const char *id) {
    vec_each (token, &code->tokens) {
        if (token->id && text_equal(token->id, id)) return true;
    }
    return false;
}

/* Ghidra's variables have other ids, so its code is not held to these notes. */
static bool is_on_variable(const Sample *sample, const Note *note, uint32_t function) {
    return !sample->guest && note->address == sample->program.functions.items[function].address &&
           note->value && *note->part && note->kind != NOTE_DECLARATION && !note_is_of_struct(note);
}

static bool has_variable_notes(const Sample *sample, uint32_t function) {
    vec_each (note, &sample->annotations.notes) {
        if (is_on_variable(sample, note, function)) return true;
    }
    return false;
}

/* A new prototype, or a better decompiler, can do away with a variable that the user has named. */
static void state_stray_notes(Request *request, uint32_t function, const Decompilation *code) {
    vec_each (note, &request->sample->annotations.notes) {
        if (code->code && is_on_variable(request->sample, note, function) &&
            !has_variable(code, note->part))
            append_format(request->result, "limitations",
                          "%s no longer has the variable %s, so its %s \"%s\" does not show.",
                          describe_function(request, function), note->part,
                          note_kind_names[note->kind], note->value);
    }
}

static bool find_target(Request *request, const char *text, Subject *subject) {
    uint64_t address;
    if (!target_address(request, text, &address)) return false;
    *subject =
        (Subject){NONE, request->sample->guest ? 0 : csharp_type_at(request->image, address)};
    if (subject->token) return true;
    if (program_import_at(sample_program(request->sample), address) == NONE)
        return target_function(request, text, &subject->function);
    return target_refuse_import(request, address);
}

static bool answer_all(Request *request) {
    IndexVec functions = decompiled_functions(request->sample, request->arena);
    Window window = window_of(request->arguments);
    uint32_t first = (uint32_t)MIN(window.first, functions.count),
             count = (uint32_t)MIN(window.end, functions.count) - first;
    const Decompilation **code =
        code_of_functions(request, count ? functions.items + first : NULL, count);
    SharedTypes shared = {request->arena};
    for (uint32_t i = 0; i < count; i++) {
        shared_types_add(&shared, code[i]);
        put_text(add_function(request, (Subject){functions.items[first + i]}, code[i]), "code",
                 shared_types_strip(code[i], request->arena).code);
    }
    put_text(request->result, "types", shared_types_text(&shared));
    put_window(request->result, "functions", window, functions.count);
    return true;
}

static bool answer_assembly(Request *request) {
    if (!request->image->assembly || request->sample->guest)
        return error_usage(&request->error, "compilable with all is for .NET; here it takes one "
                                            "target, and adds all that it reaches");
    Decompilation file = csharp_compilable(decompiled_csharp(request->sample),
                                           request->sample->threads, request->arena);
    put_text(add_function(request, (Subject){NONE, token_of(TABLE_ASSEMBLY, 1)}, &file), "code",
             file.code);
    return true;
}

static bool answer_compilable(Request *request, uint32_t function) {
    if (function == NONE ||
        request->sample->program.functions.items[function].flags & FUNCTION_BYTECODE)
        return error_set(&request->error, "bytecode has no compilable form%s",
                         request->image->assembly ? " by itself; give all in place of a target"
                                                  : "");
    Decompilation unit =
        decompile_compilable(decompiled_decompiler(request->sample), function, request->arena);
    if (unit.error) return error_set(&request->error, "%s", unit.error);
    json_t *item = add_function(request, (Subject){function}, &unit);
    put_text(item, "signature", unit.signature);
    put_text(item, "code", unit.code);
    return true;
}

/* The structs of the user and of debug information, and then the inferred ones. */
static bool answer_header(Request *request) {
    Sample *sample = request->sample;
    TypeVec records = {0};
    annotations_read_types(&sample->annotations, sample_scope(sample));
    const Scope *scopes[] = {&sample->annotations.scope, sample_scope(sample)};
    for (size_t i = 0; i < COUNT_OF(scopes); i++) {
        vec_each (definition, &scopes[i]->definitions) {
            if (definition->type && definition->type->kind == TYPE_STRUCT && definition->type->size)
                vec_push(request->arena, &records, definition->type);
        }
    }
    InferredStructVec inferred = {0};
    if (sample_program(sample)->semantics)
        inferred = decompiler_structs(decompiled_decompiler(sample), request->arena);
    vec_each (found, &inferred) vec_push(request->arena, &records, found->type);
    put_text(request->result, "types", header_write(&records, request->arena));
    put_window(request->result, "functions", window_of(request->arguments), 0);
    return true;
}

/* Ghidra's code, and that of bytecode, has nothing undone in it. */
static Decompilation code_as_asked(Request *request, uint32_t function) {
    Sample *sample = request->sample;
    return field_flag(request->arguments, "raw") && !sample->guest &&
                   !(sample->program.functions.items[function].flags & FUNCTION_BYTECODE)
               ? decompile_raw(decompiled_decompiler(sample), function, request->arena)
               : code_with_tokens(request, function);
}

bool answer_decompile(Request *request) {
    if (!target_require_code(request)) return false;
    if (field_flag(request->arguments, "header")) return answer_header(request);
    if (field_flag(request->arguments, "all"))
        return field_flag(request->arguments, "compilable") ? answer_assembly(request)
                                                            : answer_all(request);
    IndexVec functions = {0};
    VEC(Subject) subjects = {0};
    field_each (target, request->arguments, "target") {
        Subject subject;
        if (!find_target(request, item_text(target), &subject)) return false;
        if (field_flag(request->arguments, "compilable"))
            return answer_compilable(request, subject.function);
        vec_push(request->arena, &subjects, subject);
        if (subject.function != NONE) vec_push(request->arena, &functions, subject.function);
    }
    bool needs_tokens =
        field_flag(request->arguments, "tokens") || field_flag(request->arguments, "raw");
    vec_each (function, &functions) needs_tokens |= has_variable_notes(request->sample, *function);
    const Decompilation **code =
        needs_tokens ? NULL : code_of_functions(request, functions.items, functions.count);
    Window window = window_of(request->arguments);
    uint64_t line = 0;
    SharedTypes shared = {request->arena};
    vec_each (subject, &subjects) {
        Decompilation result =
            subject->function == NONE
                ? csharp_type(decompiled_csharp(request->sample), subject->token, request->arena)
            : code ? **code++
                   : code_as_asked(request, subject->function);
        Decompilation shown =
            functions.count > 1 ? shared_types_strip(&result, request->arena) : result;
        if (add_lines(request, *subject, &shown, window, &line) && functions.count > 1)
            shared_types_add(&shared, &result);
        if (subject->function != NONE) state_stray_notes(request, subject->function, &result);
    }
    put_text(request->result, "types", shared_types_text(&shared));
    put_window(request->result, "functions", window, line);
    return true;
}
