/* The servers agree on a good answer, and each words its errors in its own way. */
#include "front/agent/chat.h"

#include "base/os_clock.h"
#include "base/words.h"
#include "front/net/client.h"

enum {
    MOST_TRIES = 5,
    PROBE_SECONDS = 5,
    FIRST_WAIT_MILLISECONDS = 250,
    LONGEST_WAIT_SECONDS = 60,
    MOST_BYTES = 4 << 20
};

const char *chat_host(const Settings *settings, Arena *arena, bool *is_local, Error *error) {
    const char *host = client_host(settings->llm, arena, is_local, error);
    if (!host) return NULL;
    if (!settings->model || !*settings->model) {
        error_usage(error, "--llm needs --model NAME, as the server knows it");
    } else if (settings->llm_mode && !words_contain("auto|tools|json", settings->llm_mode)) {
        error_usage(error, "--llm-mode must be auto, tools or json, not \"%s\"",
                    settings->llm_mode);
    } else if (settings->is_offline && !*is_local) {
        error_usage(error, "--offline forbids sending anything to %s; use a model on this machine",
                    host);
    } else {
        return host;
    }
    return NULL;
}

const char *chat_url(const Settings *settings, const char *path, Arena *arena) {
    static const char completions[] = "/chat/completions";
    const char *query = strchrnul(settings->llm, '?');
    char *base = arena_text(arena, settings->llm, (size_t)(query - settings->llm));
    while (text_ends_with(base, "/")) base[strlen(base) - 1] = 0;
    if (text_ends_with(base, completions)) base[strlen(base) - strlen(completions)] = 0;
    const char *host = strstr(base, "://");
    return arena_format(arena, "%s%s%s%s", base, host && strchr(host + 3, '/') ? "" : "/v1", path,
                        query);
}

TextVec chat_headers(const Settings *settings, Arena *arena) {
    TextVec headers = {0};
    vec_push(arena, &headers, "Content-Type: application/json");
    if (settings->llm_key && *settings->llm_key)
        vec_push(arena, &headers,
                 arena_format(arena, "Authorization: Bearer %s", settings->llm_key));
    return headers;
}

/* False if the call was stopped meanwhile. */
static bool wait_to_retry(const Chat *chat, uint64_t milliseconds) {
    for (uint64_t end = os_now() + milliseconds; os_now() < end;) {
        if (watch_stop_reason(chat->watch)) return false;
        os_sleep(WATCH_TICK_MILLISECONDS);
    }
    return true;
}

Abilities chat_abilities(const Chat *chat) {
    const char *base = chat_url(chat->settings, "", chat->arena);
    if (!text_ends_with(base, "/v1")) return (Abilities){0};
    WebRequest request = {arena_format(chat->arena, "%.*sprops", (int)strlen(base) - 2, base),
                          chat_headers(chat->settings, chat->arena), .seconds = PROBE_SECONDS,
                          .most_bytes = MOST_BYTES};
    WebReply reply;
    Error ignored;
    for (unsigned tries = 0; client_send(chat->settings, &request, chat->arena, &reply, &ignored) &&
                             reply.status == 503 && tries < MOST_TRIES;
         tries++) {
        if (!wait_to_retry(chat, FIRST_WAIT_MILLISECONDS << tries)) break;
    }
    json_t *body = json_loadb((const char *)reply.body.data, reply.body.size, 0, NULL);
    Abilities abilities = {
        json_is_false(
            json_object_get(json_object_get(body, "chat_template_caps"), "supports_tools")),
        field_number(json_object_get(body, "default_generation_settings"), "n_ctx")};
    json_decref(body);
    return abilities;
}

static bool mentions(const char *text, const char *phrases, Arena *arena) {
    TextVec list = words_split(arena, phrases, '|');
    vec_each (phrase, &list) {
        if (strcasestr(text, *phrase)) return true;
    }
    return false;
}

static uint64_t number_after(const char *text, const char *phrase) {
    const char *at = strcasestr(text, phrase);
    return at ? strtoull(at + strlen(phrase), NULL, 10) : 0;
}

/* What the server said, without the key, which some repeat. */
static const char *complaint(const Chat *chat, const json_t *body, const char *raw) {
    const json_t *error = json_object_get(body, "error");
    const char *said =
        json_is_string(error) ? item_text(error) : field_text(error ? error : body, "message");
    char *copy = arena_format(chat->arena, "%s", *said ? said : raw);
    const char *key = chat->settings->llm_key;
    for (char *at = copy; key && *key && (at = strstr(at, key)); at += strlen(key))
        memset(at, '*', strlen(key));
    /* Cut last, or the start of a key could be left. */
    return arena_format(chat->arena, "%.400s", copy);
}

typedef enum { NEXT_STOP, NEXT_AT_ONCE, NEXT_AFTER_A_WAIT } Next;

