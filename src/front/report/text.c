/* A report as plain text and as Markdown, which have the same parts in the same order. */
#include "base/escape.h"
#include "front/page/render.h"
#include "front/report/formats.h"
#include "front/report/report.h"
#include "front/report/sentences.h"

static const char *const identity[] = {"sha256", "sha1", "md5", "imphash", "signer"};

static double confidence(const json_t *report) {
    return json_number_value(json_object_get(report, "confidence"));
}

static void render_behavior(Page *page, const json_t *report, const json_t *behavior) {
    bool is_strong = field_flag(behavior, "strong");
    page_add(page, is_strong ? STYLE_WARNING : STYLE_PLAIN, "%s %s", is_strong ? "!" : "-",
             report_defang(page->arena, field_text(behavior, "description")));
    const char *tags = sentences_tags(page->arena, behavior);
    page_line(page, STYLE_FAINT, *tags ? " (%s)" : "%s", tags);
    field_each (evidence, behavior, "evidence") {
        page_indent(page, 4);
        page_cell(page, STYLE_ADDRESS, 0, "%s", render_place(page->arena, evidence));
        if (field_has(evidence, "function"))
            page_add(page, STYLE_NAME, "%s: ", field_text(evidence, "function"));
        page_line(page, STYLE_PLAIN, "%s", report_evidence_text(page->arena, report, evidence));
    }
    if (field_has(behavior, "more_evidence"))
        page_line(page, STYLE_FAINT, "    and %" PRIu64 " more",
                  field_number(behavior, "more_evidence"));
}

/* Those of a list of functions, as "0x1139 decode, 0x1200 main". */
static const char *function_names(Arena *arena, const json_t *report, const char *key) {
    Text names = {arena};
    field_each (function, report, key)
        text_format(&names, "%s%s %s", function_index ? ", " : "", field_text(function, "addr"),
                    field_text(function, "name"));
    return text_string(&names);
}

static const char *const function_lists[][2] = {{"decoders", "Decoding routines"},
                                                {"examined", "Functions examined"}};

static void render_defanged(Page *page, const char *heading, const json_t *report,
                            const char *key) {
    if (field_count(report, key)) page_heading(page, "%s", heading);
    field_each (sentence, report, key)
        page_line(page, STYLE_PLAIN, "- %s", report_defang(page->arena, item_text(sentence)));
}

static void render_notebook(Page *page, const json_t *report) {
    Arena *arena = page->arena;
    render_defanged(page, "Other sources", report, "opinions");
    if (field_count(report, "findings")) page_heading(page, "Findings");
    field_each (finding, report, "findings")
        page_line(page, STYLE_PLAIN, "- %s",
                  report_defang(arena, sentences_finding(finding, arena)));
    for (size_t i = 0; i < COUNT_OF(function_lists); i++) {
        if (!field_count(report, function_lists[i][0])) continue;
        page_heading(page, "%s", function_lists[i][1]);
        page_line(page, STYLE_NAME, "%s", function_names(arena, report, function_lists[i][0]));
    }
    if (field_count(report, "rules")) page_heading(page, "Drafted rules");
    field_each (rule, report, "rules") page_lines(page, STYLE_PLAIN, field_text(rule, "rule"));
}

