#include "front/triage/report_children.h"

static const char *describe_child(Arena *arena, const json_t *child) {
    Text text = {arena};
    text_add(&text, field_text(child, "member"));
    if (field_has(child, "error")) {
        text_format(&text, " was not read: %s.", field_text(child, "error"));
        return text.data;
    }
    text_format(&text, " (%.12s, %s): %s.", field_text(child, "sha256"),
                field_text(child, "description"), field_text(child, "verdict"));
    field_each (behavior, child, "behaviors")
        text_format(&text, " %s.", field_text(behavior, "description"));
    return text.data;
}

TextVec report_children_sentences(Arena *arena, const json_t *report) {
    TextVec sentences = {0};
    field_each (parent, report, "parents")
        vec_push(arena, &sentences,
                 arena_format(arena, "This file is the member %s of %s (%.12s).",
                              field_text(parent, "member"), field_text(parent, "name"),
                              field_text(parent, "sha256")));
    field_each (packaging, report, "packaging")
        vec_push(arena, &sentences,
                 arena_format(arena, "Made with %s. %s", field_text(packaging, "name"),
                              field_text(packaging, "logic")));
    field_each (child, report, "children")
        vec_push(arena, &sentences, describe_child(arena, child));
    return sentences;
}
