/* The tasks extension: a task is a job's record. A tool that fails has still completed its task. */
#include "front/mcp/answer.h"
#include "front/mcp/exchange.h"
#include "front/store/job_records.h"

enum { POLL_MILLISECONDS = 1000 };

bool tasks_are_accepted(const Exchange *exchange) {
    return exchange->is_stateless &&
           field_has(json_object_get(exchange->capabilities, "extensions"), TASKS_EXTENSION);
}

static json_t *put_task(Exchange *exchange, const json_t *record, const char *status) {
    json_t *task = exchange_result(exchange);
    put_text(task, "taskId", field_text(record, "id"));
    put_text(task, "status", status);
    put_text(task, "statusMessage", field_text(record, "state"));
    if (field_has(record, "total"))
        put_format(task, "statusMessage", "%s, %.0f%%", field_text(record, "state"),
                   100.0 * (double)field_number(record, "done") /
                       (double)field_number(record, "total"));
    put_text(task, "createdAt", field_text(record, "created"));
    put_text(task, "lastUpdatedAt", field_text(record, "updated"));
    put_number(task, "ttlMs", JOB_KEPT_SECONDS * 1000);
    put_number(task, "pollIntervalMs", POLL_MILLISECONDS);
    return task;
}

void tasks_announce(Exchange *exchange, const json_t *record) {
    /* Even if it has just ended, since only tasks/get can carry the result. */
    put_text(put_task(exchange, record, "working"), "resultType", "task");
}

/* The caller owns the record. NULL after failing the exchange. */
static json_t *find_record(Exchange *exchange) {
    if (!tasks_are_accepted(exchange)) {
        json_t *failure =
            exchange_fail(exchange, MCP_MISSING_CAPABILITY, "this needs the tasks extension");
        json_object_set_new(
            failure, "data",
            json_pack("{s{s{s{}}}}", "requiredCapabilities", "extensions", TASKS_EXTENSION));
        return NULL;
    }
    Session *session = exchange->session;
    Error error;
    json_t *record = job_records_find(session->backend->store, &session->settings.roots,
                                      field_text(exchange->params, "taskId"), &error);
    if (!record) exchange_fail(exchange, MCP_INVALID_PARAMS, error.message);
    return record;
}

void tasks_get(Exchange *exchange) {
    json_t *record = find_record(exchange);
    if (!record) return;
    if (!job_record_is_finished(record)) {
        put_task(exchange, record, "working");
    } else if (field_flag(record, "cancelled")) {
        put_text(put_task(exchange, record, "cancelled"), "statusMessage",
                 field_text(record, "error"));
    } else {
        if (!field_has(record, "outcome"))
            json_object_set_new(record, "outcome", answer_failure(field_text(record, "error")));
        json_t *result = put_object(put_task(exchange, record, "completed"), "result");
        answer_put(result, json_object_get(record, "outcome"));
        put_text(result, "resultType", "complete");
    }
    json_decref(record);
}

/* No task of ours asks for input, and responses that nobody asked for are to be ignored. */
void tasks_update(Exchange *exchange) {
    json_t *record = find_record(exchange);
    if (record) exchange_result(exchange);
    json_decref(record);
}

void tasks_cancel(Exchange *exchange) {
    json_t *record = find_record(exchange);
    if (!record) return;
    Error error;
    if (job_records_cancel(exchange->session->backend->store, field_text(record, "id"),
                           JOB_CANCELLED, &error)) {
        exchange_result(exchange);
    } else {
        exchange_fail(exchange, MCP_INTERNAL_ERROR, error.message);
    }
    json_decref(record);
}
