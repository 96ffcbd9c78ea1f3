#include "base/words.h"
#include "front/page/render.h"

static void render_members(Page *page, const json_t *type) {
    if (field_count(type, "fields"))
        page_line(page, STYLE_PLAIN, "    fields: %s", render_joined(page->arena, type, "fields"));
    if (field_has(type, "declaration"))
        page_line(page, STYLE_PLAIN, "    %s", field_text(type, "declaration"));
    field_each (method, type, "methods") {
        page_indent(page, 4);
        page_cell(page, STYLE_ADDRESS, 0, "%s", field_text(method, "addr"));
        page_line(page, STYLE_NAME, "%s", field_text(method, "name"));
    }
}

static void render_inventory(Page *page, const json_t *result) {
    static const char *const counted[] = {"field", "method", "import"};
    size_t address_width = render_width(result, "functions", "addr", 18);
    field_each (item, result, "functions") {
        if (address_width)
            page_cell(page, STYLE_ADDRESS, address_width, "%s", field_text(item, "addr"));
        if (field_has(item, "language"))
            page_cell(page, STYLE_FAINT, 0, "%s %s", field_text(item, "language"),
                      field_text(item, "kind"));
        page_cell(page, STYLE_NAME, 0, "%s", field_text(item, "name"));
        if (field_count(item, "bases"))
            page_cell(page, STYLE_PLAIN, 0, ": %s", render_joined(page->arena, item, "bases"));
        for (size_t i = 0; i < COUNT_OF(counted); i++) {
            uint64_t count = field_number(item, arena_format(page->arena, "%s_count", counted[i]));
            if (count)
                page_cell(page, STYLE_FAINT, 0, "%" PRIu64 " %s%s", count, counted[i],
                          count > 1 ? "s" : "");
        }
        page_line(page, STYLE_FAINT, "%s%s", field_text(item, "library"),
                  field_text(item, "target"));
        render_members(page, item);
    }
    render_sentences(page, "Limitations", result, "limitations");
    if (!field_number(result, "total")) page_note(page, "There are none.");
}

static void render(Page *page, const json_t *result, const json_t *arguments) {
    if (words_contain("types|got|dylibs", field_text(arguments, "kind"))) {
        render_inventory(page, result);
        return;
    }
    size_t address_width = MAX(render_width(result, "functions", "addr", 18), 7);
    size_t name_width = render_width(result, "functions", "name", 32);
    if (field_count(result, "functions"))
        page_line(page, STYLE_FAINT, "%-*s  %6s  callers  name", (int)address_width, "address",
                  "size");
    field_each (function, result, "functions") {
        page_cell(page, STYLE_ADDRESS, address_width, "%s", field_text(function, "addr"));
        page_cell(page, STYLE_PLAIN, 0, "%6" PRIu64 "  %7" PRIu64, field_number(function, "size"),
                  field_number(function, "callers"));
        page_cell(page, STYLE_NAME, name_width, "%s", field_text(function, "name"));
        const char *flags =
            render_flags(page->arena, function, "entry|exported|import|thunk|no_return|incomplete");
        if (*flags) page_cell(page, STYLE_FAINT, 0, "(%s)", flags);
        if (field_has(function, "library"))
            page_cell(page, STYLE_FAINT, 0, "[%s%s%s%s]", field_text(function, "library"),
                      field_has(function, "guess") ? ", perhaps " : "",
                      field_text(function, "guess"),
                      field_flag(function, "examined") ? ", examined" : "");
        page_line(page, STYLE_STRING, "%s", render_joined(page->arena, function, "uses"));
    }
    render_sentences(page, "Limitations", result, "limitations");
    if (!field_number(result, "total")) page_note(page, "No functions match.");
}

const Tool functions_tool = {
    .name = "functions",
    .description = "List functions, or those in the whole program that call an API or use a "
                   "string. Sorting by interest shows where to start reading.",
    .example = "/usr/bin/ssh --calls connect",
    .parameters =
        (const Parameter[]){
            {"filter", TYPE_TEXT, "Part of a name, or an address"},
            {"calls", TYPE_TEXT,
             "An import, function or system call that they call; * is a wildcard"},
            {"string", TYPE_TEXT, "Part of a string that they use"},
            {"kind", TYPE_TEXT,
             "Only these (own hides library code); or types (with members, if filtered), GOT slots "
             "or libraries",
             PARAMETER_PLAIN,
             .choices = "own|library|imports|exports|entries|local|swift|objc|types|got|dylibs"},
            {"sort", TYPE_TEXT, "Else by address, with the author's code first", PARAMETER_PLAIN,
             .choices = "address|name|size|callers|interest"},
            {0},
        },
    .default_limit = "100",
    .method = METHOD_FUNCTIONS,
    .render = render,
};
