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

HttpRequest request_new(struct mg_connection *connection, Sessions *sessions, Runs *runs) {
    const struct mg_request_info *info = mg_get_request_info(connection);
    return (HttpRequest){{send_message},
                         connection,
                         info,
                         sessions->backend,
                         sessions,
                         runs,
                         info->local_uri ? info->local_uri : "",
                         .extra_headers = "",
                         .has_unread_body = info->content_length > 0 ||
                                            mg_get_header(connection, "Transfer-Encoding")};
}

const char *request_header(const HttpRequest *request, const char *name) {
    const char *value = mg_get_header(request->connection, name);
    return value ? value : "";
}

const char *request_query(HttpRequest *request, const char *name) {
    const char *query = request->info->query_string;
    size_t length = query ? strlen(query) : 0;
    char *value = arena_new(&request->arena, char, length + 1);
    return length && mg_get_var(query, length, name, value, length + 1) > 0 ? value : "";
}

bool request_is_for_api(const HttpRequest *request) {
    return text_starts_with(request->path, "/api/");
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

bool request_send_event_with_id(HttpRequest *request, const char *id, const char *name,
                                const char *data) {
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
    if (id) event = arena_format(&arena, "id: %s\n%s", id, event);
    text_format(&out, "%zx\r\n%s\r\n", strlen(event), event);
    bool is_sent = write_out(request, &out);
    arena_free(&arena);
    return is_sent;
}

bool request_send_event(HttpRequest *request, const char *name, const char *data) {
    return request_send_event_with_id(request, NULL, name, data);
}

void request_respond_with(HttpRequest *request, int status, const char *type, const char *content) {
    Text out = {&request->arena};
    add_head(request, &out, status);
    if (type) text_format(&out, "Content-Type: %s\r\n", type);
    text_format(&out, "Content-Length: %zu\r\n\r\n", strlen(content));
    if (!text_equal(request->info->request_method, "HEAD")) text_add(&out, content);
    write_out(request, &out);
}

void request_respond(HttpRequest *request, int status, json_t *body) {
    Text content = {&request->arena};
    if (request->is_streaming) {
        if (body) send_message(&request->outlet, body);
        text_add(&content, "0\r\n\r\n");
        write_out(request, &content);
    } else {
        if (body) text_add_json(&content, body, JSON_COMPACT | JSON_ENSURE_ASCII);
        request_respond_with(request, status, body ? "application/json" : NULL,
                             text_string(&content));
    }
    json_decref(body);
}

void request_refuse(HttpRequest *request, int status, const char *reason) {
    bool is_for_api = request_is_for_api(request);
    json_t *failure = is_for_api ? json_object() : mcp_failure(NULL, MCP_INVALID_REQUEST, reason);
    if (is_for_api) put_text(failure, "error", reason);
    request_respond(request, status, failure);
}

bool request_read_body(HttpRequest *request, uint64_t limit, const char *too_large, BodyTaker *take,
                       void *context) {
    uint64_t stated = (uint64_t)MAX(request->info->content_length, 0), size = 0;
    char buffer[READ_SIZE];
    /* Such a client waits for this before it sends the body. */
    if (stated <= limit && !strcasecmp(request_header(request, "Expect"), "100-continue"))
        mg_printf(request->connection, "HTTP/1.1 100 Continue\r\n\r\n");
    while (request->has_unread_body) {
        if (stated > limit || size > limit) {
            request_refuse(request, 413, too_large);
            return false;
        }
        int count = mg_read(request->connection, buffer, sizeof buffer);
        if (count < 0 || (count == 0 && size < stated)) {
            request_refuse(request, 408, "the body did not arrive in time");
            return false;
        }
        if (!take(context, buffer, (size_t)count)) return false;
        size += (uint64_t)count;
        request->has_unread_body = count > 0;
    }
    return true;
}

static bool add_to_text(void *text, const char *data, size_t size) {
    text_add_bytes(text, data, size);
    return true;
}

json_t *request_message(HttpRequest *request) {
    static const char json_type[] = "application/json";
    if (strncasecmp(request_header(request, "Content-Type"), json_type, strlen(json_type)) != 0) {
        request_refuse(request, 415, "Content-Type must be application/json");
        return NULL;
    }
    Text body = {&request->arena};
    if (!request_read_body(request, MCP_LONGEST_MESSAGE, "a message may have at most 4 MiB",
                           add_to_text, &body))
        return NULL;
    json_t *refusal, *message = mcp_parse(text_string(&body), body.length, &refusal);
    if (refusal && request_is_for_api(request)) {
        request_refuse(request, 400, field_text(json_object_get(refusal, "error"), "message"));
        json_decref(refusal);
    } else if (refusal) {
        request_respond(request, 400, refusal);
    }
    return message;
}

json_t *request_object(HttpRequest *request) {
    json_t *body = request_message(request);
    if (!body || json_is_object(body)) return body;
    request_refuse(request, 400, "the body must be a JSON object");
    json_decref(body);
    return NULL;
}
