#include "front/page/render.h"

#include "base/words.h"

enum { STRING_SHOWN = 160, PLACE_WIDTH = 18 };

static const char *own_place(Arena *arena, const json_t *item) {
    if (field_has(item, "addr") || !field_has(item, "file_offset")) return field_text(item, "addr");
    return arena_format(arena, "file:%s", field_text(item, "file_offset"));
}

const char *render_place(Arena *arena, const json_t *item) {
    const json_t *child = json_object_get(item, "child");
    if (!child) return own_place(arena, item);
    return arena_format(arena, "%s in %.12s", own_place(arena, child), field_text(child, "sha256"));
}

const char *render_joined(Arena *arena, const json_t *object, const char *key) {
    Text joined = {arena};
    field_each (item, object, key)
        text_format(&joined, "%s%s", item_index ? ", " : "", item_text(item));
    return text_string(&joined);
}

const char *render_flags(Arena *arena, const json_t *item, const char *names) {
    Text flags = {arena};
    TextVec all = words_split(arena, names, '|');
    vec_each (name, &all) {
        if (field_flag(item, *name)) text_format(&flags, "%s%s", flags.length ? ", " : "", *name);
    }
    return text_string(&flags);
}

size_t render_width(const json_t *result, const char *list, const char *key, size_t limit) {
    size_t width = 0;
    field_each (item, result, list) {
        size_t length = strlen(field_text(item, key));
        if (length <= limit) width = MAX(width, length);
    }
    return width;
}

void render_sentences(Page *page, const char *heading, const json_t *object, const char *key) {
    if (field_count(object, key)) page_heading(page, "%s", heading);
    field_each (sentence, object, key) page_line(page, STYLE_PLAIN, "- %s", item_text(sentence));
}

void render_users(Page *page, const json_t *item) {
    field_each (user, item, "used_by") {
        page_add(page, STYLE_FAINT, user_index ? ", " : "  used by ");
        page_add(page, STYLE_NAME, "%s", field_text(user, "function"));
    }
    if (field_has(item, "more_users"))
        page_add(page, STYLE_FAINT, " and %" PRIu64 " more", field_number(item, "more_users"));
}

void render_strings(Page *page, const json_t *result) {
    size_t place_width = render_width(result, "strings", "addr", PLACE_WIDTH);
    size_t class_width = render_width(result, "strings", "class", PLACE_WIDTH);
    field_each (string, result, "strings") {
        page_cell(page, STYLE_ADDRESS, place_width, "%s", render_place(page->arena, string));
        if (class_width)
            page_cell(page, STYLE_HEADING, class_width, "%s", field_text(string, "class"));
        if (field_has(string, "skipped")) page_add(page, STYLE_FAINT, "...");
        page_quote(page, field_text(string, "text"), STRING_SHOWN);
        if (field_has(string, "match") &&
            !memmem(field_text(string, "text"), strnlen(field_text(string, "text"), STRING_SHOWN),
                    field_text(string, "match"), strlen(field_text(string, "match")))) {
            page_add(page, STYLE_FAINT, "  has ");
            page_quote(page, field_text(string, "match"), STRING_SHOWN);
        }
        if (field_has(string, "encoding"))
            page_add(page, STYLE_FAINT, "  %s", field_text(string, "encoding"));
        if (field_has(string, "how"))
            page_add(page, STYLE_WARNING, "  hidden: %s", field_text(string, "how"));
        const json_t *decoder = json_object_get(string, "decoder");
        if (decoder) {
            page_add(page, STYLE_FAINT, "  decoded at %s in ", field_text(decoder, "addr"));
            page_add(page, STYLE_NAME, "%s", field_text(decoder, "function"));
        }
        render_users(page, string);
        page_end_line(page);
    }
}
