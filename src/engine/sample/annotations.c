#include "engine/sample/annotations.h"

#include <inttypes.h>

#include "base/words.h"
#include "engine/types/declare.h"

const char *const note_kind_names[] = {"name", "comment", "type", "function", "declaration"};

const char *annotations_image_name(const Image *image, Arena *arena) {
    return arena_format(arena, "%s@0x%" PRIx64, image->arch ? image->arch : "data", image->base);
}

bool annotations_parse(const json_t *annotation, const char *image_name, Note *note) {
    *note =
        (Note){.part = field_text(annotation, "part"), .value = field_text(annotation, "value")};
    while (note->kind < NOTE_KIND_COUNT &&
           !field_is(annotation, "kind", note_kind_names[note->kind]))
        note->kind++;
    if (note->kind == NOTE_DECLARATION) return true;
    return note->kind < NOTE_KIND_COUNT && field_is(annotation, "image", image_name) &&
           words_parse_address(field_text(annotation, "addr"), &note->address);
}

void annotations_free(Annotations *annotations) {
    arena_free(&annotations->arena);
    *annotations = (Annotations){0};
}

const Note *annotations_find(const Annotations *annotations, NoteKind kind, uint64_t address,
                             const char *part) {
    for (uint32_t i = map_get(&annotations->last_at, address); i != NONE;) {
        const Note *note = &annotations->notes.items[i];
        if (note->kind == kind && text_equal(note->part, part)) return note;
        i = note->next;
    }
    return NULL;
}

const char *annotations_value(const Annotations *annotations, NoteKind kind, uint64_t address,
                              const char *part) {
    const Note *note = annotations_find(annotations, kind, address, part);
    return note ? note->value : NULL;
}

uint32_t annotations_put(Annotations *annotations, Note note) {
    Arena *arena = &annotations->arena;
    const Note *known = annotations_find(annotations, note.kind, note.address, note.part);
    uint32_t index =
        known ? (uint32_t)(known - annotations->notes.items) : annotations->notes.count;
    if (!known) {
        vec_push(arena, &annotations->notes,
                 {note.kind, note.address, arena_format(arena, "%s", note.part),
                  .next = map_get(&annotations->last_at, note.address)});
        map_put(arena, &annotations->last_at, note.address, index);
    }
    const char *value = note.value ? arena_format(arena, "%s", note.value) : NULL;
    annotations->notes.items[index].value = value;
    if (value && note.kind == NOTE_NAME && !*note.part)
        text_map_put(arena, &annotations->by_name, value, index);
    if (note.kind == NOTE_TYPE || note.kind == NOTE_DECLARATION) annotations->has_types = false;
    return index;
}

bool annotations_find_name(const Annotations *annotations, const char *name, uint64_t *address) {
    uint32_t index = text_map_get(&annotations->by_name, name);
    const Note *note = index == NONE ? NULL : &annotations->notes.items[index];
    if (!note || !note->value || !text_equal(note->value, name)) return false;
    *address = note->address;
    return true;
}

static bool read_declaration(Annotations *annotations, Note *note) {
    Arena scratch = {0};
    Scope trial = scope_over(&annotations->scope);
    Error error;
    bool is_read = declare_all(&scratch, &trial, note->value, &error) &&
                   declare_all(&annotations->arena, &annotations->scope, note->value, &error);
    arena_free(&scratch);
    note->problem = is_read ? NULL : arena_format(&annotations->arena, "%s", error.message);
    return is_read;
}

void annotations_read_types(Annotations *annotations, const Scope *known) {
    if (annotations->has_types) return;
    annotations->has_types = true;
    Arena *arena = &annotations->arena;
    annotations->scope = scope_over(known);
    vec_each (note, &annotations->notes) {
        note->type = NULL;
        note->problem = note->kind == NOTE_DECLARATION && note->value ? "not read yet" : NULL;
    }
    /* A declaration that was changed may have come to need a later one. */
    for (bool has_read_more = true; has_read_more;) {
        has_read_more = false;
        vec_each (note, &annotations->notes) {
            if (note->problem) has_read_more |= read_declaration(annotations, note);
        }
    }
    vec_each (note, &annotations->notes) {
        if (note->kind != NOTE_TYPE || !note->value) continue;
        Scope own = scope_over(&annotations->scope);
        Member declared;
        Error error;
        if (declare_one(arena, &own, note->value, &declared, &error)) {
            note->type = declared.type;
        } else {
            note->problem = arena_format(arena, "%s", error.message);
        }
    }
}

static Opinion opinion_of(const Annotations *annotations, uint64_t address, const char *part) {
    const Note *type = annotations_find(annotations, NOTE_TYPE, address, part);
    return (Opinion){annotations_value(annotations, NOTE_NAME, address, part),
                     type ? type->type : NULL};
}

static Opinion global_opinion(void *annotations, uint64_t address) {
    return opinion_of(annotations, address, "");
}

static Opinion variable_opinion(void *context, uint32_t function, const char *id) {
    const Annotations *annotations = context;
    return opinion_of(annotations, annotations->program->functions.items[function].address, id);
}

static const char *comment_at(void *annotations, uint64_t address) {
    return annotations_value(annotations, NOTE_COMMENT, address, "");
}

Opinions annotations_opinions(Annotations *annotations, const Program *program) {
    if (!annotations->notes.count) return (Opinions){0};
    annotations->program = program;
    Opinions opinions = {annotations, global_opinion, variable_opinion, comment_at};
    vec_each (note, &annotations->notes) {
        char *end;
        uint64_t setter = note->part[0] == 'v' ? strtoull(note->part + 1, &end, 16) : 0;
        if (setter && !*end && note->kind == NOTE_TYPE && note->value && note->type)
            vec_push(&annotations->arena, &opinions.locals, {setter, note->type});
        if (!note_is_of_struct(note) || !note->value) continue;
        Opinion opinion = {note->kind == NOTE_NAME ? note->value : NULL, note->type};
        vec_push(&annotations->arena, &opinions.structs, {note->address, note->part, opinion});
    }
    vec_sort(&opinions.locals, vec_by_key);
    return opinions;
}
