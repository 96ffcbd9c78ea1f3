/* Who may reach the HTTP server. Every request passes here first. */
#pragma once

#include "front/http/request.h"

typedef struct {
    const char *address; /* As a URL has it. */
    const char *token;
    TextVec own_names, allowed_names;
} Guard;

/* Refuses settings that would leave a server open to the network. */
bool guard_init(Guard *guard, const Settings *settings, Arena *arena, Error *error);
/* False after refusing the request. */
bool guard_admits(const Guard *guard, HttpRequest *request);
