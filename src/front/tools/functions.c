#include "front/tools/render.h"

static void render(Page *page, const json_t *result, const json_t *arguments) {
    (void)arguments;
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
            {"filter", TYPE_TEXT, "Part of a name"},
            {"calls", TYPE_TEXT, "An import or function that they call; * is a wildcard"},
            {"string", TYPE_TEXT, "Part of a string that they use"},
            {"kind", TYPE_TEXT, "Only import stubs, exports, entry points or the file's own code",
             PARAMETER_PLAIN, .choices = "imports|exports|entries|local"},
            {"sort", TYPE_TEXT, "The order", PARAMETER_PLAIN,
             .choices = "address|name|size|callers|interest", .fallback = "address"},
            {0},
        },
    .default_limit = "100",
    .render = render,
};
