#include "front/rules/sources.h"

#include <errno.h>
#include <inttypes.h>

#include "base/escape.h"
#include "base/map.h"
#include "base/words.h"

enum { LARGEST_RULE_FILE = 32 << 20 };

TextVec sources_walk(const char *path, Arena *arena) {
    TextVec files = {0}, pending = {0};
    TextMap seen = {0}; /* Links can lead in a circle. */
    vec_push(arena, &pending, path);
    while (pending.count) {
        const char *next = vec_pop(&pending);
        if (!os_path_exists(arena_format(arena, "%s/.", next))) {
            if (os_path_exists(next)) vec_push(arena, &files, next);
            continue;
        }
        const char *real_path = os_real_path(arena, next);
        if (!real_path || text_map_get(&seen, real_path) != NONE) continue;
        text_map_put(arena, &seen, real_path, 0);
        TextVec names = os_list_folder(arena, real_path);
        vec_each (name, &names) {
            if (**name != '.') vec_push(arena, &pending, arena_format(arena, "%s/%s", next, *name));
        }
    }
    vec_sort(&files, vec_by_text);
    return files;
}

bool sources_read(const char *path, uint64_t limit, Arena *arena, Bytes *bytes, Error *error) {
    FileState state;
    int descriptor = os_open_regular(path, &state, error);
    if (descriptor < 0) return false;
    uint64_t size = 0, wanted = state.size <= limit ? state.size : 0;
    uint8_t *data = arena_new(arena, uint8_t, wanted + 1);
    int64_t count = 1;
    while (size < wanted && (count = os_read_some(descriptor, data + size, wanted - size)) > 0)
        size += (uint64_t)count;
    if (count < 0) error_set(error, "cannot read %s: %s", path, strerror(errno));
    os_close(descriptor);
    *bytes = (Bytes){data, size};
    return count >= 0 &&
           (state.size <= limit ||
            error_set(error, "%s is over the limit of %" PRIu64 " MiB", path, limit >> 20));
}

bool sources_write(const char *path, Bytes bytes, Error *error) {
    Arena arena = {0};
    const char *folder = arena_text(&arena, path, (size_t)(strrchr(path, '/') - path));
    Draft draft = {-1};
    bool is_written = os_make_folder(folder, NULL) && os_draft_begin(&draft, folder) &&
                      os_write_all(draft.descriptor, bytes.data, bytes.size) &&
                      os_draft_publish(&draft, path);
    if (!is_written) error_set(error, "cannot write %s: %s", path, strerror(errno));
    os_draft_end(&draft);
    arena_free(&arena);
    return is_written;
}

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
    TextVec files = sources_walk(folder, &arena);
    vec_each (path, &files) {
        char *ending = arena_format(&arena, "%s", strrchr(*path, '.') ? strrchr(*path, '.') : "");
        text_make_lower(ending);
        if (!words_contain(endings, ending)) continue;
        Bytes bytes;
        Error error;
        bool is_read = sources_read(*path, LARGEST_RULE_FILE, &arena, &bytes, &error);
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
