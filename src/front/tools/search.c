#include "front/tools/render.h"

static void render_matches(Page *page, const json_t *query) {
    size_t width = render_width(query, "matches", "addr", 18);
    field_each (match, query, "matches") {
        page_cell(page, STYLE_ADDRESS, width, "%s", render_place(page->arena, match));
        page_cell(page, STYLE_FAINT, 8, "%s", field_text(match, "kind"));
        if (field_is(match, "kind", "string")) {
            if (field_has(match, "skipped")) page_add(page, STYLE_FAINT, "...");
            page_quote(page, field_text(match, "text"), 160);
        } else {
            page_add(page, STYLE_PLAIN, "%s", field_text(match, "text"));
        }
        if (field_has(match, "how"))
            page_add(page, STYLE_WARNING, "  hidden: %s", field_text(match, "how"));
        const char *holder =
            field_text(match, field_has(match, "function") ? "function" : "section");
        if (*holder) page_add(page, STYLE_NAME, "  in %s", holder);
        render_users(page, match);
        page_end_line(page);
    }
}

static void render(Page *page, const json_t *result, const json_t *arguments) {
    (void)arguments;
    field_each (query, result, "results") {
        page_heading(page, "%s: %" PRIu64 " found", field_text(query, "query"),
                     field_number(query, "total"));
        render_matches(page, query);
        uint64_t next = field_number(query, "next_offset");
        if (next) {
            page_note(page, "Query %zu has more. Continue with %s.", query_index + 1,
                      page_argument(page, "offset", arena_format(page->arena, "%" PRIu64, next)));
        }
    }
}

const Tool search_tool = {
    .name = "search",
    .description = "Search strings, symbols, bytes and constants, with several queries a call. "
                   "By default \"48 8b ?? 05\" means bytes, 0xedb88320 a constant, and anything "
                   "else part of a string or a name.",
    .example = "/bin/ls LS_COLORS 'f3 0f 1e fa' 0x5413",
    .parameters =
        (const Parameter[]){
            {"queries", TYPE_TEXT_LIST, "What to find; the limit counts for each",
             PARAMETER_REQUIRED | PARAMETER_POSITIONAL | PARAMETER_PLAIN},
            {"kind", TYPE_TEXT, "How to read the queries", PARAMETER_PLAIN,
             .choices = "string|symbol|bytes|constant"},
            {0},
        },
    .default_limit = "30",
    .render = render,
};
