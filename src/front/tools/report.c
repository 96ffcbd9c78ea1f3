#include "front/report/report.h"

static bool run(Call *call) {
    json_decref(call->result);
    if (!store_load_report(call->backend->store, &call->binary, &call->result, &call->error))
        return false;
    /* A file that has no report yet gets one, so that one call gets an answer. */
    if (call->result) return report_put_notebook(call);
    call->result = json_object();
    return tool_named("triage")->run(call);
}

const Tool report_tool = {
    .name = "report",
    .description =
        "Give the latest triage report with all findings. If there is none, triage runs.",
    .example = "ssh --format markdown",
    .effects = EFFECT_ADDS | EFFECT_REACHES_OUT,
    .parameters = (const Parameter[]){REPORT_FORMAT_PARAMETER(PARAMETER_PLAIN), {0}},
    .run = run,
    .render = report_render,
};
