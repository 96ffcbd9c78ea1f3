#include "front/http/request.h"

#include "front/mcp/server.h"

enum { READ_SIZE = 16 << 10 };

static bool send_message(Outlet *outlet, const json_t *message) {
    Arena arena = {0};
    Text data = {&arena};
    if (message) text_add_json(&data, message, JSON_COMPACT | JSON_ENSURE_ASCII);
    bool is_sent = request_send_event((HttpRequest *)outlet, message ? "message" : NULL, data.data);
    arena_free(&arena);
    return is_sent;
}

HttpRequest request_new(struct mg_connection *connection, Sessions *sessions) {
    const struct mg_request_info *info = mg_get_request_info(connection);
    return (HttpRequest){{send_message},
                         connection,
                         info,
                         sessions,
                         .extra_headers = "",
                         .has_unread_body = info->content_length > 0 ||
                                            mg_get_header(connection, "Transfer-Encoding")};
}

const char *request_header(const HttpRequest *request, const char *name) {
    const char *value = mg_get_header(request->connection, name);
    return value ? value : "";
}

bool request_accepts(const HttpRequest *request, const char *type) {
    const char *accepted = request_header(request, "Accept");
    return !*accepted || strcasestr(accepted, type) || strstr(accepted, "*/*");
}

static void add_head(HttpRequest *request, Text *out, int status) {
    request->status = status;
    /* What is left of a body must not be taken for the next request. Otherwise clients are told
     * half of the real idle time, so that none sends on a connection as it closes. */
    if (request->has_unread_body) mg_disable_connection_keep_alive(request->connection);
    text_format(
        out, "HTTP/1.1 %d %s\r\nCache-Control: no-store\r\nX-Content-Type-Options: nosniff\r\n%s%s",
        status, mg_get_response_code_text(request->connection, status), request->extra_headers,
        request->has_unread_body ? "Connection: close\r\n" : "Keep-Alive: timeout=5\r\n");
}

static bool write_out(HttpRequest *request, const Text *out) {
    request->has_failed = request->has_failed ||
                          mg_write(request->connection, out->data, out->length) != (int)out->length;
    if (request->has_failed) mg_disable_connection_keep_alive(request->connection);
    return !request->has_failed;
}

bool request_send_event(HttpRequest *request, const char *name, const char *data) {
    Arena arena = {0};
    Text out = {&arena};
    if (!request->is_streaming) {
        add_head(request, &out, 200);
        text_add(&out, "Content-Type: text/event-stream\r\nX-Accel-Buffering: "
                       "no\r\nTransfer-Encoding: chunked\r\n\r\n");
        request->is_streaming = true;
    }
    const char *event =
        name ? arena_format(&arena, "event: %s\ndata: %s\n\n", name, data) : ":\n\n";
    text_format(&out, "%zx\r\n%s\r\n", strlen(event), event);
    bool is_sent = write_out(request, &out);
    arena_free(&arena);
    return is_sent;
}

void request_respond(HttpRequest *request, int status, json_t *body) {
    Text out = {&request->arena}, content = {&request->arena};
    if (request->is_streaming) {
        if (body) send_message(&request->outlet, body);
        text_add(&out, "0\r\n\r\n");
    } else {
        if (body) text_add_json(&content, body, JSON_COMPACT | JSON_ENSURE_ASCII);
        add_head(request, &out, status);
        text_format(&out, "%sContent-Length: %zu\r\n\r\n",
                    body ? "Content-Type: application/json\r\n" : "", content.length);
        if (!text_equal(request->info->request_method, "HEAD"))
            text_add(&out, text_string(&content));
    }
    write_out(request, &out);
    json_decref(body);
}

void request_refuse(HttpRequest *request, int status, const char *reason) {
    request_respond(request, status, mcp_failure(NULL, MCP_INVALID_REQUEST, reason));
}

static bool read_body(HttpRequest *request, Text *body) {
    int64_t stated = request->info->content_length;
    char buffer[READ_SIZE];
    /* Such a client waits for this before it sends the body. */
    if (stated <= MCP_LONGEST_MESSAGE &&
        !strcasecmp(request_header(request, "Expect"), "100-continue"))
        mg_printf(request->connection, "HTTP/1.1 100 Continue\r\n\r\n");
    while (request->has_unread_body) {
        if (stated > MCP_LONGEST_MESSAGE || body->length > MCP_LONGEST_MESSAGE) {
            request_refuse(request, 413, "a message may have at most 4 MiB");
            return false;
        }
        int count = mg_read(request->connection, buffer, sizeof buffer);
        if (count < 0 || (count == 0 && (int64_t)body->length < stated)) {
            request_refuse(request, 408, "the body did not arrive in time");
            return false;
        }
        text_add_bytes(body, buffer, (size_t)count);
        request->has_unread_body = count > 0;
    }
    return true;
}

json_t *request_message(HttpRequest *request) {
    static const char json_type[] = "application/json";
    if (strncasecmp(request_header(request, "Content-Type"), json_type, strlen(json_type)) != 0) {
        request_refuse(request, 415, "Content-Type must be application/json");
        return NULL;
    }
    Text body = {&request->arena};
    if (!read_body(request, &body)) return NULL;
    json_t *refusal, *message = mcp_parse(text_string(&body), body.length, &refusal);
    if (refusal) request_respond(request, 400, refusal);
    return message;
}
