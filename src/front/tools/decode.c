#include "front/tools/render.h"

static void render_loops(Page *page, const json_t *result) {
    if (field_count(result, "loops")) page_heading(page, "Loops that XOR memory");
    size_t width = render_width(result, "loops", "function", 32);
    field_each (loop, result, "loops") {
        page_cell(page, STYLE_ADDRESS, 0, "%s", field_text(loop, "addr"));
        page_cell(page, STYLE_NAME, width, "%s", field_text(loop, "function"));
        page_add(page, STYLE_PLAIN, "%" PRIu64 "-byte steps", field_number(loop, "width"));
        if (field_has(loop, "key"))
            page_add(page, STYLE_PLAIN, ", key %s", field_text(loop, "key"));
        if (field_flag(loop, "decodes_string")) page_add(page, STYLE_WARNING, ", decodes a string");
        page_end_line(page);
    }
    if (field_has(result, "more_loops"))
        page_note(page, "%" PRIu64 " more loops were left out; raise the limit.",
                  field_number(result, "more_loops"));
}

static void render(Page *page, const json_t *result, const json_t *arguments) {
    render_strings(page, result);
    field_each (string, result, "strings") {
        if (field_has(string, "hex")) page_field(page, "hex", field_text(string, "hex"));
    }
    render_loops(page, result);
    render_sentences(page, "Limitations", result, "limitations");
    if (field_number(result, "total")) return;
    page_note(page, "No key gave readable text.%s",
              field_has(arguments, "known") ? "" : " Known plaintext can find longer keys.");
}

const Tool decode_tool = {
    .name = "decode",
    .description = "Find text under XOR, and its key. With no target it searches the whole file "
                   "and lists decoding loops; at a target it tries keys, or applies a given one.",
    .example = "sample.exe 0x404020 --key 5a",
    .parameters =
        (const Parameter[]){
            TARGET_PARAMETER(0),
            {"key", TYPE_TEXT, "Hex bytes, or text:KEY"},
            {"known", TYPE_TEXT, "Plaintext that is expected, to find repeating keys"},
            {"size", TYPE_NUMBER, "Bytes to decode at the target", .maximum = 1 << 16},
            {0},
        },
    .default_limit = "30",
    .render = render,
};
