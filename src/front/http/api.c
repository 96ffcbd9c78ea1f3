/* The page, and the routes that describe the server and its files. */
#include "front/http/api.h"

#include "base/words.h"
#include "front/digest.h"
#include "front/report/report.h"
#include "front/shapes.h"
#include "front/store/children.h"
#include "front/store/notebook.h"
#include "front/triage/techniques.h"

enum { USUAL_FILES = 50 };

extern const char dashboard_page[], dashboard_policy[];

void api_page(HttpRequest *request) {
    request->extra_headers = arena_format(&request->arena,
                                          "Content-Security-Policy: %s\r\n"
                                          "Referrer-Policy: no-referrer\r\n"
                                          "Cross-Origin-Opener-Policy: same-origin\r\n",
                                          dashboard_policy);
    request_respond_with(request, 200, "text/html; charset=utf-8", dashboard_page);
}

static void respond(HttpRequest *request, int status, const char *shape, json_t *answer) {
    shapes_check("parts", shape, answer);
    request_respond(request, status, answer);
}

void api_status(HttpRequest *request) {
    const Settings *settings = request->backend->settings;
    json_t *status = json_pack("{ss}", "version", VITRINE_VERSION);
    put_number(status, "max_size", settings->max_size);
    put_flag(status, "read_only", settings->writing == WRITE_NEVER);
    if (settings->llm && *settings->llm) put_text(status, "model", settings->model);
    respond(request, 200, "Status", status);
}

static void put_binary(HttpRequest *request, json_t *item, const Binary *binary) {
    Run *run = runs_find(request->runs, binary->sha256);
    put_text(item, "triage", run ? run_state(run) : NULL);
    run_release(run);
    store_put_verdict(request->backend->store, binary, item);
    put_text(item, "name", binary->name);
    put_text(item, "sha256", binary->sha256);
    put_number(item, "size", binary->size);
    put_text(item, "description", binary->description);
    put_text(item, "opened", binary->opened);
}

static bool read_number(HttpRequest *request, const char *name, uint64_t *number) {
    const char *text = request_query(request, name);
    if (!*text || (words_parse_number(text, number) && *number <= UINT32_MAX)) return true;
    request_refuse(request, 400, arena_format(&request->arena, "%s must be a whole number", name));
    return false;
}

void api_list_files(HttpRequest *request) {
    Store *store = request->backend->store;
    uint64_t limit = USUAL_FILES, offset = 0, total = 0;
    if (!read_number(request, "limit", &limit) || !read_number(request, "offset", &offset)) return;
    Window window = {offset, limit ? offset + limit : UINT64_MAX};
    const char *parent = request_query(request, "parent");
    BinaryVec binaries;
    Error error;
    if (!store_list_fitting(store, &request->backend->settings->roots,
                            request_query(request, "filter"), parent, &request->arena, &binaries,
                            &error)) {
        request_refuse(request, 500, error.message);
        return;
    }
    json_t *listing = json_object();
    vec_each (binary, &binaries) {
        if (!window_holds(window, total++)) continue;
        json_t *item = append_object(listing, "files");
        put_binary(request, item, binary);
        children_put_place(store, parent, binary, item);
    }
    put_window(listing, "files", window, total);
    respond(request, 200, "StoredFiles", listing);
}

bool api_is_stored(HttpRequest *request, const char *sha256, Binary *binary) {
    Error ignored;
    return strlen(sha256) == DIGEST_DIGITS &&
           store_find(request->backend->store, &request->backend->settings->roots, sha256, binary,
                      &ignored) &&
           !strcasecmp(binary->sha256, sha256);
}

bool api_find_binary(HttpRequest *request, Binary *binary) {
    if (api_is_stored(request, request->wildcards[0], binary)) return true;
    request_refuse(request, 404, "no stored file has this SHA-256; upload the file first");
    return false;
}

static void put_techniques(HttpRequest *request, json_t *file) {
    field_each (behavior, json_object_get(file, "report"), "behaviors") {
        field_each (id, behavior, "attack") {
            json_t *names = put_object(file, "techniques");
            if (!field_has(names, item_text(id)))
                put_text(
                    names, item_text(id),
                    technique_name(request->backend->settings, item_text(id), &request->arena));
        }
    }
}

/* A member may have been judged again since its archive was. */
static void renew_children(HttpRequest *request, json_t *report) {
    field_each (child, report, "children") {
        Binary binary;
        if (field_has(child, "verdict") &&
            api_is_stored(request, field_text(child, "sha256"), &binary))
            store_put_verdict(request->backend->store, &binary, child);
    }
}

void api_describe(HttpRequest *request, const Binary *binary, int status) {
    /* The state is read first, so that "done" never comes without its report. */
    json_t *file = json_object();
    put_binary(request, file, binary);
    Backend *backend = request->backend;
    Call call = {.backend = backend, .settings = backend->settings, .binary = *binary};
    if (store_load_report(backend->store, binary, &call.result, &call.error) &&
        (!call.result || report_put_notebook(&call))) {
        renew_children(request, call.result);
        if (call.result) json_object_set(file, "report", call.result);
        put_techniques(request, file);
        respond(request, status, "StoredFile", file);
    } else {
        json_decref(file);
        request_refuse(request, 500, call.error.message);
    }
    call_free(&call);
}

void api_file(HttpRequest *request) {
    Binary binary;
    if (api_find_binary(request, &binary)) api_describe(request, &binary, 200);
}

void api_rules(HttpRequest *request) {
    Binary binary;
    Error error;
    if (!api_find_binary(request, &binary)) return;
    json_t *listing = json_object();
    if (notebook_list_rules(request->backend->store, &binary, put_list(listing, "rules"), &error)) {
        respond(request, 200, "Drafts", listing);
    } else {
        json_decref(listing);
        request_refuse(request, 500, error.message);
    }
}
