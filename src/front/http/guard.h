/* Who may reach the HTTP server. Every request passes here first. */
#pragma once

#include "front/http/request.h"

typedef struct {
    const char *address; /* As a URL has it. */
    const char *token;
    /* In the link to the dashboard. It opens the API alone, and only until the server stops, so a
     * token that the user keeps stays out of logs and of the browser's history. */
    const char *link_key;
    TextVec own_names, allowed_names;
} Guard;

/* Refuses settings that would leave a server open to the network. */
bool guard_init(Guard *guard, const Settings *settings, Arena *arena, Error *error);
/* False after refusing the request. */
bool guard_admits(const Guard *guard, HttpRequest *request);
