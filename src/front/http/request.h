/* One HTTP request and its response, for the files of this folder. */
#pragma once

#include <civetweb.h>

#include "front/http/sessions.h"

typedef struct {
    Outlet outlet; /* Sends events. */
    struct mg_connection *connection;
    const struct mg_request_info *info;
    Sessions *sessions;
    Arena arena;
    const char *extra_headers; /* Whole lines. */
    bool has_unread_body, is_streaming, has_failed;
    int status; /* Once the response has begun. */
} HttpRequest;

HttpRequest request_new(struct mg_connection *connection, Sessions *sessions);
/* Never NULL. */
const char *request_header(const HttpRequest *request, const char *name);
bool request_accepts(const HttpRequest *request, const char *type);
/* The JSON-RPC message in the body, which the caller owns; NULL after refusing the request. */
json_t *request_message(HttpRequest *request);

/* The whole response, or the end of its stream. Takes over the body, which may be NULL. */
void request_respond(HttpRequest *request, int status, json_t *body);
void request_refuse(HttpRequest *request, int status, const char *reason);
/* Sends an event, and first the headers of a stream. Without a name it sends a sign of life. */
bool request_send_event(HttpRequest *request, const char *name, const char *data);

typedef void Route(HttpRequest *request);

/* Streamable HTTP, and the older HTTP+SSE. */
Route streamable_post, streamable_delete, events_get, events_post;
