#include "front/tools/call.h"
#include "front/tools/render.h"

static bool run(Call *call) {
    BinaryVec binaries;
    if (!store_list(call->backend->store, &call->arena, &binaries, &call->error)) return false;
    Window window = window_of(call->arguments);
    uint64_t total = 0;
    vec_each (binary, &binaries) {
        if (!strcasestr(binary->name, field_text(call->arguments, "filter"))) continue;
        if (!window_holds(window, total++)) continue;
        json_t *item = append_object(call->result, "binaries");
        put_text(item, "name", binary->name);
        put_text(item, "sha256", binary->sha256);
        put_number(item, "size", binary->size);
        put_text(item, "description", binary->description);
        put_text(item, "profile", binary->reading.profile);
        put_text(item, "opened", binary->opened);
    }
    put_window(call->result, "binaries", window, total);
    return true;
}

static void render(Page *page, const json_t *result, const json_t *arguments) {
    (void)arguments;
    size_t name_width = render_width(result, "binaries", "name", 40);
    field_each (binary, result, "binaries") {
        page_cell(page, STYLE_ADDRESS, 0, "%.12s", field_text(binary, "sha256"));
        page_cell(page, STYLE_NAME, name_width, "%s", field_text(binary, "name"));
        page_cell(page, STYLE_PLAIN, 0, "%10" PRIu64, field_number(binary, "size"));
        page_cell(page, STYLE_FAINT, 0, "%.10s", field_text(binary, "opened"));
        page_line(page, STYLE_PLAIN, "%s", field_text(binary, "description"));
    }
    if (!field_number(result, "total")) page_note(page, "No binaries. Give any tool a path.");
}

const Tool binaries_tool = {
    .name = "binaries",
    .description = "List the stored binaries, newest first.",
    .example = "--filter ssh",
    .binary_use = BINARY_NONE,
    .parameters = (const Parameter[]){{"filter", TYPE_TEXT, "Part of a name"}, {0}},
    .default_limit = "50",
    .run = run,
    .render = render,
};
