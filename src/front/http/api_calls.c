/* The routes that run one tool and wait for it. */
#include "base/os_clock.h"
#include "front/call/clicks.h"
#include "front/http/api.h"

#define DASHBOARD_TOOLS                                                                            \
    CLICK_READERS "|capabilities|findings|yara|picture|extract|evidence|diff|ask"

typedef struct {
    Caller caller;
    const Tool *tool;
    const json_t *arguments;
} Errand;

static json_t *carry_out(void *context, Watch *watch) {
    Errand *errand = context;
    errand->caller.watch = watch;
    return clicks_answer(&errand->caller, errand->tool, errand->arguments);
}

/* As a job, so that stopping the server cuts it off. Gives the result, which the caller owns; NULL
 * after refusing the request. */
static json_t *run(HttpRequest *request, const Tool *tool, const json_t *arguments,
                   Consent consent) {
    Backend *backend = request->backend;
    Errand errand = {
        {backend, .name = "dashboard", .consent = consent, .may_ask_model = true}, tool, arguments};
    Error error;
    Job *job = job_start(
        backend->jobs, (Work){tool->name, backend->settings->timeout, carry_out, &errand}, &error);
    if (!job) {
        request_refuse(request, 503, error.message);
        return NULL;
    }
    json_t *outcome = NULL;
    while (!outcome) outcome = job_await(job, os_now() + 1000);
    job_release(job);
    json_t *result = json_incref(json_object_get(outcome, "result"));
    int status = field_flag(outcome, "usage") ? 400 : field_flag(outcome, "refused") ? 403 : 422;
    if (!result) request_refuse(request, status, field_text(outcome, "error"));
    json_decref(outcome);
    return result;
}

static void answer(HttpRequest *request, bool is_edit) {
    Binary binary;
    json_t *arguments = api_find_binary(request, &binary) ? request_object(request) : NULL;
    if (!arguments) return;
    put_text(arguments, "binary", binary.sha256);
    Error error;
    const Tool *tool =
        is_edit ? clicks_editor(arguments, &error)
                : clicks_reader(DASHBOARD_TOOLS, request->wildcards[1], arguments, &error);
    if (field_has(arguments, "new") &&
        !api_is_stored(request, field_text(arguments, "new"), &(Binary){0})) {
        error_usage(&error, "new must be the SHA-256 of a stored file");
        tool = NULL;
    }
    bool is_own_work = is_edit || (tool && text_equal(tool->name, "findings"));
    json_t *result =
        tool ? run(request, tool, arguments, is_own_work ? CONSENT_CLICKED : CONSENT_UNOBTAINABLE)
             : NULL;
    if (result) request_respond(request, 200, result);
    if (!tool) request_refuse(request, 400, error.message);
    json_decref(arguments);
}

void api_tool(HttpRequest *request) {
    answer(request, false);
}

void api_annotate(HttpRequest *request) {
    answer(request, true);
}

void api_delete(HttpRequest *request) {
    Binary binary;
    if (!api_find_binary(request, &binary)) return;
    Run *triage = runs_find(request->runs, binary.sha256);
    if (triage) run_cancel(triage);
    run_release(triage);
    json_t *arguments = json_pack("{ss}", "binary", binary.sha256),
           *result = run(request, tool_named("delete"), arguments, CONSENT_CLICKED);
    if (result) request_respond(request, 200, result);
    json_decref(arguments);
}

void api_report(HttpRequest *request) {
    static const char *const forms[][3] = {
        {"text", "txt", "text/plain; charset=utf-8"},
        {"markdown", "md", "text/markdown; charset=utf-8"},
        {"html", "html", "text/html; charset=utf-8"},
        {"csv", "csv", "text/csv; charset=utf-8"},
        {"stix", "stix.json", "application/json"},
        {"navigator", "navigator.json", "application/json"},
    };
    Binary binary;
    if (!api_find_binary(request, &binary)) return;
    const char *format = request_query(request, "format"), *const *form = NULL;
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        if (text_equal(forms[i][0], format)) form = forms[i];
    }
    json_t *arguments = json_pack("{ss}", "binary", binary.sha256);
    if (!text_equal(format, "json")) put_text(arguments, "format", format);
    const Tool *tool = tool_named("report");
    json_t *report = run(request, tool, arguments, CONSENT_UNOBTAINABLE);
    if (report) {
        request->extra_headers =
            arena_format(&request->arena,
                         "Content-Disposition: attachment; filename=\"report-%.12s.%s\"\r\n"
                         "Content-Security-Policy: sandbox\r\n",
                         binary.sha256, form ? form[1] : "json");
    }
    if (report && form) {
        Page page = page_new(&request->arena, false, false);
        call_render(tool, report, arguments, &page);
        request_respond_with(request, 200, form[2], page_text(&page));
    } else if (report) {
        request_respond(request, 200, json_incref(report));
    }
    json_decref(report);
    json_decref(arguments);
}
