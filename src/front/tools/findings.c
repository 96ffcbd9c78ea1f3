#include <ctype.h>

#include "front/call/call.h"
#include "front/call/engines.h"
#include "front/page/render.h"
#include "front/report/report.h"
#include "front/report/sentences.h"
#include "front/store/notebook.h"
#include "front/triage/techniques.h"

enum { LONGEST_SUMMARY = 2000 };

static bool read_confidence(Call *call, json_t *finding) {
    const char *text = field_text(call->arguments, "confidence");
    char *end = "";
    double value = !*text || text_equal(text, "medium") ? 0.6
                   : text_equal(text, "low")            ? 0.3
                   : text_equal(text, "high")           ? 0.9
                                                        : strtod(text, &end);
    if (*end || !(value >= 0 && value <= 1))
        return error_usage(&call->error, "confidence is low, medium, high or 0 to 1, not \"%.40s\"",
                           text);
    put_fraction(finding, "confidence", value);
    return true;
}

static bool read_function(Call *call, json_t *finding) {
    if (!field_has(call->arguments, "target")) return true;
    json_t *request = json_object();
    put_copy(request, "target", call->arguments);
    json_t *found = engines_ask(call, METHOD_LOCATE, request);
    bool is_found = found != NULL;
    put_address(finding, "addr", field_address(found, "addr"));
    put_text(finding, "function", field_text(found, "function"));
    json_decref(request);
    json_decref(found);
    return is_found;
}

static bool record(Call *call) {
    const char *summary = field_text(call->arguments, "summary");
    char *attack = arena_format(&call->arena, "%s", field_text(call->arguments, "attack"));
    *attack = (char)toupper((uint8_t)*attack);
    if (!summary[strspn(summary, " \t\n")] || strlen(summary) > LONGEST_SUMMARY)
        return error_usage(&call->error, "a finding needs a summary, of up to %d bytes",
                           LONGEST_SUMMARY);
    if (*attack && !technique_is_well_formed(attack))
        return error_usage(&call->error, "an ATT&CK id is like T1055 or T1055.012, not \"%.40s\"",
                           attack);
    json_t *finding = json_object(), *findings = json_pack("[o]", finding);
    put_text(finding, "summary", summary);
    put_text(finding, "attack", attack);
    put_text(finding, "by", caller_is_person(call->caller) ? "user" : "model");
    bool is_recorded =
        read_confidence(call, finding) && read_function(call, finding) &&
        notebook_add_findings(call->backend->store, &call->binary, findings, &call->error);
    json_decref(findings);
    return is_recorded;
}

static bool run(Call *call) {
    const json_t *given = call->arguments;
    bool records = field_has(given, "summary") || field_has(given, "attack") ||
                   field_has(given, "target") || field_has(given, "confidence");
    json_t *all = json_object();
    bool succeeded = (!records || record(call)) && report_put_findings(call, all);
    Window window = window_of(given);
    field_each (finding, all, "findings") {
        if (records ? field_is(finding, "summary", field_text(given, "summary"))
                    : window_holds(window, finding_index))
            json_array_append(put_list(call->result, "findings"), finding);
    }
    if (!records) put_window(call->result, "findings", window, field_count(all, "findings"));
    put_flag(call->result, "recorded", records);
    json_decref(all);
    return succeeded;
}

static void render(Page *page, const json_t *result, const json_t *arguments) {
    (void)arguments;
    field_each (finding, result, "findings")
        page_line(page, STYLE_PLAIN, "%s", sentences_finding(finding, page->arena));
    if (field_flag(result, "recorded")) page_note(page, "Recorded.");
    if (!field_count(result, "findings")) page_note(page, "There are no findings.");
}

const Tool findings_tool = {
    .name = "findings",
    .description = "Record a finding for the report, or with no summary list them.",
    .example = "sample.exe main --attack T1140 --summary 'Decodes its URL' --confidence high",
    .effects = EFFECT_ADDS,
    .parameters =
        (const Parameter[]){
            TARGET_PARAMETER(0),
            {"summary", TYPE_TEXT, "What was found", PARAMETER_PLAIN},
            {"attack", TYPE_TEXT, "Such as T1055.012"},
            {"confidence", TYPE_TEXT, "low, medium, high, or 0 to 1"},
            {0},
        },
    .default_limit = "100",
    .run = run,
    .render = render,
};
