#include "front/call/call.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/words.h"
#include "front/call/debug_file.h"
#include "front/call/engines.h"
#include "front/call/permission.h"
#include "front/store/notebook.h"

static bool import_file(Call *call, const char *path) {
    InputFile file;
    bool is_imported = access_open(call->settings, path, &call->arena, &file, &call->error) &&
                       store_import(call->backend->store, &file, call->settings->max_size,
                                    &call->binary, &call->error);
    os_close(file.descriptor);
    return is_imported;
}

static bool find_binary(Call *call, const char *reference, bool may_import) {
    const Settings *settings = call->settings;
    const TextVec *roots = &settings->roots;
    Store *store = call->backend->store;
    /* Samples are often named by their hash. If it is stored, it is that binary that is meant. */
    bool is_hash = strlen(reference) == sizeof call->binary.sha256 - 1;
    if (is_hash && store_find(store, roots, reference, &call->binary, &call->error) &&
        text_equal(call->binary.sha256, reference))
        return true;
    const char *path = access_expand(settings, reference, &call->arena);
    bool exists = access_exists(settings, path), is_path = strchr(reference, '/') != NULL;
    if (exists && may_import) return import_file(call, path);
    if (!exists && is_path && roots->count) return access_refuse(settings, path, &call->error);
    return store_find(store, roots, is_path ? path : reference, &call->binary, &call->error);
}

bool call_find_stored(Call *call) {
    return find_binary(call, field_text(call->arguments, "binary"), false);
}

bool call_check_sample(Backend *backend, const Settings *settings, Error *error) {
    Call call = {.backend = backend, .settings = settings};
    bool is_found = !settings->sample || find_binary(&call, settings->sample, true);
    if (!is_found) *error = call.error;
    if (!is_found && settings->writing != WRITE_NEVER && text_equal(settings->sample, "auto"))
        error_usage(error, "\"auto\" was taken for a file; write --allow-write=auto as one word");
    call_free(&call);
    return is_found;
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
bool call_prepare_binary(Call *call) {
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
    has_changed |= field_has(call->arguments, "debug_file") || call->tool->lists_reading_options;
    if (!has_changed && reading->base == old_base && *binary->processor)
        return engines_choose(call);
    json_t *identity =
        pool_ask(call->backend->pool, binary, "identify", NULL, call->caller->watch, &call->error);
    if (!identity) return false;
    snprintf(binary->description, sizeof binary->description, "%s",
             field_text(identity, "description"));
    snprintf(binary->processor, sizeof binary->processor, "%s",
             !field_has(identity, "arch")                ? "none"
             : field_flag(identity, "foreign_processor") ? "foreign"
                                                         : "native");
    bool is_chosen = debug_file_choose(call, identity);
    json_decref(identity);
    return is_chosen && engines_check_language(call) &&
           store_remember(call->backend->store, binary, &call->error) && engines_choose(call);
}

bool call_refresh_edition(Call *call) {
    Binary latest;
    if (!store_find(call->backend->store, &(TextVec){0}, call->binary.sha256, &latest,
                    &call->error))
        return false;
    memcpy(call->binary.edition, latest.edition, sizeof latest.edition);
    return true;
}

bool call_ask_worker(Call *call, const char *method) {
    /* The worker has no need to know where the file came from. */
    json_t *arguments = json_copy(call->arguments);
    json_object_del(arguments, "binary");
    json_decref(call->result);
    call->result = engines_ask(call, method, arguments);
    json_decref(arguments);
    return call->result != NULL;
}

bool call_import_named(Call *call, const char *reference) {
    return find_binary(call, reference, true);
}

bool call_import_binary(Call *call) {
    bool is_named = field_has(call->arguments, "binary");
    return find_binary(
        call, is_named ? field_text(call->arguments, "binary") : call->settings->sample, true);
}

/* The calls that this one makes in turn take their settings from it. */
static void pass_on_engine(Call *call) {
    Settings *settings = arena_copy(&call->arena, call->settings, sizeof *settings);
    Caller *caller = arena_copy(&call->arena, call->caller, sizeof *caller);
    settings->engine_of_call = field_text(call->arguments, "engine");
    call->settings = caller->settings = settings;
    call->caller = caller;
}

static bool open_binary(Call *call) {
    if (field_has(call->arguments, "engine")) pass_on_engine(call);
    if (!call_import_binary(call)) return false;
    call->caller->watch->is_background |= field_flag(call->arguments, "background");
    watch_set_binary(call->caller->watch, call->binary.sha256);
    store_note_use(call->backend->store, &call->binary);
    return call_prepare_binary(call);
}

bool call_open_other(Call *call, const char *reference, Binary *binary) {
    Call other = {tool_named("info"), call->caller, call->backend, call->settings, json_object()};
    put_text(other.arguments, "binary", reference);
    bool is_open = call_import_named(&other, reference) && call_prepare_binary(&other);
    if (is_open) store_note_use(call->backend->store, &other.binary);
    if (!is_open) call->error = other.error;
    *binary = other.binary;
    call_free(&other);
    return is_open;
}

static bool run_handler(Call *call) {
    const Tool *tool = call->tool;
    const char *transcript = field_text(call->arguments, "transcript");
    int holder = -1;
    if (*transcript) {
        transcript =
            access_for_writing(call->settings, transcript, &call->arena, &holder, &call->error);
        if (!transcript) return false;
        json_object_set_new(call->arguments, "transcript", json_string_nocheck(transcript));
    }
    bool succeeded = tool->run ? tool->run(call) : call_ask_worker(call, tool->name);
    os_close(holder);
    if (succeeded && words_contain("decompile|disassemble", tool->name) &&
        !field_flag(call->arguments, "all"))
        notebook_note_examined(call->backend->store, &call->binary, call->result);
    return succeeded;
}

bool call_run(Call *call, const Caller *caller, const Tool *tool, const json_t *arguments) {
    const Settings *settings = caller->settings ? caller->settings : caller->backend->settings;
    *call = (Call){tool, caller, caller->backend, settings, .result = json_object()};
    ParameterVec allowed =
        tool_parameters_for(tool, caller->is_user, settings->sample, &call->arena);
    call->arguments = parameters_check(&allowed, arguments, &call->arena, &call->error);
    bool succeeded = call->arguments && (tool->binary_use == BINARY_NONE || open_binary(call)) &&
                     run_handler(call);
    if (!succeeded && (tool->effects & EFFECT_DESTROYS || call->was_refused))
        permission_record_failure(call, arguments);
    return succeeded;
}

void call_free(Call *call) {
    json_decref(call->arguments);
    json_decref(call->result);
    arena_free(&call->arena);
}

void call_render(const Tool *tool, const json_t *result, const json_t *arguments, Page *page) {
    tool->render(page, result, arguments);
    if (field_is(result, "engine", "ghidra"))
        page_note(page, "Ghidra gave this answer%s.",
                  field_flag(result, "stands_in") ? ", as the native engine lacks this processor"
                                                  : "");
    if (!field_has(result, "total")) return;
    uint64_t total = field_number(result, "total");
    uint64_t next = field_number(result, "next_offset");
    if (next && next < total) {
        page_note(page, "%" PRIu64 " more, of %" PRIu64 " in all. Continue with %s, or raise %s.",
                  total - next, total,
                  page_argument(page, "offset", arena_format(page->arena, "%" PRIu64, next)),
                  page->is_for_model ? "limit" : "--limit");
    } else if (total && field_number(arguments, "offset") >= total) {
        page_note(page, "The offset is past the end: there are %" PRIu64 " in all.", total);
    }
}
