/* What a worker says, through a tool and every rendering of its result. An input has `call`, an
 * index into the file "calls.json", and a reply for each of the worker's methods. */
#include "front/stage.h"

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
    return stage_mutate_json(data, size, room, seed);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const json_t *calls;
    if (!calls) calls = json_load_file("calls.json", 0, NULL);
    Backend *backend = stage_backend();
    json_t *input = json_loadb((const char *)data, size, 0, NULL);
    const json_t *wanted =
        json_array_get(calls, field_number(input, "call") % json_array_size(calls));
    stage_set_replies(input);
    Watch watch = watch_new(0);
    Caller caller = {backend, .is_user = true, .is_quiet = true, .watch = &watch, .name = "fuzzer"};
    Call call;
    if (call_run(&call, &caller, tool_named(field_text(wanted, "tool")),
                 json_object_get(wanted, "arguments"))) {
        for (int is_for_model = 0; is_for_model < 2; is_for_model++) {
            Page page = page_new(&call.arena, !is_for_model, is_for_model);
            call_render(call.tool, call.result, call.arguments, &page);
        }
    }
    call_free(&call);
    stage_set_replies(NULL);
    json_decref(input);
    return 0;
}
