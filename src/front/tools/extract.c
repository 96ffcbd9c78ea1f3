#include "front/extract/extraction.h"
#include "front/page/render.h"

enum { NAME_WIDTH = 48 };

/* Only the fields that we know, so that a worker cannot claim that something was stored. */
static json_t *copy_member(const json_t *listed) {
    static const char *const texts[] = {"name", "kind", "role", "how", "error"};
    json_t *member = json_object();
    put_number(member, "id", field_number(listed, "id"));
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        put_text(member, texts[i], field_text(listed, texts[i]));
    put_address(member, "file_offset", field_address(listed, "file_offset"));
    if (field_has(listed, "routine"))
        put_address(member, "routine", field_address(listed, "routine"));
    put_count(member, "size", field_number(listed, "size"));
    put_count(member, "packed_size", field_number(listed, "packed_size"));
    return member;
}

static bool list_members(Call *call) {
    if (!call_ask_worker(call, METHOD_MEMBERS)) return false;
    json_t *members = json_array();
    field_each (listed, call->result, "members")
        json_array_append_new(members, copy_member(listed));
    json_object_set_new(call->result, "members", members);
    return true;
}

/* A member that fails costs only itself, unless it is all that was asked for. */
static bool store_members(Call *call) {
    Extraction extraction;
    if (!extraction_begin(&extraction, call)) return false;
    size_t count = field_count(call->result, "members"), stored = 0;
    field_each (member, call->result, "members") {
        Error error = {0};
        watch_advance(call->caller->watch, member_index, count);
        if (extraction_store(&extraction, member, &error)) {
            stored++;
        } else if (count == 1 && !field_flag(call->arguments, "all")) {
            const char *key = field_has(member, "target") ? "target" : "name";
            return error_with_code(&call->error, error.code, "cannot extract %.200s: %s",
                                   field_text(member, key), error.message);
        } else if (!watch_allows(call->caller->watch, &call->error)) {
            return false;
        } else {
            put_text(member, "error", error.message);
        }
    }
    put_number(call->result, "stored", stored);
    return true;
}

static bool run(Call *call) {
    json_t *arguments = call->arguments;
    bool is_range = field_has(arguments, "target"), is_all = field_flag(arguments, "all");
    size_t named = field_count(arguments, "member");
    if (is_range + is_all + (named > 0) > 1)
        return error_usage(&call->error, "give only one of member, all and target");
    if (field_has(arguments, "size") && !is_range)
        return error_usage(&call->error, "size needs a target, where the bytes start");
    uint64_t limit = field_number(arguments, "limit");
    if (is_all && (!limit || limit > EXTRACTION_MOST_FILES))
        put_number(arguments, "limit", EXTRACTION_MOST_FILES);
    if (is_range) {
        json_t *range = append_object(call->result, "members");
        put_text(range, "kind", "range");
        put_copy(range, "target", arguments);
        put_copy(range, "size", arguments);
    } else if (!list_members(call)) {
        return false;
    }
    if (!is_range && !is_all && !named) return true;
    if (field_count(call->result, "members") > EXTRACTION_MOST_FILES)
        return error_usage(&call->error, "one call stores at most %d members",
                           EXTRACTION_MOST_FILES);
    return store_members(call);
}

static void render(Page *page, const json_t *result, const json_t *arguments) {
    size_t name_width = render_width(result, "members", "name", NAME_WIDTH),
           kind_width = render_width(result, "members", "kind", 12);
    field_each (member, result, "members") {
        if (field_has(member, "id"))
            page_cell(page, STYLE_FAINT, 0, "%4" PRIu64, field_number(member, "id"));
        page_cell(page, STYLE_NAME, name_width, "%s", field_text(member, "name"));
        page_cell(page, STYLE_PLAIN, 7, "%s", field_text(member, "role"));
        page_cell(page, STYLE_FAINT, kind_width, "%s", field_text(member, "kind"));
        if (field_has(member, "size") || field_has(member, "packed_size"))
            page_cell(page, STYLE_PLAIN, 0, "%9" PRIu64 "%s",
                      field_number(member, field_has(member, "size") ? "size" : "packed_size"),
                      field_has(member, "size") ? "" : " packed");
        if (field_has(member, "sha256"))
            page_add(page, STYLE_ADDRESS, "%.12s", field_text(member, "sha256"));
        page_line(page, STYLE_WARNING, "%s", field_text(member, "error"));
        if (field_has(member, "how"))
            page_line(page, STYLE_FAINT, "      %s%s%s", field_text(member, "routine"),
                      field_has(member, "routine") ? ": " : "", field_text(member, "how"));
    }
    render_sentences(page, "Limitations", result, "limitations");
    if (field_has(result, "stored")) {
        page_note(page, "Stored %" PRIu64 ". Other tools take each by its hash.",
                  field_number(result, "stored"));
    } else if (field_count(result, "members")) {
        page_note(page, "To store members, give their ids or names, or %s.",
                  page->is_for_model ? "all=true" : "--all");
    } else if (!field_number(result, "total") && !field_count(result, "limitations")) {
        page_note(page, field_has(arguments, "filter") ? "No member matches." : "No members.");
    }
}

const Tool extract_tool = {
    .name = "extract",
    .description =
        "List the files in a bundle, archive, dump or packed program; or store some, for "
        "other tools to read.",
    .example = "app.exe main.pyc",
    .effects = EFFECT_ADDS,
    .parameters =
        (const Parameter[]){
            {"member", TYPE_TEXT_LIST, "Ids or names to store", PARAMETER_POSITIONAL},
            {"filter", TYPE_TEXT, "Part of a name, or a role"},
            {"all", TYPE_FLAG, "Store all that are listed"},
            {"target", TYPE_TEXT, "Store the bytes from here"},
            {"size", TYPE_NUMBER, "How many bytes; by default, to the end", PARAMETER_PLAIN},
            {"password", TYPE_TEXT, "Of an archive; infected, malware and virus are tried",
             PARAMETER_PLAIN},
            {0},
        },
    .default_limit = "50",
    .run = run,
    .render = render,
};
