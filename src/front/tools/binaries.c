#include "base/os_clock.h"
#include "front/page/render.h"
#include "front/store/children.h"
#include "front/store/job_records.h"
#include "front/tools/bootstrap.h"

/* A model waits well within the minute after which most clients give up. */
enum { MODEL_WAIT_MILLISECONDS = 20000, JOBS_SHOWN = 20 };

static bool await_job(Call *call) {
    Watch *watch = call->caller->watch;
    uint64_t deadline = call->caller->is_user ? NO_DEADLINE : os_now() + MODEL_WAIT_MILLISECONDS;
    for (;; os_sleep(WATCH_TICK_MILLISECONDS)) {
        json_t *job = job_records_find(call->backend->store, &call->settings->roots,
                                       field_text(call->arguments, "job"), &call->error);
        if (json_object_set_new(call->result, "job", job) != 0) return false;
        if (field_is(job, "state", "failed"))
            return error_set(&call->error, "the job failed: %s", field_text(job, "error"));
        if (field_is(job, "state", "done")) {
            put_copy(job, "arguments", json_object_get(job, "outcome"));
            put_copy(job, "result", json_object_get(job, "outcome"));
            json_object_del(job, "outcome");
            return true;
        }
        watch_advance(watch, field_number(job, "done"), field_number(job, "total"));
        if (os_now() >= deadline || !watch_allows(watch, &call->error)) return true;
    }
}

static bool list_jobs(Call *call) {
    json_t *jobs = json_array(), *job;
    bool is_read =
        job_records_list(call->backend->store, &call->settings->roots, jobs, &call->error);
    for (size_t i = 0; (job = json_array_get(jobs, i)); i++) {
        if ((i < JOBS_SHOWN || !job_record_is_finished(job)) &&
            strcasestr(field_text(job, "binary"), field_text(call->arguments, "filter")))
            json_array_append(put_list(call->result, "jobs"), job);
    }
    json_decref(jobs);
    return is_read;
}

static bool run(Call *call) {
    if (field_has(call->arguments, "job")) return await_job(call);
    if (field_has(call->arguments, "source_for")) return bootstrap_rank_sources(call);
    BinaryVec binaries;
    if (!store_list(call->backend->store, &call->settings->roots, &call->arena, &binaries,
                    &call->error))
        return false;
    Window window = window_of(call->arguments);
    uint64_t total = 0;
    vec_each (binary, &binaries) {
        if (!strcasestr(binary->name, field_text(call->arguments, "filter"))) continue;
        if (!window_holds(window, total++)) continue;
        json_t *item = append_object(call->result, "binaries");
        put_text(item, "name", binary->name);
        put_text(item, "sha256", binary->sha256);
        put_number(item, "size", binary->size);
        put_text(item, "description", binary->description);
        put_text(item, "profile", binary->reading.profile);
        put_text(item, "opened", binary->opened);
        children_put_parents(call->backend->store, &call->settings->roots, binary, item);
    }
    put_window(call->result, "binaries", window, total);
    return list_jobs(call);
}

static void render_job(Page *page, const json_t *job) {
    page_cell(page, STYLE_ADDRESS, 0, "%s", field_text(job, "id"));
    page_cell(page, STYLE_HEADING, 7, "%s", field_text(job, "state"));
    page_cell(page, STYLE_PLAIN, 0, "%s %s", field_text(job, "tool"), field_text(job, "binary"));
    if (field_has(job, "total"))
        page_add(page, STYLE_FAINT, "%" PRIu64 " of %" PRIu64, field_number(job, "done"),
                 field_number(job, "total"));
    page_line(page, STYLE_WARNING, "%s", field_text(job, "error"));
}

static void render_awaited(Page *page, const json_t *job) {
    const Tool *tool = tool_named(field_text(job, "tool"));
    if (tool && field_has(job, "result")) {
        call_render(tool, json_object_get(job, "result"), json_object_get(job, "arguments"), page);
    } else {
        render_job(page, job);
        page_note(page, "The job has not ended. Ask again to wait longer.");
    }
}

static void render(Page *page, const json_t *result, const json_t *arguments) {
    (void)arguments;
    if (field_has(result, "job")) {
        render_awaited(page, json_object_get(result, "job"));
        return;
    }
    if (field_has(result, "sources")) {
        bootstrap_render_sources(page, result);
        return;
    }
    size_t name_width = render_width(result, "binaries", "name", 40);
    field_each (binary, result, "binaries") {
        page_cell(page, STYLE_ADDRESS, 0, "%.12s", field_text(binary, "sha256"));
        page_cell(page, STYLE_NAME, name_width, "%s", field_text(binary, "name"));
        page_cell(page, STYLE_PLAIN, 0, "%10" PRIu64, field_number(binary, "size"));
        page_cell(page, STYLE_FAINT, 0, "%.10s", field_text(binary, "opened"));
        if (field_has(binary, "parents"))
            page_cell(page, STYLE_FAINT, 0, "from %.12s",
                      field_text(field_item(binary, "parents", 0), "sha256"));
        page_line(page, STYLE_PLAIN, "%s", field_text(binary, "description"));
    }
    if (field_has(result, "jobs")) page_heading(page, "Jobs");
    field_each (job, result, "jobs") render_job(page, job);
    if (!field_number(result, "total")) page_note(page, "No binaries. Give any tool a path.");
}

const Tool binaries_tool = {
    .name = "binaries",
    .description = "List the stored binaries, newest first, and jobs.",
    .example = "--filter ssh",
    .binary_use = BINARY_NONE,
    .parameters = (const Parameter[]){{"filter", TYPE_TEXT, "Part of a name"},
                                      {"job", TYPE_TEXT, "Wait for this job, and give its answer"},
                                      {"source_for", TYPE_TEXT,
                                       "Rank them as sources for open's bootstrap of this binary"},
                                      {0}},
    .default_limit = "50",
    .run = run,
    .render = render,
};
