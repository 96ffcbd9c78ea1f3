#include <stdio.h>

#include "front/extract/archive.h"
#include "front/page/render.h"
#include "front/tools/bootstrap.h"

static bool run(Call *call) {
    if (!archive_open_protected(call) || !call_ask_worker(call, "analyse")) return false;
    if (field_has(call->arguments, "engine")) {
        Reading *reading = &call->binary.reading;
        snprintf(reading->engine, sizeof reading->engine, "%s",
                 field_text(call->arguments, "engine"));
        if (!store_remember(call->backend->store, &call->binary, &call->error)) return false;
    }
    put_text(call->result, "name", call->binary.name);
    put_text(call->result, "sha256", call->binary.sha256);
    put_number(call->result, "size", call->binary.size);
    return !field_has(call->arguments, "bootstrap") || bootstrap_apply(call);
}

static void render(Page *page, const json_t *result, const json_t *arguments) {
    (void)arguments;
    page_line(page, STYLE_HEADING, "%s: %s", field_text(result, "name"),
              field_text(result, "description"));
    page_field(page, "sha256", field_text(result, "sha256"));
    page_field(page, "entry", field_text(result, "entry"));
    page_field(
        page, "analysis",
        arena_format(page->arena, "%" PRIu64 " functions, %" PRIu64 " references (%s profile)",
                     field_number(result, "function_count"),
                     field_number(result, "reference_count"), field_text(result, "profile")));
    if (field_has(result, "ghidra"))
        page_field(page, "engine",
                   arena_format(page->arena, "Ghidra %s, as %s", field_text(result, "ghidra"),
                                field_text(result, "language")));
    page_field(page, "debug file", field_text(result, "debug_file"));
    render_sentences(page, "Limitations", result, "limitations");
    bootstrap_render(page, result);
}

const Tool open_tool = {
    .name = "open",
    .description = "Import and analyse a file. Other tools open a path by themselves, so this is "
                   "only needed for its options, which are remembered.",
    .example = "firmware.bin --arch aarch64 --base 0x80000",
    .parameters =
        (const Parameter[]){
            {"password", TYPE_TEXT, "Of a zip that holds the file; \"infected\" is tried"},
            {"bootstrap", TYPE_TEXT,
             "An older build, whose names, comments and types to carry over"},
            {"mode", TYPE_TEXT, "With all, matches that have no name get stable labels",
             .choices = "named|all"},
            {0}},
    .effects = EFFECT_ADDS,
    .lists_reading_options = true,
    .run = run,
    .render = render,
};
