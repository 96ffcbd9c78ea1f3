#include <errno.h>

#include "front/extract/extraction.h"
#include "front/page/render.h"

/* Any file may be what was decoded, so none that exists is replaced. */
static bool write_out(Call *call, const char *sha256, const char *path) {
    Store *store = call->backend->store;
    Binary child;
    if (access_exists(call->settings, path))
        return error_set(&call->error, "%s exists; name another file", path);
    int descriptor = store_find(store, &call->settings->roots, sha256, &child, &call->error)
                         ? store_open_sample(store, &child, &call->error)
                         : -1;
    if (descriptor < 0) return false;
    Bytes bytes;
    bool is_mapped = os_map_file(descriptor, &bytes) ||
                     error_set(&call->error, "cannot read what was stored: %s", strerror(errno));
    os_close(descriptor);
    return is_mapped && access_write(call->settings, path, "decoded file", "", bytes, &call->error);
}

static bool run(Call *call) {
    if (!call_ask_worker(call, METHOD_DECODE)) return false;
    json_object_del(call->result, "stored");
    const char *output = field_text(call->arguments, "output");
    if (!*output && !field_flag(call->arguments, "store")) return true;
    if (!field_count(call->result, "data"))
        return error_usage(&call->error, "it gave no bytes to store; give a key, steps or a call");
    json_t *member = put_object(call->result, "stored");
    put_text(member, "name", "decoded");
    put_text(member, "kind", "decode");
    Extraction extraction;
    return extraction_begin(&extraction, call) &&
           extraction_store(&extraction, member, &call->error) &&
           (!*output || write_out(call, field_text(member, "sha256"), output));
}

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
    field_each (data, result, "data") {
        page_heading(page, "%" PRIu64 " bytes%s%s%s", field_number(data, "size"),
                     field_has(data, "addr") ? " at " : "", field_text(data, "addr"),
                     field_flag(data, "truncated") ? ", of which the start" : "");
        page_field(page, "it is", field_text(data, "description"));
        if (field_flag(data, "truncated") && !field_has(result, "stored"))
            page_note(page, "To read it all, store it: %s.",
                      page->is_for_model ? "store=true" : "--store");
        page_lines(page, STYLE_STRING, field_text(data, "text"));
        page_field(page, "hex", field_text(data, "hex"));
    }
    page_field(page, "stored as", field_text(json_object_get(result, "stored"), "sha256"));
    page_field(page, "returned", field_text(result, "returned"));
    render_loops(page, result);
    render_sentences(page, "Limitations", result, "limitations");
    if (field_number(result, "total") || field_has(result, "data")) return;
    if (field_has(result, "instructions")) {
        page_note(page, "It wrote no text or data.");
        return;
    }
    page_note(page, "No key gave readable text.%s",
              field_has(arguments, "known") ? "" : " Known plaintext can find longer keys.");
}

const Tool decode_tool = {
    .name = "decode",
    .description =
        "Undo obfuscation. With no target it lists hidden strings and their decoders; at "
        "a target it guesses an XOR key, applies a key or steps, or interprets code.",
    .example = "sample.exe 0x404020 --key 5a",
    .parameters =
        (const Parameter[]){
            TARGET_PARAMETER(0),
            {"key", TYPE_TEXT, "For XOR: hex, text:T, utf16:T, at:TARGET,SIZE, sha256:text:T"},
            {"input", TYPE_TEXT, "Bytes as for a key, in place of a target"},
            {"known", TYPE_TEXT, "Plaintext that is expected, to find repeating keys"},
            {"size", TYPE_NUMBER, "Bytes to decode at the target", .maximum = 1 << 24},
            {"steps", TYPE_TEXT_LIST,
             "In order: base64, hex, utf16, inflate, lznt1, aplib; xor, add, sub, rol, ror, rc4, "
             "aes-ecb KEY; "
             "aes-cbc, aes-ctr, chacha20 KEY IV"},
            {"call", TYPE_FLAG, "Interpret the target function"},
            {"args", TYPE_TEXT_LIST, "For that call: numbers, targets, text:T, hex:H, buffer:SIZE"},
            {"store", TYPE_FLAG, "Store the bytes as a child", PARAMETER_PLAIN},
            {"output", TYPE_TEXT, "Store them, and write them to this new file",
             PARAMETER_USER_ONLY},
            {0},
        },
    .default_limit = "30",
    .run = run,
    .render = render,
};