static Next judge_failure(Chat *chat, const json_t *request, const WebReply *reply,
                          ChatOutcome *outcome) {
    const char *raw = (const char *)reply->body.data;
    unsigned status = reply->status;
    Arena *arena = chat->arena;
    if (status == 401 || status == 403) {
        error_set(&chat->error, "%s; set VITRINE_LLM_KEY", chat->error.message);
    } else if (status == 429 && mentions(raw, "request too large", arena)) {
        /* One request is over OpenAI's limit for a minute, so no wait would help. */
        chat->stated_context = number_after(raw, "Limit ");
        *outcome = CHAT_TOO_LONG;
    } else if (status == 429 || status == 408 || status == 409 || status >= 502) {
        return mentions(raw, "insufficient_quota", arena) ? NEXT_STOP : NEXT_AFTER_A_WAIT;
    } else if (status == 413 ||
               mentions(raw,
                        "context_length|context length|context size|context_size|context "
                        "window|ContextWindow|context overflow",
                        arena)) {
        chat->stated_context = number_after(raw, "\"n_ctx\":") +
                               number_after(raw, "maximum context length is") +
                               number_after(raw, "context length of only") +
                               number_after(raw, "reached context length of");
        *outcome = CHAT_TOO_LONG;
    } else if (!chat->counts_completion_tokens && mentions(raw, "max_completion_tokens", arena)) {
        chat->counts_completion_tokens = true;
        return NEXT_AT_ONCE;
    } else if (!chat->has_fixed_temperature && mentions(raw, "temperature", arena)) {
        chat->has_fixed_temperature = true;
        return NEXT_AT_ONCE;
    } else if (status != 404 && field_has(request, "tools") &&
               mentions(raw, "tool|function|jinja|failed to parse", arena)) {
        *outcome = CHAT_REFUSES_TOOLS;
    } else if (status != 404 && field_has(request, "response_format") &&
               mentions(raw, "response_format|schema|grammar|json|guided|failed to parse", arena)) {
        *outcome = CHAT_REFUSES_FORMAT;
    } else if (status >= 500) {
        return NEXT_AFTER_A_WAIT;
    } else if (status == 404) {
        error_set(&chat->error,
                  "%s; check --model, and that --llm ends as the server's documentation says, "
                  "often in /v1",
                  chat->error.message);
    }
    return NEXT_STOP;
}

/* A watch that stops when another does, without that one's budget. */
typedef struct {
    Watch watch, *source;
} Echo;

static void echo_stop(void *context) {
    Echo *echo = context;
    const char *reason = watch_stop_reason(echo->source);
    if (reason) watch_stop(&echo->watch, reason);
}

static Next try_once(Chat *chat, json_t *request, WebReply *reply, ChatOutcome *outcome,
                     json_t **message) {
    const Settings *settings = chat->settings;
    Text text = {chat->arena};
    text_add_json(&text, request, JSON_COMPACT);
    Echo echo = {watch_new(0), chat->watch};
    echo.watch.on_tick = echo_stop;
    echo.watch.context = &echo;
    WebRequest post = {chat_url(settings, "/chat/completions", chat->arena),
                       chat_headers(settings, chat->arena),
                       text.data,
                       settings->llm_timeout,
                       MOST_BYTES,
                       &echo.watch};
    chat->requests++;
    if (!client_send(settings, &post, chat->arena, reply, &chat->error)) {
        /* A server that was too slow is still busy with that request. */
        if (reply->has_timed_out)
            error_set(&chat->error, "%s; raise --llm-timeout", chat->error.message);
        return reply->has_timed_out || chat->error.is_usage || watch_stop_reason(chat->watch)
                   ? NEXT_STOP
                   : NEXT_AFTER_A_WAIT;
    }
    json_t *body =
        json_loadb((const char *)reply->body.data, reply->body.size, JSON_DECODE_INT_AS_REAL, NULL);
    json_t *found = json_object_get(field_item(body, "choices", 0), "message");
    if (reply->status == 200 && json_is_object(found)) {
        *message = json_incref(found);
        *outcome = CHAT_ANSWERED;
    } else {
        error_set(&chat->error, "the server answered %u%s: %s", reply->status,
                  reply->status == 200 ? " with no message" : "",
                  complaint(chat, body, (const char *)reply->body.data));
    }
    json_decref(body);
    return *outcome == CHAT_ANSWERED ? NEXT_STOP : judge_failure(chat, request, reply, outcome);
}

ChatOutcome chat_send(Chat *chat, json_t *request, uint64_t most_tokens, json_t **message) {
    ChatOutcome outcome = CHAT_FAILED;
    put_text(request, "model", chat->settings->model);
    for (unsigned tries = 1;;) {
        json_object_del(request, "max_tokens");
        json_object_del(request, "temperature");
        put_number(request, chat->counts_completion_tokens ? "max_completion_tokens" : "max_tokens",
                   /* Those models count their hidden reasoning too. */
                   chat->counts_completion_tokens ? 8 * most_tokens : most_tokens);
        if (!chat->has_fixed_temperature) put_number(request, "temperature", 0);
        WebReply reply;
        Next next = try_once(chat, request, &reply, &outcome, message);
        if (next == NEXT_AT_ONCE) continue;
        if (next == NEXT_STOP || tries == MOST_TRIES || reply.retry_after > LONGEST_WAIT_SECONDS)
            return outcome;
        /* A server that is loading its model needs far longer than one that is busy. */
        unsigned wait = FIRST_WAIT_MILLISECONDS
                        << (reply.status == 503 ? 2 * tries - 2 : tries - 1);
        if (!wait_to_retry(chat, reply.retry_after ? 1000 * reply.retry_after : wait))
            return outcome;
        if (!reply.status && tries == 2) tries = MOST_TRIES - 1;
        tries++;
    }
}
