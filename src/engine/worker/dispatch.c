/* Passes each request to the answer for its method. */
#include "engine/query/guest_questions.h"

#define HANDLER_ROW(constant, name, traits) [METHOD_##constant] = answer_##name,
static Handler *const handlers[METHOD_COUNT] = {NATIVE_METHODS(HANDLER_ROW)};

bool request_answer(Request *request, const char *name) {
    WorkerMethod method = method_named(name);
    if (request->sample->is_loaded == (method == METHOD_LOAD))
        return error_set(&request->error,
                         "\"load\" must be a worker's first request, and only that");
    if (method == METHOD_COUNT || !handlers[method])
        return error_set(&request->error, "the worker has no method \"%s\"", name);
    if (method_has(method, METHOD_IS_ABOUT_CODE) && field_has(request->arguments, "guest"))
        return guest_answer(request, handlers[method]);
    return handlers[method](request);
}
