/* An edit may refer to what earlier ones of the same call have named or declared. A variable's
 * automatic name, though, is the one that the caller has seen, since types can change them. */
#include <inttypes.h>

#include "engine/annotate/plan.h"
#include "engine/query/calls.h"
#include "engine/query/describe.h"
#include "engine/query/structs.h"
#include "engine/query/target.h"
#include "engine/types/declare.h"
#include "engine/types/lexer.h"

enum { VARIABLES_LISTED = 40 };

typedef struct {
    Plan *plan;
    Request *request;
    const json_t *edit;
    const char *value; /* NULL to remove. */
    uint64_t address;
    const char *part;
    const char *subject, *shown; /* What it is about, and its name so far. */
} Edit;

static const char *name_at(Edit *edit) {
    const char *name = annotations_value(&edit->plan->trial, NOTE_NAME, edit->address, "");
    if (!name) name = describe_name(edit->request, edit->address);
    if (name) return name;
    return arena_format(edit->request->arena, "%s_%" PRIx64,
                        plan_is_function(edit->plan, edit->address) ? "sub" : "data",
                        edit->address);
}

static bool find_place(Edit *edit, bool means_function) {
    Request *request = edit->request;
    const char *target = field_text(edit->edit, "target"), *plus = strchrnul(target, '+');
    if (annotations_find_name(&edit->plan->trial, arena_text(request->arena, target, plus - target),
                              &edit->address))
        target = arena_format(request->arena, "0x%" PRIx64 "%s", edit->address, plus);
    if (!target_address(request, target, &edit->address)) return false;
    const Program *program = sample_program(request->sample);
    uint32_t holder = calls_function_holding(program, edit->address);
    if (means_function && holder != NONE && !plan_is_function(edit->plan, edit->address))
        edit->address = program->functions.items[holder].address;
    edit->subject = edit->shown = name_at(edit);
    if (holder != NONE && !plan_is_function(edit->plan, edit->address)) {
        edit->subject =
            arena_format(request->arena, "%s+0x%" PRIx64, describe_function(request, holder),
                         edit->address - program->functions.items[holder].address);
        if (edit->address < program->functions.items[holder].address)
            edit->subject = describe_function(request, holder);
    }
    return true;
}

static bool choose_variable(Edit *edit, const char *id, const char *name) {
    edit->part = id;
    edit->shown = name;
    edit->subject = arena_format(edit->request->arena, "%s in %s", name, edit->subject);
    return true;
}

static bool find_variable(Edit *edit) {
    Request *request = edit->request;
    const char *wanted = field_text(edit->edit, "variable");
    if (!*wanted) return true;
    if (!target_require_code(request)) return false;
    const Decompilation *listing = plan_listing(edit->plan, edit->address);
    if (!listing)
        return error_set(
            &request->error,
            "%s is no function yet, so it has no variables; define it in an earlier call",
            edit->subject);
    if (listing->error) return error_set(&request->error, "%s", listing->error);
    Text names = {request->arena};
    TextMap seen = {0};
    const char *by_id = NULL;
    vec_each (token, &listing->tokens) {
        if (!token->id || text_map_get(&seen, token->id) != NONE) continue;
        text_map_put(request->arena, &seen, token->id, 0);
        const char *name = arena_text(request->arena, listing->code + token->offset, token->length);
        if (text_equal(name, wanted)) return choose_variable(edit, token->id, name);
        if (text_equal(token->id, wanted)) by_id = name;
        if (seen.entries.count <= VARIABLES_LISTED) text_format(&names, " %s", name);
    }
    vec_each (note, &edit->plan->trial.notes) {
        if (note->kind == NOTE_NAME && note->address == edit->address && *note->part &&
            !note_is_of_struct(note) && note->value && text_equal(note->value, wanted))
            return choose_variable(edit, note->part, wanted);
    }
    if (by_id) return choose_variable(edit, wanted, by_id);
    return error_set(&request->error, "%s has no variable \"%.100s\"; it has%s", edit->subject,
                     wanted, names.length ? names.data : " none");
}

