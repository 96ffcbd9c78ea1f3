/* Streamable HTTP, in both eras. A response is plain JSON, unless something has to be sent before
 * it: then it becomes a stream of events. */

#include "base/base64.h"
#include "base/words.h"
#include "front/http/request.h"
#include "front/mcp/server.h"

/* Only a write shows whether a client has closed its end. */
static bool has_gone(Outlet *outlet) {
    return !request_send_event((HttpRequest *)outlet, NULL, NULL);
}

static bool header_says(HttpRequest *request, const char *name, const char *value) {
    const char *header = request_header(request, name);
    size_t length = strlen(header);
    while (length && strchr(" \t", header[length - 1])) length--;
    header = arena_text(&request->arena, header, length);
    if (!text_starts_with(header, "=?base64?")) return length && text_equal(header, value);
    Text encoded = {&request->arena};
    text_add_base64(&encoded, bytes_of_text(value));
    return text_equal(header,
                      arena_format(&request->arena, "=?base64?%s?=", text_string(&encoded)));
}

/* The first header that is missing or disagrees with a stateless request; or NULL. */
static const char *wrong_header(HttpRequest *request, const json_t *message, const char *revision) {
    const json_t *params = json_object_get(message, "params");
    const char *method = field_text(message, "method");
    if (!header_says(request, "MCP-Protocol-Version", revision)) return "MCP-Protocol-Version";
    if (!header_says(request, "Mcp-Method", method)) return "Mcp-Method";
    const char *key = words_contain("tasks/get|tasks/update|tasks/cancel", method) ? "taskId"
                      : words_contain("tools/call|prompts/get", method)            ? "name"
                      : text_equal(method, "resources/read")                       ? "uri"
                                                                                   : NULL;
    return key && field_has(params, key) &&
                   !header_says(request, "Mcp-Name", field_text(params, key))
               ? "Mcp-Name"
               : NULL;
}

/* The failure of a request whose headers and body tell different stories; or NULL. */
static json_t *check_headers(HttpRequest *request, const json_t *message) {
    const json_t *id = json_object_get(message, "id");
    const json_t *meta = json_object_get(json_object_get(message, "params"), "_meta");
    const char *stated = request_header(request, "MCP-Protocol-Version");
    const char *revision = field_text(meta, MCP_META("protocolVersion"));
    for (size_t i = 0; i < json_array_size(message); i++) {
        if (mcp_is_stateless(json_array_get(message, i)))
            return mcp_failure(NULL, MCP_INVALID_REQUEST, "this revision has no batches");
    }
    if (!id || (!mcp_is_stateless(message) && (!*stated || mcp_is_handshake_revision(stated))))
        return NULL;
    if (!*revision)
        return mcp_failure(id, MCP_INVALID_PARAMS,
                           "this MCP-Protocol-Version is unknown, or needs " MCP_META(
                               "protocolVersion") " in _meta");
    const char *wrong = wrong_header(request, message, revision);
    if (!wrong) return NULL;
    return mcp_failure(id, MCP_HEADER_MISMATCH,
                       arena_format(&request->arena,
                                    "the header %s is missing, or disagrees with the body", wrong));
}

/* A session for the caller to release; NULL after refusing the request. */
static Session *session_for(HttpRequest *request, const json_t *message) {
    Sessions *sessions = request->sessions;
    const char *named = request_header(request, "Mcp-Session-Id");
    if (field_is(message, "method", "initialize") && !mcp_is_stateless(message)) {
        char id[SESSION_ID_SIZE];
        Session *session = sessions_open(sessions, false, id);
        if (session)
            request->extra_headers = arena_format(&request->arena, "Mcp-Session-Id: %s\r\n", id);
        if (!session) request_refuse(request, 503, "the server is stopping");
        return session;
    }
    if (!*named || mcp_is_stateless(message)) return session_hold(sessions->anonymous);
    Session *session = sessions_find(sessions, false, named);
    if (!session) request_refuse(request, 404, "this session has ended; initialize again");
    return session;
}

static int status_of(const json_t *response, bool is_stateless) {
    if (!response) return 202;
    json_int_t code =
        json_integer_value(json_object_get(json_object_get(response, "error"), "code"));
    if (code == MCP_INVALID_REQUEST) return 400;
    if (!code || !is_stateless) return 200;
    return code == MCP_METHOD_NOT_FOUND ? 404 : code == MCP_INTERNAL_ERROR ? 500 : 400;
}

static void answer(HttpRequest *request, const json_t *message) {
    json_t *response = check_headers(request, message);
    if (response) {
        request_respond(request, 400, response);
        return;
    }
    Session *session = session_for(request, message);
    if (!session) return;
    bool is_stateless = mcp_is_stateless(message),
         may_stream = request_accepts(request, "text/event-stream");
    if (!may_stream) request->outlet.send = NULL;
    if (may_stream && is_stateless) request->outlet.has_gone = has_gone;
    session_receive(session, message);
    response = mcp_answer(session, message, &request->outlet);
    session_release(session);
    /* A request that was cancelled gets a stream with nothing in it. */
    if (!response && may_stream && field_has(message, "method") && field_has(message, "id"))
        request_send_event(request, NULL, NULL);
    request_respond(request, status_of(response, is_stateless), response);
}

void streamable_post(HttpRequest *request) {
    json_t *message = request_message(request);
    if (message) answer(request, message);
    json_decref(message);
}

void streamable_delete(HttpRequest *request) {
    Session *session =
        sessions_find(request->sessions, false, request_header(request, "Mcp-Session-Id"));
    if (!session) {
        request_refuse(request, 404, "Mcp-Session-Id names no session");
        return;
    }
    sessions_end(request->sessions, session);
    session_release(session);
    request_respond(request, 200, NULL);
}
