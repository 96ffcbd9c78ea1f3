/* A report as one page that loads nothing and runs nothing, and whose policy says so. */
#include "front/page/render.h"
#include "front/report/formats.h"
#include "front/report/report.h"
#include "front/report/sentences.h"

static const char head[] =
    "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src "
    "'unsafe-inline'\">\n<meta name=\"viewport\" content=\"width=device-width\">\n"
    "<style>:root{color-scheme:light dark}body{font:15px/1.5 system-ui,sans-serif;max-width:62em;"
    "margin:2em auto;padding:0 1em;overflow-wrap:anywhere}h2{border-bottom:1px solid #8884}"
    "code,pre{font-size:13px}pre{background:#8882;padding:1em;white-space:pre-wrap}"
    "th,td{text-align:left;vertical-align:top;padding:.1em 1em .1em 0}th{white-space:nowrap}"
    ".malicious,.suspicious,.strong{color:#d33}.benign{color:#292}</style>";

static const char *escaped(Arena *arena, const char *text) {
    Text out = {arena};
    for (; *text; text++) text_format(&out, strchr("<>&\"'", *text) ? "&#%d;" : "%c", *text);
    return text_string(&out);
}

static const char *field(Page *page, const json_t *object, const char *key) {
    return escaped(page->arena, report_defang(page->arena, field_text(object, key)));
}

static bool begin_list(Page *page, const char *heading, const json_t *report, const char *key) {
    if (field_count(report, key)) page_line(page, STYLE_PLAIN, "<h2>%s</h2><ul>", heading);
    return field_count(report, key);
}

static void add_sentences(Page *page, const char *heading, const json_t *report, const char *key) {
    if (!begin_list(page, heading, report, key)) return;
    field_each (sentence, report, key)
        page_line(page, STYLE_PLAIN, "<li>%s</li>",
                  escaped(page->arena, report_defang(page->arena, item_text(sentence))));
    page_line(page, STYLE_PLAIN, "</ul>");
}

static void add_behavior(Page *page, const json_t *report, const json_t *behavior) {
    Arena *arena = page->arena;
    page_line(page, STYLE_PLAIN, "<li><b%s>%s</b> %s<ul>",
              field_flag(behavior, "strong") ? " class=\"strong\"" : "",
              field(page, behavior, "description"),
              escaped(arena, sentences_tags(arena, behavior)));
    field_each (evidence, behavior, "evidence")
        page_line(page, STYLE_PLAIN, "<li><code>%s</code> %s <code>%s</code></li>",
                  escaped(arena, render_place(arena, evidence)), field(page, evidence, "function"),
                  escaped(arena, report_evidence_text(arena, report, evidence)));
    page_line(page, STYLE_PLAIN, "</ul></li>");
}

static void add_functions(Page *page, const char *heading, const json_t *report, const char *key) {
    if (!begin_list(page, heading, report, key)) return;
    field_each (function, report, key)
        page_line(page, STYLE_PLAIN, "<li><code>%s</code> %s</li>", field(page, function, "addr"),
                  field(page, function, "name"));
    page_line(page, STYLE_PLAIN, "</ul>");
}

static void add_lists(Page *page, const json_t *report) {
    Arena *arena = page->arena;
    TextVec contents = sentences_contents(arena, report);
    if (contents.count) page_line(page, STYLE_PLAIN, "<h2>Packaging and contents</h2>");
    vec_each (sentence, &contents)
        page_line(page, STYLE_PLAIN, "<p>%s</p>", escaped(arena, report_defang(arena, *sentence)));
    if (begin_list(page, "Behaviours", report, "behaviors")) {
        field_each (behavior, report, "behaviors") add_behavior(page, report, behavior);
        page_line(page, STYLE_PLAIN, "</ul>");
    }
    if (begin_list(page, "Indicators", report, "indicators")) {
        field_each (item, report, "indicators")
            page_line(page, STYLE_PLAIN, "<li>%s <code>%s</code> %s %s%s</li>",
                      field(page, item, "type"),
                      escaped(arena, report_indicator_value(arena, item)),
                      field_flag(item, "grounded")
                          ? escaped(arena, render_place(arena, item))
                          : "<b>not grounded</b>: no tool read this from the file",
                      field_has(item, "how") ? "hidden by " : "", field(page, item, "how"));
        page_line(page, STYLE_PLAIN, "</ul>");
    }
    TextVec rest = sentences_leftovers(arena, report);
    if (rest.count) page_line(page, STYLE_PLAIN, "<h2>Also from the model</h2>");
    vec_each (sentence, &rest)
        page_line(page, STYLE_PLAIN, "<p>%s</p>", escaped(arena, report_defang(arena, *sentence)));
    if (begin_list(page, "Findings", report, "findings")) {
        field_each (finding, report, "findings")
            page_line(page, STYLE_PLAIN, "<li>%s</li>",
                      escaped(arena, report_defang(arena, sentences_finding(finding, arena))));
        page_line(page, STYLE_PLAIN, "</ul>");
    }
    add_functions(page, "Decoding routines", report, "decoders");
    add_functions(page, "Functions examined", report, "examined");
    if (field_count(report, "rules")) page_line(page, STYLE_PLAIN, "<h2>Drafted rules</h2>");
    field_each (rule, report, "rules")
        page_lines(page, STYLE_PLAIN,
                   arena_format(arena, "<pre>%s</pre>", escaped(arena, field_text(rule, "rule"))));
}

void report_render_html(Page *page, const json_t *report) {
    static const char *const facts[] = {"description", "sha256",  "sha1",
                                        "md5",         "imphash", "signer"};
    page_lines(page, STYLE_PLAIN, head);
    page_line(page, STYLE_PLAIN, "<title>Triage of %s</title></head><body>",
              field(page, report, "name"));
    page_line(page, STYLE_PLAIN, "<h1>%s: <span class=\"%s\">%s</span></h1>",
              field(page, report, "name"), field(page, report, "verdict"),
              field(page, report, "verdict"));
    page_line(page, STYLE_PLAIN, "<p>%s Confidence %.2f.</p>", field(page, report, "summary"),
              json_number_value(json_object_get(report, "confidence")));
    TextVec provenance = sentences_provenance(page->arena, report);
    vec_each (sentence, &provenance)
        page_line(page, STYLE_PLAIN, "<p>%s</p>",
                  escaped(page->arena, report_defang(page->arena, *sentence)));
    page_line(page, STYLE_PLAIN, "<table><tr><th>size</th><td>%" PRIu64 " bytes</td></tr>",
              field_number(report, "size"));
    for (size_t i = 0; i < COUNT_OF(facts); i++) {
        if (field_has(report, facts[i]))
            page_line(page, STYLE_PLAIN, "<tr><th>%s</th><td>%s</td></tr>", facts[i],
                      field(page, report, facts[i]));
    }
    page_line(page, STYLE_PLAIN, "</table>");
    add_sentences(page, "Other sources", report, "opinions");
    add_lists(page, report);
    add_sentences(page, "Anomalies", report, "anomalies");
    add_sentences(page, "Limitations", report, "limitations");
    page_line(page, STYLE_PLAIN, "<p>Made by %s, at %s.</p></body></html>",
              field(page, report, "made_by"), field(page, report, "created"));
}