void report_render_text(Page *page, const json_t *report) {
    Arena *arena = page->arena;
    const char *verdict = field_text(report, "verdict");
    Style style = text_equal(verdict, "benign")    ? STYLE_GOOD
                  : text_equal(verdict, "unknown") ? STYLE_HEADING
                                                   : STYLE_WARNING;
    page_add(page, STYLE_HEADING, "%s: ", field_text(report, "name"));
    page_add(page, style, "%s", verdict);
    page_line(page, STYLE_PLAIN, " (confidence %.2f)", confidence(report));
    page_line(page, STYLE_PLAIN, "%s", report_defang(arena, field_text(report, "summary")));
    TextVec provenance = sentences_provenance(arena, report),
            rest = sentences_leftovers(arena, report);
    vec_each (sentence, &provenance)
        page_line(page, STYLE_WARNING, "%s", report_defang(arena, *sentence));
    page_end_line(page);
    page_field(page, "file",
               arena_format(arena, "%s, %" PRIu64 " bytes", field_text(report, "description"),
                            field_number(report, "size")));
    page_field(page, "traits", render_joined(arena, report, "traits"));
    for (size_t i = 0; i < COUNT_OF(identity); i++)
        page_field(page, identity[i], field_text(report, identity[i]));

    TextVec contents = sentences_contents(arena, report);
    if (contents.count) page_heading(page, "Packaging and contents");
    vec_each (sentence, &contents)
        page_line(page, STYLE_PLAIN, "- %s", report_defang(arena, *sentence));
    if (field_count(report, "behaviors")) page_heading(page, "Behaviours");
    field_each (behavior, report, "behaviors") render_behavior(page, report, behavior);
    if (field_count(report, "indicators")) page_heading(page, "Indicators");
    size_t type_width = render_width(report, "indicators", "type", 10), place_width = 0;
    field_each (indicator, report, "indicators")
        place_width = MAX(place_width, strlen(render_place(arena, indicator)));
    field_each (indicator, report, "indicators") {
        page_cell(page, STYLE_ADDRESS, place_width, "%s", render_place(arena, indicator));
        page_cell(page, STYLE_PLAIN, type_width, "%s", field_text(indicator, "type"));
        page_cell(page, STYLE_STRING, 0, "%s", report_indicator_value(arena, indicator));
        if (field_has(indicator, "how"))
            page_add(page, STYLE_WARNING, "hidden: %s", field_text(indicator, "how"));
        if (!field_flag(indicator, "grounded"))
            page_add(page, STYLE_WARNING, "NOT GROUNDED: no tool read this from the file");
        page_end_line(page);
    }
    if (rest.count) page_heading(page, "Also from the model");
    vec_each (sentence, &rest)
        page_line(page, STYLE_PLAIN, "- %s", report_defang(arena, *sentence));
    render_notebook(page, report);
    render_defanged(page, "Anomalies", report, "anomalies");
    render_defanged(page, "Limitations", report, "limitations");
}

/* A code span, inside which Markdown and HTML mean nothing, between more backticks than it has. */
static const char *code(Arena *arena, const char *text) {
    Text fence = {arena};
    text_add_char(&fence, '`');
    for (const char *at = text; (at = strchr(at, '`')); at += strspn(at, "`")) {
        while (fence.length <= strspn(at, "`")) text_add_char(&fence, '`');
    }
    const char *gap = fence.length > 1 || !*text ? " " : "";
    return arena_format(arena, "%s%s%s%s%s", fence.data, gap, text, gap, fence.data);
}

/* For sentences that may quote a name from the sample. */
static const char *prose(Arena *arena, const char *text) {
    Text safe = {arena}, visible = {arena};
    text_add_visible(&visible, text, strlen(text));
    for (text = report_defang(arena, text_string(&visible)); *text; text++) {
        if (strchr("\\`*_[]<>&!|~#$@", *text)) text_add_char(&safe, '\\');
        text_add_char(&safe, *text);
    }
    return text_string(&safe);
}

static void markdown_heading(Page *page, const char *heading) {
    page_heading(page, "## %s", heading);
    page_end_line(page);
}

static void markdown_sentences(Page *page, const char *heading, const json_t *report,
                               const char *key) {
    if (field_count(report, key)) markdown_heading(page, heading);
    field_each (sentence, report, key)
        page_line(page, STYLE_PLAIN, "- %s", prose(page->arena, item_text(sentence)));
}

static void markdown_notebook(Page *page, const json_t *report) {
    Arena *arena = page->arena;
    markdown_sentences(page, "Other sources", report, "opinions");
    if (field_count(report, "findings")) markdown_heading(page, "Findings");
    field_each (finding, report, "findings")
        page_line(page, STYLE_PLAIN, "- %s", prose(arena, sentences_finding(finding, arena)));
    for (size_t i = 0; i < COUNT_OF(function_lists); i++) {
        if (!field_count(report, function_lists[i][0])) continue;
        markdown_heading(page, function_lists[i][1]);
        page_line(page, STYLE_PLAIN, "%s",
                  code(arena, function_names(arena, report, function_lists[i][0])));
    }
    if (field_count(report, "rules")) markdown_heading(page, "Drafted rules");
    /* A rule's strings are indented and quoted, so none can close the fence. */
    field_each (rule, report, "rules")
        page_lines(page, STYLE_PLAIN,
                   arena_format(arena, "```yara\n%s```", field_text(rule, "rule")));
}

