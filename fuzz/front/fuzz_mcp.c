/* MCP messages. A list is sent as a batch, and then one by one, as a conversation. */
#include "front/mcp/server.h"
#include "front/stage.h"

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
    return stage_mutate_json(data, size, room, seed);
}

static void converse(Session *session, const json_t *message) {
    session_receive(session, message);
    json_decref(mcp_answer(session, message, &(Outlet){0}));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Session *session = session_new(stage_backend(), "fuzzer");
    json_t *refusal, *message = mcp_parse((const char *)data, size, &refusal);
    if (message) converse(session, message);
    for (size_t i = 0; i < json_array_size(message); i++)
        converse(session, json_array_get(message, i));
    json_decref(message);
    json_decref(refusal);
    session_end(session);
    session_release(session);
    return 0;
}
