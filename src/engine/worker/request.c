#include "engine/worker/request.h"

static const struct {
    const char *method;
    Handler *answer;
} handlers[] = {
    {"load", answer_load},
    {"identify", answer_identify},
    {"analyse", answer_analyse},
    {"info", answer_info},
    {"functions", answer_functions},
    {"disassemble", answer_disassemble},
    {"read", answer_read},
    {"xrefs", answer_xrefs},
    {"call_graph", answer_call_graph},
    {"strings", answer_strings},
    {"search", answer_search},
    {"decode", answer_decode},
};

bool request_answer(Request *request, const char *method) {
    if (request->sample->is_loaded == text_equal(method, "load"))
        return error_set(&request->error,
                         "\"load\" must be a worker's first request, and only that");
    for (size_t i = 0; i < COUNT_OF(handlers); i++) {
        if (text_equal(handlers[i].method, method)) return handlers[i].answer(request);
    }
    return error_set(&request->error, "the worker has no method \"%s\"", method);
}
