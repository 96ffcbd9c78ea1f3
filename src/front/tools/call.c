#include "front/tools/call.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/words.h"

bool backend_start(Backend *backend, const Settings *settings, Error *error) {
    *backend = (Backend){settings, store_open(settings->home, error)};
    if (backend->store) backend->pool = pool_new(settings, backend->store);
    return backend->store != NULL;
}

void backend_stop(Backend *backend) {
    pool_free(backend->pool);
    store_close(backend->store);
}

static bool find_binary(Call *call) {
    const char *reference = field_text(call->arguments, "binary"), *home = getenv("HOME");
    /* No shell has expanded what a model sends. */
    if (home && text_starts_with(reference, "~/"))
        reference = arena_format(&call->arena, "%s%s", home, reference + 1);
    Store *store = call->backend->store;
    /* Samples are often named by their hash. If it is stored, it is that binary that is meant. */
    bool is_hash = strlen(reference) == sizeof call->binary.sha256 - 1;
    if (is_hash && store_find(store, reference, &call->binary, &call->error) &&
        text_equal(call->binary.sha256, reference))
        return true;
    if (call->tool->binary_use == BINARY_STORED || !os_path_exists(reference))
        return store_find(store, reference, &call->binary, &call->error);
    return store_import(store, reference, call->backend->settings->max_size, &call->binary,
                        &call->error);
}

/* Applies one reading option, and says whether that changed it. */
static bool take_option(const Call *call, const char *name, char *option, size_t size) {
    const char *given = field_text(call->arguments, name);
    if (!*given) return false;
    if (words_contain("auto|default", given)) given = "";
    bool differs = !text_equal(option, given);
    snprintf(option, size, "%s", given);
    return differs;
}

/* Reading options are remembered once a worker has accepted them. */
static bool prepare_binary(Call *call) {
    Binary *binary = &call->binary;
    Reading *reading = &binary->reading;
    uint64_t old_base = reading->base;
    bool has_changed = take_option(call, "arch", reading->arch, sizeof reading->arch);
    if (has_changed && !*reading->arch) reading->base = 0;
    has_changed |= take_option(call, "slice", reading->slice, sizeof reading->slice);
    has_changed |= take_option(call, "profile", reading->profile, sizeof reading->profile);
    const char *base = field_text(call->arguments, "base");
    if (*base && !words_parse_address(base, &reading->base))
        return error_usage(&call->error, "base must be an address such as 0x8000, not \"%s\"",
                           base);
    if (field_flag(call->arguments, "fresh")) {
        if (!pool_evict(call->backend->pool, binary, call->caller->watch, &call->error))
            return false;
        store_drop_snapshots(call->backend->store, binary);
    }
    if (!has_changed && reading->base == old_base && *binary->description) return true;
    json_t *identity =
        pool_ask(call->backend->pool, binary, "identify", NULL, call->caller->watch, &call->error);
    if (!identity) return false;
    snprintf(binary->description, sizeof binary->description, "%s",
             field_text(identity, "description"));
    json_decref(identity);
    return store_remember(call->backend->store, binary, &call->error);
}

bool call_ask_worker(Call *call, const char *method) {
    /* The worker has no need to know where the file came from. */
    json_t *arguments = json_copy(call->arguments);
    json_object_del(arguments, "binary");
    json_decref(call->result);
    call->result = pool_ask(call->backend->pool, &call->binary, method, arguments,
                            call->caller->watch, &call->error);
    json_decref(arguments);
    return call->result != NULL;
}

bool call_run(Call *call, const Caller *caller, const Tool *tool, const json_t *arguments) {
    *call = (Call){tool, caller, caller->backend, .result = json_object()};
    ParameterVec declared = tool_parameters(tool, &call->arena), allowed = {0};
    vec_each (parameter, &declared) {
        if (caller->is_user || !(parameter->traits & PARAMETER_USER_ONLY))
            vec_push(&call->arena, &allowed, *parameter);
    }
    call->arguments = parameters_check(&allowed, arguments, &call->arena, &call->error);
    if (!call->arguments) return false;
    if (tool->binary_use != BINARY_NONE && !find_binary(call)) return false;
    if (tool->binary_use == BINARY_OPENED && !prepare_binary(call)) return false;
    return tool->run ? tool->run(call) : call_ask_worker(call, tool->name);
}

void call_free(Call *call) {
    json_decref(call->arguments);
    json_decref(call->result);
    arena_free(&call->arena);
}

void call_render(const Call *call, Page *page) {
    call->tool->render(page, call->result, call->arguments);
    if (!field_has(call->result, "total")) return;
    uint64_t total = field_number(call->result, "total");
    uint64_t next = field_number(call->result, "next_offset");
    if (next && next < total) {
        page_note(page, "%" PRIu64 " more, of %" PRIu64 " in all. Continue with %s, or raise %s.",
                  total - next, total,
                  page_argument(page, "offset", arena_format(page->arena, "%" PRIu64, next)),
                  page->is_for_model ? "limit" : "--limit");
    } else if (total && field_number(call->arguments, "offset") >= total) {
        page_note(page, "The offset is past the end: there are %" PRIu64 " in all.", total);
    }
}
