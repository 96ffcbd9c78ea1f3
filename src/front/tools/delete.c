#include <inttypes.h>

#include "front/call/permission.h"
#include "front/ghidra/projects.h"
#include "front/store/annotations.h"
#include "front/store/children.h"
#include "front/store/job_records.h"
#include "front/store/notebook.h"

static bool cancel_job(Call *call) {
    Store *store = call->backend->store;
    const char *id = field_text(call->arguments, "job");
    json_t *job = job_records_find(store, &call->settings->roots, id, &call->error);
    if (!job) return false;
    put_text(call->result, "job", id);
    put_flag(call->result, "cancelled", !job_record_is_finished(job));
    json_decref(job);
    return job_records_cancel(store, id, JOB_CANCELLED, &call->error);
}

/* Triage stores children unasked, so those that nobody has worked on go with their parent. */
static bool delete_family(Call *call) {
    BinaryVec doomed = {0}, children;
    vec_push(&call->arena, &doomed, call->binary);
    for (uint32_t i = 0; i < doomed.count; i++) {
        if (!children_list_dependent(call->backend->store, &doomed.items[i], &call->arena,
                                     &children, &call->error) ||
            !backend_delete(call->backend, &doomed.items[i], call->caller->watch, &call->error))
            return false;
        vec_each (child, &children) vec_push(&call->arena, &doomed, *child);
    }
    put_count(call->result, "children", doomed.count - 1);
    return true;
}

static bool list_losses(Call *call, json_t *losses) {
    Store *store = call->backend->store;
    if (!annotations_list(store, &call->binary, losses, &call->error)) return false;
    size_t first_finding = json_array_size(losses);
    if (!notebook_list_findings(store, &call->binary, losses, &call->error)) return false;
    for (size_t i = first_finding; i < json_array_size(losses); i++)
        put_text(json_array_get(losses, i), "kind", "finding");
    return true;
}

static bool delete_binary(Call *call) {
    Backend *backend = call->backend;
    /* A model may only remove what can be made again. */
    if (!caller_is_person(call->caller) && !store_has_original(backend->store, &call->binary)) {
        return error_set(&call->error,
                         "the store may have the only copy of %s, since its original has moved or "
                         "changed; the user can remove it with: vitrine delete %.12s",
                         call->binary.name, call->binary.sha256);
    }
    if (projects_is_locked(call->settings, call->binary.sha256))
        return error_set(&call->error,
                         "the project of %s is open in Ghidra, which could then not save it; close "
                         "it there, and try again",
                         call->binary.name);
    uint64_t annotations = 0;
    if (!annotations_count(backend->store, &call->binary, &annotations, &call->error)) return false;
    put_text(call->result, "name", call->binary.name);
    put_text(call->result, "sha256", call->binary.sha256);
    put_count(call->result, "annotations", annotations);
    put_text(call->result, "kept_project",
             projects_refuge(call->settings, call->binary.sha256, &call->arena));
    /* What is lost goes into the journal, from where it can be had again. */
    json_t *losses = json_array();
    Permission permission =
        list_losses(call, losses) ? permission_request(call, losses, false) : PERMISSION_FAILED;
    json_decref(losses);
    if (permission != PERMISSION_GRANTED) return permission == PERMISSION_WITHHELD;
    put_flag(call->result, "deleted", true);
    return delete_family(call);
}

static bool run(Call *call) {
    if (field_has(call->arguments, "job")) return cancel_job(call);
    if (!field_has(call->arguments, "binary"))
        return error_usage(&call->error, "binary or job is required");
    if (!call_find_stored(call) || !permission_is_possible(call)) return false;
    int lock = backend_lock_binary(call->backend, &call->binary, call->caller->watch, &call->error);
    bool succeeded = lock >= 0 && delete_binary(call);
    os_close(lock);
    return succeeded;
}

static void render(Page *page, const json_t *result, const json_t *arguments) {
    (void)arguments;
    if (field_has(result, "job")) {
        page_note(page, field_flag(result, "cancelled") ? "The job is cancelled."
                                                        : "The job had already ended.");
        return;
    }
    page_add(page, STYLE_PLAIN, "%s %s (%.12s) from the store",
             field_flag(result, "deleted") ? "Removed" : "Remove", field_text(result, "name"),
             field_text(result, "sha256"));
    if (field_has(result, "annotations"))
        page_add(page, STYLE_PLAIN, ", with all its findings and annotations (%" PRIu64 ")",
                 field_number(result, "annotations"));
    if (field_has(result, "children"))
        page_add(page, STYLE_PLAIN, ", and the files extracted from it (%" PRIu64 ")",
                 field_number(result, "children"));
    page_line(page, STYLE_PLAIN, ".");
    if (field_has(result, "kept_project"))
        page_line(page, STYLE_PLAIN, "Its Ghidra project may hold your work, and is kept as %s.",
                  field_text(result, "kept_project"));
    permission_render(page, result);
}

const Tool delete_tool = {
    .name = "delete",
    .description = "Remove a binary from the store, or cancel a job. Its jobs, report and "
                   "annotations go too; the original file stays.",
    .example = "ssh",
    .binary_use = BINARY_NONE,
    .effects = EFFECT_DESTROYS,
    .parameters = (const Parameter[]){{"binary", TYPE_TEXT, "Stored name or hash prefix",
                                       PARAMETER_POSITIONAL},
                                      {"job", TYPE_TEXT, "Only cancel this job"},
                                      {0}},
    .run = run,
    .render = render,
};
