/* Starting a triage, and following its steps as server-sent events. */
#include "base/os_clock.h"
#include "front/http/api.h"

enum { HEARTBEAT_MILLISECONDS = 1000 };

void api_start_triage(HttpRequest *request) {
    Binary binary;
    Error error;
    if (!api_find_binary(request, &binary)) return;
    bool is_fresh = text_equal(request_query(request, "fresh"), "true");
    if (runs_start(request->runs, binary.sha256, is_fresh, &error)) {
        api_describe(request, &binary, 202);
    } else {
        request_refuse(request, 503, error.message);
    }
}

/* For the caller to release; NULL after refusing the request. */
static Run *find_run(HttpRequest *request) {
    Binary binary;
    if (!api_find_binary(request, &binary)) return NULL;
    Run *run = runs_find(request->runs, binary.sha256);
    if (!run) request_refuse(request, 404, "this server has no triage of that file; start one");
    return run;
}

void api_cancel_triage(HttpRequest *request) {
    Run *run = find_run(request);
    if (!run) return;
    run_cancel(run);
    run_release(run);
    request_respond(request, 202, json_object());
}

void api_events(HttpRequest *request) {
    Run *run = find_run(request);
    if (!run) return;
    uint32_t next = run_index_after(run, request_header(request, "Last-Event-ID"));
    for (bool is_heard = request_send_event(request, NULL, NULL); is_heard;) {
        RunEvent event;
        RunNews news = run_await(run, next, os_now() + HEARTBEAT_MILLISECONDS, &event);
        if (news == RUN_IS_OVER) break;
        is_heard = news == RUN_IS_QUIET
                       ? request_send_event(request, NULL, NULL)
                       : request_send_event_with_id(request, event.id, event.name, event.data);
        next += news == RUN_HAS_EVENT;
    }
    run_release(run);
    request_respond(request, 200, NULL);
}
