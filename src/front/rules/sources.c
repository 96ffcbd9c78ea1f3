#include "front/rules/sources.h"

#include <inttypes.h>

#include "base/escape.h"
#include "base/whole_file.h"
#include "base/words.h"

enum { LARGEST_RULE_FILE = 32 << 20 };

/* Editors on Windows add a mark, and may write UTF-16 or Latin-1. */
static const char *as_utf8(Bytes bytes, Arena *arena) {
    Text text = {arena};
    Reader reader = {bytes};
    uint16_t mark = read_u16(&reader);
    if (mark == 0xfeff || mark == 0xfffe) {
        reader.big_endian = mark == 0xfffe;
        while (reader_left(&reader) >= 2) {
            uint16_t unit = read_u16(&reader);
            text_add_code_point(&text, unit >> 11 == 0x1b ? '?' : unit);
        }
        return text_string(&text);
    }
    for (size_t at = text_starts_with((const char *)bytes.data, "\xef\xbb\xbf") ? 3 : 0, run;
         at < bytes.size; at += run) {
        uint32_t code_point;
        for (run = 0; at + run < bytes.size && bytes.data[at + run] < 0x80;) run++;
        if (!run) run = utf8_decode(bytes.data + at, bytes.size - at, &code_point);
        text_add_bytes(&text, bytes.data + at, run);
        if (!run) text_add_code_point(&text, bytes.data[at + run++]);
    }
    return text_string(&text);
}

static void gather_from(const char *folder, bool is_own, const char *endings, json_t *request,
                        json_t *problems) {
    Arena arena = {0};
    TextVec files = whole_file_walk(folder, &arena);
    vec_each (path, &files) {
        char *ending = arena_format(&arena, "%s", strrchr(*path, '.') ? strrchr(*path, '.') : "");
        text_make_lower(ending);
        if (!words_contain(endings, ending)) continue;
        Bytes bytes;
        Error error;
        bool is_read = whole_file_read(*path, LARGEST_RULE_FILE, &arena, &bytes, &error);
        json_t *item =
            is_read ? append_object(request, "sources") : append_object(problems, "broken_rules");
        put_text(item, "path", *path);
        put_text(item, is_read ? "text" : "error",
                 is_read ? as_utf8(bytes, &arena) : error.message);
        put_flag(item, "own", is_read && is_own);
    }
    arena_free(&arena);
}

void sources_gather(Call *call, const char *endings, json_t *request, json_t *problems) {
    gather_from(arena_format(&call->arena, "%s/rules", call->settings->home), false, endings,
                request, problems);
    vec_each (folder, &call->settings->rules)
        gather_from(*folder, true, endings, request, problems);
}

void sources_render_problems(Page *page, const json_t *result) {
    if (field_count(result, "broken_rules"))
        page_heading(page, "Broken rules, which were left out");
    field_each (problem, result, "broken_rules") {
        page_add(page, STYLE_NAME, "%s:", field_text(problem, "path"));
        if (field_has(problem, "line"))
            page_add(page, STYLE_NAME, "%" PRIu64 ":", field_number(problem, "line"));
        page_line(page, STYLE_WARNING, " %s", field_text(problem, "error"));
    }
    if (field_has(result, "more_broken_rules"))
        page_line(page, STYLE_FAINT, "and %" PRIu64 " more",
                  field_number(result, "more_broken_rules"));
}
