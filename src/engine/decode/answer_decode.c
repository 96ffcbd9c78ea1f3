/* Lists hidden strings, searches for XOR keys and applies one, or passes the request on. */
#include "base/escape.h"
#include "engine/decode/decode.h"
#include "engine/query/describe.h"
#include "engine/query/target.h"

enum { SHORTEST_KNOWN = 5, BYTES_WITHOUT_TEXT = 64, LONGEST_STRING = 2048 };

static bool parse_key(Request *request, const char *text, XorKey *key) {
    Bytes bytes = {0};
    if (!decode_parse_bytes(request, text, &bytes)) return false;
    if (!bytes.size || bytes.size > XOR_LONGEST_KEY)
        return error_usage(&request->error, "a key has 1 to %d bytes", XOR_LONGEST_KEY);
    *key = (XorKey){.size = (uint8_t)bytes.size};
    memcpy(key->bytes, bytes.data, bytes.size);
    return true;
}

static bool apply_key(Request *request, const HiddenSearch *search, uint64_t offset) {
    XorKey key;
    if (!parse_key(request, field_text(request->arguments, "key"), &key)) return false;
    HiddenString string = hidden_apply(search, offset, &key);
    json_t *item = append_object(request->result, "strings");
    uint64_t size = field_number(request->arguments, "size");
    if (!size && string.place.size < STRING_MIN_LENGTH) size = BYTES_WITHOUT_TEXT;
    Text text = {request->arena}, hex = {request->arena};
    if (size) {
        Bytes encoded = bytes_slice(request->image->file, offset, size);
        uint8_t *decoded = arena_copy(request->arena, encoded.data, encoded.size);
        for (size_t i = 0; i < encoded.size; i++) decoded[i] ^= key.bytes[i % key.size];
        text_add_valid(&text, decoded, encoded.size);
        text_add_hex(&hex, decoded, encoded.size);
        string.text = text.data;
        string.place = (FoundString){offset, (uint32_t)encoded.size};
    }
    put_hidden_string(request, item, &string);
    put_text(item, "hex", hex.data);
    put_number(request->result, "total", 1);
    return true;
}

static void put_loops(Request *request, const HiddenFindings *findings) {
    Map decoders = {0};
    vec_each (string, &findings->strings) {
        if (string->decoder.address)
            map_put(request->arena, &decoders, string->decoder.function, 0);
    }
    uint64_t limit = field_number(request->arguments, "limit"), count = 0;
    /* Those that are known to decode something come first. */
    for (int wanted = 1; wanted >= 0; wanted--) {
        vec_each (loop, &findings->loops) {
            bool decodes = map_get(&decoders, loop->function) != NONE;
            if (decodes != wanted || (count++ >= limit && limit)) continue;
            json_t *item = append_object(request->result, "loops");
            put_address(item, "addr", loop->address);
            put_text(item, "function", describe_function(request, loop->function));
            put_count(item, "width", loop->width);
            if (loop->key) put_format(item, "key", "%02x", loop->key);
            put_flag(item, "decodes_string", decodes);
        }
    }
    put_count(request->result, "more_loops", count - field_count(request->result, "loops"));
}

static uint64_t rest_of_section(const Image *image, const Target *target) {
    const Section *section = target->is_mapped ? image_section_at(image, target->address) : NULL;
    return section ? section->address + section->size - target->address : SIZE_MAX;
}

/* Without a size: a symbol's bytes, else the text that is there, else a little. But a file that is
 * made must not lack its end. */
static Bytes bytes_to_transform(Request *request, const Target *target, bool makes_file) {
    uint64_t size = field_number(request->arguments, "size");
    const Symbol *symbol =
        target->is_mapped ? image_symbol_at(request->image, target->address) : NULL;
    FoundString text = string_measure(request->image, target->offset, SIZE_MAX);
    if (!size && symbol) size = symbol->size;
    if (!size && text.size >= SHORTEST_KNOWN && text.is_terminated) size = text.size;
    if (!size) size = makes_file ? rest_of_section(request->image, target) : BYTES_WITHOUT_TEXT;
    return bytes_slice(request->image->file, target->offset, size);
}

static bool transform_input(Request *request) {
    Bytes bytes;
    if (field_has(request->arguments, "target"))
        return error_usage(&request->error, "give a target or an input, not both");
    return decode_parse_bytes(request, field_text(request->arguments, "input"), &bytes) &&
           decode_transform(request, bytes);
}

static bool decode(Request *request) {
    const json_t *arguments = request->arguments;
    if (field_has(arguments, "input")) return transform_input(request);
    const char *known = field_text(arguments, "known");
    bool has_target = field_has(arguments, "target");
    bool calls = field_flag(arguments, "call") || field_has(arguments, "args");
    if ((calls || field_has(arguments, "steps")) && !has_target)
        return error_usage(&request->error, "steps and calls need a target");
    if (calls) return decode_interpret(request);
    Target target = {0};
    if (has_target && !target_resolve(request, field_text(arguments, "target"), &target))
        return false;
    if (has_target && !target.is_in_file)
        return error_set(&request->error, "the file has no bytes for that address");
    if (!has_target && (field_has(arguments, "key") || field_has(arguments, "size")))
        return error_usage(&request->error, "a key or a size needs a target to apply to");
    if (!has_target && *known && strlen(known) < SHORTEST_KNOWN)
        return error_usage(&request->error,
                           "a search of the whole file needs %d known bytes or more",
                           SHORTEST_KNOWN);
    bool makes_file = field_flag(arguments, "store") || field_has(arguments, "output") ||
                      field_number(arguments, "size") > LONGEST_STRING;
    if (field_has(arguments, "steps") || (field_has(arguments, "key") && makes_file))
        return decode_transform(request, bytes_to_transform(request, &target, makes_file));
    HiddenSearch search = sample_hidden_search(request->sample, request->arena);
    if (field_has(arguments, "key")) return apply_key(request, &search, target.offset);

    HiddenVec found;
    if (*known) {
        uint64_t size =
            has_target ? MAX(field_number(arguments, "size"), 1) : request->image->file.size;
        found = hidden_find_known(&search, known, target.offset, target.offset + size);
    } else if (has_target) {
        found = hidden_guess_at(&search, target.offset);
    } else {
        const HiddenFindings *findings = sample_hidden(request->sample);
        found = findings->strings;
        put_loops(request, findings);
        put_limitations(request->result, &findings->limitations);
    }
    Window window = window_of(arguments);
    for (uint64_t i = window.first; i < MIN(window.end, found.count); i++) {
        put_hidden_string(request, append_object(request->result, "strings"), &found.items[i]);
    }
    put_window(request->result, "strings", window, found.count);
    return true;
}

/* With `room`, the front is asking for the bytes. */
bool answer_decode(Request *request) {
    if (!decode(request)) return false;
    if (!field_has(request->arguments, "room")) return true;
    put_number(request->result, "size", request->yield.size);
    return request->yield.size > field_number(request->arguments, "room") ||
           request_hand_over(request, request->yield);
}
