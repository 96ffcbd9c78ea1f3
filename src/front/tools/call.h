/* Running a tool. The CLI, MCP and triage all come through call_run, from any thread. */
#pragma once

#include "front/pool/pool.h"
#include "front/tools/tool.h"

/* What all the calls of a process share. */
typedef struct {
    const Settings *settings;
    Store *store;
    Pool *pool;
} Backend;

bool backend_start(Backend *backend, const Settings *settings, Error *error);
void backend_stop(Backend *backend);

/* Who is asking, and so what they may do. */
typedef struct {
    Backend *backend;
    /* The user at the command line, who may do anything; otherwise a model. */
    bool is_user;
    /* Holds the call to its budget. A handler reports progress with watch_advance. */
    Watch *watch;
} Caller;

struct Call {
    const Tool *tool;
    const Caller *caller;
    Backend *backend;
    json_t *arguments; /* Checked, and with defaults. */
    Binary binary;
    Arena arena;
    json_t *result;
    Error error;
};

/* Fills `call` with a result or an error. Either way, call_free must follow. */
bool call_run(Call *call, const Caller *caller, const Tool *tool, const json_t *arguments);
void call_free(Call *call);

/* The result of a call that succeeded, with a note on what was cut. */
void call_render(const Call *call, Page *page);

/* For handlers: sets the result to the answer of the binary's worker to the call's arguments. */
bool call_ask_worker(Call *call, const char *method);
