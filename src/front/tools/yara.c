#include "front/rules/yara.h"
#include "front/page/render.h"
#include "front/rules/sources.h"

static bool run(Call *call) {
    bool drafts = field_flag(call->arguments, "draft") || field_has(call->arguments, "goodware");
    if (drafts && field_has(call->arguments, "rule"))
        return error_usage(&call->error, "give a rule to test, or ask for a draft, not both");
    return drafts ? yara_draft(call) : yara_scan_all(call);
}

/* All but the rule is in comments, so that the output is a rule file. */
static void render_draft(Page *page, const json_t *result) {
    page_lines(page, STYLE_PLAIN, field_text(result, "rule"));
    if (!field_has(result, "goodware_files"))
        page_line(page, STYLE_FAINT, "// Not tested on clean files.");
    if (field_has(result, "goodware_files"))
        page_line(page, STYLE_FAINT,
                  "// Tested on %" PRIu64 " clean files, which cost it %" PRIu64 " patterns.",
                  field_number(result, "goodware_files"),
                  field_number(result, "dropped_for_goodware"));
    if (field_has(result, "goodware_unread"))
        page_line(page, STYLE_WARNING, "// %" PRIu64 " more could not be read.",
                  field_number(result, "goodware_unread"));
    field_each (limitation, result, "limitations")
        page_line(page, STYLE_FAINT, "// %s", item_text(limitation));
}

static void render(Page *page, const json_t *result, const json_t *arguments) {
    (void)arguments;
    if (field_has(result, "rule")) {
        render_draft(page, result);
        return;
    }
    field_each (match, result, "matches") {
        page_cell(page, STYLE_WARNING, 0, "%s", field_text(match, "rule"));
        page_cell(page, STYLE_PLAIN, 0, "%s",
                  field_text(json_object_get(match, "meta"), "description"));
        page_line(page, STYLE_FAINT, "%s", field_text(match, "source"));
        field_each (string, match, "strings") {
            page_indent(page, 4);
            page_cell(page, STYLE_ADDRESS, 0, "%s", render_place(page->arena, string));
            if (field_has(string, "function"))
                page_add(page, STYLE_NAME, "%s: ", field_text(string, "function"));
            page_cell(page, STYLE_PLAIN, 0, "%s", field_text(string, "id"));
            page_line(page, STYLE_STRING, "%s", field_text(string, "text"));
        }
    }
    sources_render_problems(page, result);
    if (!field_number(result, "rule_files")) {
        page_note(page,
                  "There are no YARA rules. Name some with --rules, or run `vitrine update`.");
    } else if (!field_number(result, "total")) {
        page_note(page, "No rule matches.");
    }
}

const Tool yara_tool = {
    .name = "yara",
    .description = "Scan with the user's YARA rules or a given one, or draft and keep a rule that "
                   "is checked against the file.",
    .example = "sample.exe --draft --goodware /usr/bin",
    .effects = EFFECT_ADDS,
    .parameters =
        (const Parameter[]){
            {"rule", TYPE_TEXT, "The text of a rule to test"},
            {"draft", TYPE_FLAG, "Write a rule from distinctive strings and code", PARAMETER_PLAIN},
            {"goodware", TYPE_TEXT, "A folder of clean files that the draft must not match",
             PARAMETER_USER_ONLY},
            {0},
        },
    .default_limit = "50",
    .run = run,
    .render = render,
};
