/* One request to an OpenAI-compatible server, with the retries that such servers ask for. */
#pragma once

#include "front/pool/watch.h"
#include "front/settings.h"
#include "protocol/fields.h"

typedef struct {
    const Settings *settings;
    Arena *arena;
    Watch *watch; /* Stopping it ends a request. Its budget is for tools, and does not count. */
    /* What this server has turned out to want. */
    bool counts_completion_tokens, has_fixed_temperature;
    uint64_t stated_context; /* In tokens, from the last CHAT_TOO_LONG; 0 if it did not say. */
    uint64_t requests;
    Error error;
} Chat;

typedef enum {
    CHAT_ANSWERED,
    CHAT_TOO_LONG,
    CHAT_REFUSES_TOOLS,
    CHAT_REFUSES_FORMAT,
    CHAT_FAILED,
} ChatOutcome;

/* Checks the settings, and gives the host of the model; or NULL. */
const char *chat_host(const Settings *settings, Arena *arena, bool *is_local, Error *error);
/* The address of something such as "/models". */
const char *chat_url(const Settings *settings, const char *path, Arena *arena);
TextVec chat_headers(const Settings *settings, Arena *arena);

/* What a server tells about its model beforehand. Only llama.cpp's does, and it is also the one
 * that takes tools without complaint when the model's template would drop them. */
typedef struct {
    bool lacks_tools;
    uint64_t context; /* 0 if it does not say. */
} Abilities;

Abilities chat_abilities(const Chat *chat);

/* Adds the model's name and limits to the request. On CHAT_ANSWERED the caller owns `*message`; on
 * any other outcome `error` says what happened. */
ChatOutcome chat_send(Chat *chat, json_t *request, uint64_t most_tokens, json_t **message);
