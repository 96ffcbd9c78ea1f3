#include "front/call/clicks.h"

#include "base/words.h"

const Tool *clicks_reader(const char *names, const char *name, const json_t *arguments,
                          Error *error) {
    const Tool *tool = words_contain(names, name) ? tool_named(name) : NULL;
    if (!tool) {
        error_usage(error, "the tool must be one of %s, not \"%.80s\"", names, name);
    } else if (field_has(arguments, "edits")) {
        error_usage(error, "this call only reads, so it takes no edits");
        return NULL;
    }
    return tool;
}

const Tool *clicks_editor(const json_t *arguments, Error *error) {
    if (field_count(arguments, "edits")) return tool_named("annotate");
    error_usage(error, "edits must be a list of objects, as annotate takes them");
    return NULL;
}

json_t *clicks_answer(const Caller *caller, const Tool *tool, const json_t *arguments) {
    Call call;
    json_t *outcome = json_object();
    if (call_run(&call, caller, tool, arguments)) {
        json_object_set(outcome, "result", call.result);
    } else {
        put_text(outcome, "error", call.error.message);
        put_flag(outcome, "usage", call.error.code == ERROR_USAGE);
        put_flag(outcome, "refused", call.was_refused);
    }
    call_free(&call);
    return outcome;
}