void report_render_markdown(Page *page, const json_t *report) {
    Arena *arena = page->arena;
    page_heading(page, "# Triage of %s", code(arena, field_text(report, "name")));
    page_heading(page, "**%s** (confidence %.2f). %s", prose(arena, field_text(report, "verdict")),
                 confidence(report), prose(arena, field_text(report, "summary")));
    TextVec provenance = sentences_provenance(arena, report),
            rest = sentences_leftovers(arena, report);
    vec_each (sentence, &provenance) page_heading(page, "%s", prose(arena, *sentence));
    markdown_heading(page, "File");
    page_line(page, STYLE_PLAIN, "- %s, %" PRIu64 " bytes",
              prose(arena, field_text(report, "description")), field_number(report, "size"));
    if (field_count(report, "traits"))
        page_line(page, STYLE_PLAIN, "- traits: %s",
                  prose(arena, render_joined(arena, report, "traits")));
    for (size_t i = 0; i < COUNT_OF(identity); i++) {
        if (field_has(report, identity[i]))
            page_line(page, STYLE_PLAIN, "- %s: %s", identity[i],
                      code(arena, field_text(report, identity[i])));
    }
    TextVec contents = sentences_contents(arena, report);
    if (contents.count) markdown_heading(page, "Packaging and contents");
    vec_each (sentence, &contents) page_line(page, STYLE_PLAIN, "- %s", prose(arena, *sentence));
    if (field_count(report, "behaviors")) markdown_heading(page, "Behaviours");
    field_each (behavior, report, "behaviors") {
        const char *mark = field_flag(behavior, "strong") ? "**" : "";
        page_line(page, STYLE_PLAIN, "- %s%s%s (%s)", mark,
                  prose(arena, field_text(behavior, "description")), mark,
                  prose(arena, sentences_tags(arena, behavior)));
        field_each (evidence, behavior, "evidence") {
            page_add(page, STYLE_PLAIN, "  - %s", code(arena, render_place(arena, evidence)));
            if (field_has(evidence, "function"))
                page_add(page, STYLE_PLAIN, " in %s",
                         code(arena, field_text(evidence, "function")));
            page_line(page, STYLE_PLAIN, ": %s",
                      code(arena, report_evidence_text(arena, report, evidence)));
        }
        if (field_has(behavior, "more_evidence"))
            page_line(page, STYLE_PLAIN, "  - and %" PRIu64 " more",
                      field_number(behavior, "more_evidence"));
    }
    if (field_count(report, "indicators")) markdown_heading(page, "Indicators");
    field_each (indicator, report, "indicators") {
        page_add(page, STYLE_PLAIN, "- %s %s", prose(arena, field_text(indicator, "type")),
                 code(arena, report_indicator_value(arena, indicator)));
        if (field_flag(indicator, "grounded")) {
            page_add(page, STYLE_PLAIN, " at %s", code(arena, render_place(arena, indicator)));
        } else {
            page_add(page, STYLE_PLAIN, ", **not grounded**: no tool read this from the file");
        }
        if (field_has(indicator, "how"))
            page_add(page, STYLE_PLAIN, ", hidden by %s",
                     prose(arena, field_text(indicator, "how")));
        page_end_line(page);
    }
    if (rest.count) markdown_heading(page, "Also from the model");
    vec_each (sentence, &rest) page_line(page, STYLE_PLAIN, "- %s", prose(arena, *sentence));
    markdown_notebook(page, report);
    markdown_sentences(page, "Anomalies", report, "anomalies");
    markdown_sentences(page, "Limitations", report, "limitations");
    page_heading(page, "Made by %s, at %s.", prose(arena, field_text(report, "made_by")),
                 prose(arena, field_text(report, "created")));
}