static bool change(Edit *edit, NoteKind kind, const char *value) {
    Plan *plan = edit->plan;
    bool is_first = !annotations_value(&plan->trial, kind, edit->address, edit->part);
    if (is_first && !value)
        return error_set(&edit->request->error, "%s has no %s from annotate to remove",
                         edit->subject, note_kind_names[kind]);
    json_t *made = plan_change(plan, (Note){kind, edit->address, edit->part, value}, edit->subject);
    if (is_first && kind == NOTE_NAME) put_text(made, "automatic", edit->shown);
    return true;
}

/* A prototype is a type that also names its function. */
static bool take_name_from_prototype(Edit *edit) {
    Request *request = edit->request;
    plan_read_types(edit->plan);
    Scope scope = scope_over(&edit->plan->trial.scope);
    Member declared;
    if (!declare_one(request->arena, &scope, edit->value, &declared, &request->error)) return false;
    if (declared.type->kind != TYPE_FUNCTION)
        return error_set(&request->error,
                         "a prototype looks like \"int decode(char *text, size_t size)\"");
    return !declared.name || text_equal(declared.name, edit->shown) ||
           change(edit, NOTE_NAME, declared.name);
}

static bool define_function(Edit *edit) {
    Request *request = edit->request;
    if (!target_require_code(request) || !find_place(edit, false)) return false;
    if (edit->value && plan_is_function(edit->plan, edit->address))
        return error_set(&request->error, "%s is a function already", edit->subject);
    edit->subject = arena_format(request->arena, "sub_%" PRIx64, edit->address);
    return change(edit, NOTE_FUNCTION, edit->value);
}

/* The length of the first declaration, with its semicolon and any comments before it. */
static size_t declaration_length(const char *text) {
    const char *at = text;
    for (int depth = 0; *at; at++) {
        const char *comment_end = text_starts_with(at, "/*")   ? strstr(at + 2, "*/")
                                  : text_starts_with(at, "//") ? strchrnul(at, '\n') - 2
                                                               : NULL;
        if (comment_end) {
            at = comment_end + 1;
            continue;
        }
        depth += (*at == '{') - (*at == '}');
        if (*at == ';' && depth <= 0) return at + 1 - text;
    }
    return at - text;
}

/* A declaration goes by its typedef, else by its tag, else by its first constant. */
static const char *name_of_declaration(const Scope *scope) {
    static const Meaning preferences[] = {MEANING_TYPEDEF, MEANING_TAG, MEANING_CONSTANT};
    for (size_t i = 0; i < COUNT_OF(preferences); i++) {
        vec_each (definition, &scope->definitions) {
            if (definition->meaning != preferences[i]) continue;
            return definition->meaning == MEANING_TAG ? definition->type->name : definition->name;
        }
    }
    return NULL;
}

/* The key of a declaration, whose "struct", "union" or "enum" may be left out. */
static const char *declaration_meant(Edit *edit, const char *name) {
    static const char *const keywords[] = {"", "struct ", "union ", "enum "};
    for (size_t i = 0; i < COUNT_OF(keywords); i++) {
        const char *key = arena_format(edit->request->arena, "%s%s", keywords[i], name);
        if (annotations_value(&edit->plan->trial, NOTE_DECLARATION, 0, key)) return key;
    }
    return name;
}

/* Whether what starts here needs an earlier #pragma pack, and so must be kept together with it. */
static bool inherits_packing(Lexer *lexer, const char *start) {
    while (lexer->kind != LEXEME_END && lexer->start < start) lexer_advance(lexer);
    Lexer alone;
    Error ignored;
    lexer_start(&alone, lexer->scope, start, &ignored);
    return alone.packing != lexer->packing || alone.packings != lexer->packings;
}

