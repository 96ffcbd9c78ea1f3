/* One HTTP request and its response, for the files of this folder. */
#pragma once

#include <civetweb.h>

#include "front/http/runs.h"
#include "front/http/sessions.h"

typedef struct {
    Outlet outlet; /* Sends events. */
    struct mg_connection *connection;
    const struct mg_request_info *info;
    Backend *backend;
    Sessions *sessions;
    Runs *runs;
    const char *path;
    const char *wildcards[2]; /* What each "*" of its route stands for. */
    Arena arena;
    const char *extra_headers; /* Whole lines. */
    bool has_unread_body, is_streaming, has_failed;
    int status; /* Once the response has begun. */
} HttpRequest;

HttpRequest request_new(struct mg_connection *connection, Sessions *sessions, Runs *runs);
/* Never NULL. */
const char *request_header(const HttpRequest *request, const char *name);
const char *request_query(HttpRequest *request, const char *name);
/* Whether it is for the dashboard's API, whose failures are not those of JSON-RPC. */
bool request_is_for_api(const HttpRequest *request);
bool request_accepts(const HttpRequest *request, const char *type);
/* The JSON-RPC message in the body, which the caller owns; NULL after refusing the request. */
json_t *request_message(HttpRequest *request);
/* The same for any JSON object. */
json_t *request_object(HttpRequest *request);
/* Passes on the body as it arrives. Both give false after refusing the request. */
typedef bool BodyTaker(void *context, const char *data, size_t size);
bool request_read_body(HttpRequest *request, uint64_t limit, const char *too_large, BodyTaker *take,
                       void *context);

/* The whole response, or the end of its stream. Takes over the body, which may be NULL. */
void request_respond(HttpRequest *request, int status, json_t *body);
/* A whole response that is not JSON. Without a type, it has no content. */
void request_respond_with(HttpRequest *request, int status, const char *type, const char *content);
void request_refuse(HttpRequest *request, int status, const char *reason);
/* Sends an event, and first the headers of a stream. Without a name it sends a sign of life. */
bool request_send_event(HttpRequest *request, const char *name, const char *data);
bool request_send_event_with_id(HttpRequest *request, const char *id, const char *name,
                                const char *data);

typedef void Route(HttpRequest *request);

/* Streamable HTTP, and the older HTTP+SSE. */
Route streamable_post, streamable_delete, events_get, events_post;
