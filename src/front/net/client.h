/* Requests to other servers, for everything in vitrine that makes one. Safe on many threads. */
#pragma once

#include "base/reader.h"
#include "front/pool/watch.h"
#include "front/settings.h"

typedef struct {
    const char *url;  /* http or https. */
    TextVec headers;  /* "Name: value". */
    const char *body; /* NULL for a GET. */
    uint64_t seconds; /* For the whole exchange; 0 for no limit. */
    size_t most_bytes;
    Watch *watch;           /* May be NULL. */
    bool follows_redirects; /* For public files. Headers would go along, so it must have no key. */
} WebRequest;

typedef struct {
    unsigned status;      /* 0 if no answer came. */
    Bytes body;           /* With a NUL after it. */
    uint64_t retry_after; /* In seconds; 0 if the server does not say. */
    bool has_timed_out;
} WebReply;

/* The host that a URL names, or NULL. `*is_local` says whether it is this machine's loopback. */
const char *client_host(const char *text, Arena *arena, bool *is_local, Error *error);

/* False if no answer came, whatever its status. --offline allows only loopback, which also never
 * goes through a proxy. */
bool client_send(const Settings *settings, const WebRequest *request, Arena *arena, WebReply *reply,
                 Error *error);