/* Each declaration is an annotation of its own, which a later one of the same name replaces. */
static bool declare_types(Edit *edit) {
    Request *request = edit->request;
    Arena *arena = request->arena;
    Annotations *trial = &edit->plan->trial;
    if (!edit->value) {
        edit->subject = edit->part = declaration_meant(edit, field_text(edit->edit, "target"));
        return change(edit, NOTE_DECLARATION, NULL);
    }
    plan_read_types(edit->plan);
    Scope whole = scope_over(&trial->scope);
    if (!declare_all(arena, &whole, edit->value, &request->error)) return false;
    vec_each (definition, &whole.definitions) {
        if (definition->meaning == MEANING_OBJECT)
            return error_set(&request->error,
                             "%s is no type; give it to prototype or type, with its target",
                             definition->name);
    }
    uint32_t steps_before = edit->plan->steps.count;
    Lexer lexer;
    lexer_start(&lexer, &whole, edit->value, &request->error);
    for (const char *rest = edit->value; *(rest += strspn(rest, " \t\r\n"));) {
        const char *end = rest;
        do end += declaration_length(end);
        while (*end && inherits_packing(&lexer, end));
        const char *text = arena_text(arena, rest, end - rest);
        rest = end;
        Scope own = scope_over(&whole);
        if (!declare_all(arena, &own, text, &request->error)) return false;
        edit->subject = edit->part = name_of_declaration(&own);
        if (edit->part) change(edit, NOTE_DECLARATION, text);
    }
    return edit->plan->steps.count > steps_before ||
           error_set(&request->error, "this declares no struct, union, enum or typedef");
}

static bool change_struct(Edit *edit, StructTarget target) {
    Error *error = &edit->request->error;
    const char *name = target.owner->type->name;
    bool renames = field_is(edit->edit, "action", "rename");
    if (!renames && !(field_is(edit->edit, "action", "type") && target.is_field))
        return error_set(error, "%s can be renamed, and its fields can be renamed or given a type",
                         name);
    edit->address = target.owner->address;
    edit->part = target.part;
    edit->shown = target.shown;
    if (!target.part ||
        (renames && target.is_field && !target.member && edit->value &&
         !annotations_value(&edit->plan->trial, NOTE_TYPE, edit->address, edit->part)))
        return error_set(error,
                         "%s has no field \"%.100s\"; to add one, give a type to field_OFFSET",
                         name, target.shown);
    edit->subject =
        target.is_field ? arena_format(edit->request->arena, "%s in %s", target.shown, name) : name;
    return change(edit, renames ? NOTE_NAME : NOTE_TYPE, edit->value);
}

bool plan_edit(Plan *plan, const json_t *given) {
    const char *value = field_text(given, "value");
    Edit edit = {plan, plan->request, given, *value ? value : NULL, .part = ""};
    if (field_is(given, "action", "declare")) return declare_types(&edit);
    if (field_is(given, "action", "define")) return define_function(&edit);
    StructTarget target = field_has(given, "variable") ? (StructTarget){0}
                                                       : structs_find(plan->request, &plan->trial,
                                                                      field_text(given, "target"));
    if (target.owner) return change_struct(&edit, target);
    if (field_is(given, "action", "comment"))
        return find_place(&edit, false) && change(&edit, NOTE_COMMENT, edit.value);
    if (!find_place(&edit, true) || !find_variable(&edit)) return false;
    if (field_is(given, "action", "rename")) {
        /* An import's name is its slot's, whichever stub leads there. */
        uint32_t import = program_import_at(sample_program(plan->request->sample), edit.address);
        if (import != NONE && !*edit.part && plan->request->image->imports.items[import].slot)
            edit.address = plan->request->image->imports.items[import].slot;
        return change(&edit, NOTE_NAME, edit.value);
    }
    if (field_is(given, "action", "prototype") && edit.value && !take_name_from_prototype(&edit))
        return false;
    return change(&edit, NOTE_TYPE, edit.value);
}
