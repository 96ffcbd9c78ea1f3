#include "front/triage/documents.h"

#include "front/store/notebook.h"
#include "front/triage/techniques.h"

bool documents_put_findings(Call *call, json_t *object) {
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

bool documents_put_notebook(Call *call) {
    static const char *const lists[] = {"findings", "examined", "rules"};
    Store *store = call->backend->store;
    json_t *report = call->result;
    for (size_t i = 0; i < COUNT_OF(lists); i++) json_object_del(report, lists[i]);
    bool succeeded =
        documents_put_findings(call, report) &&
        notebook_list_examined(store, &call->binary, put_list(report, "examined"), &call->error) &&
        notebook_list_rules(store, &call->binary, put_list(report, "rules"), &call->error);
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        if (!field_count(report, lists[i])) json_object_del(report, lists[i]);
    }
    return succeeded;
}

const char *documents_finding_text(const json_t *finding, Arena *arena) {
    static const char *const leading[] = {"addr", "function", "attack", "technique"};
    Text text = {arena};
    for (size_t i = 0; i < COUNT_OF(leading); i++) {
        if (field_has(finding, leading[i]))
            text_format(&text, "%s%s", text.length ? " " : "", field_text(finding, leading[i]));
    }
    text_format(&text, "%s%s (confidence %.2f, by the %s, %s)", text.length ? ": " : "",
                field_text(finding, "summary"),
                json_number_value(json_object_get(finding, "confidence")),
                field_text(finding, "by"), field_text(finding, "time"));
    return text.data;
}
