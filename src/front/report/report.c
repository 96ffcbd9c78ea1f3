#include "front/report/report.h"

#include <ctype.h>

#include "base/words.h"
#include "front/report/formats.h"
#include "front/store/notebook.h"
#include "front/triage/techniques.h"

enum { LONGEST_SHOWN = 200 };

static const char *defang(Arena *arena, const char *text, bool starts_with_host) {
    Text safe = {arena};
    for (bool is_in_host = starts_with_host; *text; text++) {
        if (!strncasecmp(text, "http://", 7) || !strncasecmp(text, "https://", 8)) {
            text_add(&safe, "hxxp");
            text += 3;
        } else if (text_starts_with(text, "://")) {
            text_add(&safe, "://");
            text += 2;
            is_in_host = true;
        } else if (*text == '.' && is_in_host) {
            text_add(&safe, "[.]");
        } else {
            is_in_host &= *text != '/' && !isspace((uint8_t)*text);
            text_add_char(&safe, *text);
        }
    }
    return text_string(&safe);
}

const char *report_defang(Arena *arena, const char *text) {
    return defang(arena, text, false);
}

static const char *shown(Arena *arena, const char *text, bool starts_with_host) {
    bool is_long = strlen(text) > LONGEST_SHOWN;
    return defang(arena, arena_format(arena, "%.*s%s", LONGEST_SHOWN, text, is_long ? "..." : ""),
                  starts_with_host);
}

const char *report_indicator_value(Arena *arena, const json_t *indicator) {
    return shown(arena, field_text(indicator, "value"),
                 words_contain("domain|ip", field_text(indicator, "type")) ||
                     (field_flag(indicator, "by_model") &&
                      !strpbrk(field_text(indicator, "value"), "/\\ ")));
}

/* Evidence quotes indicators, and a bare host name can only be told by the list of them. */
const char *report_evidence_text(Arena *arena, const json_t *report, const json_t *evidence) {
    const char *text = field_text(evidence, "text");
    field_each (indicator, report, "indicators") {
        const char *value = field_text(indicator, "value"),
                   *at = *value ? strstr(text, value) : NULL;
        if (at && words_contain("domain|ip", field_text(indicator, "type")))
            text = arena_format(arena, "%.*s%s", (int)(at - text), text, defang(arena, at, true));
    }
    return shown(arena, text, false);
}

bool report_put_findings(Call *call, json_t *object) {
    json_object_del(object, "findings");
    if (!notebook_list_findings(call->backend->store, &call->binary, put_list(object, "findings"),
                                &call->error))
        return false;
    field_each (finding, object, "findings") {
        if (field_has(finding, "attack"))
            put_text(finding, "technique",
                     technique_name(call->settings, field_text(finding, "attack"), &call->arena));
    }
    return true;
}

bool report_put_notebook(Call *call) {
    static const char *const lists[] = {"findings", "examined", "rules"};
    Store *store = call->backend->store;
    json_t *report = call->result;
    for (size_t i = 0; i < COUNT_OF(lists); i++) json_object_del(report, lists[i]);
    bool succeeded =
        report_put_findings(call, report) &&
        notebook_list_examined(store, &call->binary, put_list(report, "examined"), &call->error) &&
        notebook_list_rules(store, &call->binary, put_list(report, "rules"), &call->error);
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        if (!field_count(report, lists[i])) json_object_del(report, lists[i]);
    }
    return succeeded;
}

void report_render(Page *page, const json_t *report, const json_t *arguments) {
    static const struct {
        const char *format;
        ReportFormat *render;
    } documents[] = {{"markdown", report_render_markdown},
                     {"html", report_render_html},
                     {"stix", report_render_stix},
                     {"csv", report_render_csv},
                     {"navigator", report_render_layer}};
    for (size_t i = 0; i < COUNT_OF(documents); i++) {
        if (!field_is(arguments, "format", documents[i].format)) continue;
        page->has_colour = false;
        documents[i].render(page, report);
        return;
    }
    report_render_text(page, report);
}
