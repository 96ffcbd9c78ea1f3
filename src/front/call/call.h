/* Running a tool. The CLI, MCP and triage all come through call_run, from any thread. */
#pragma once

#include "front/pool/backend.h"
#include "front/tools/tool.h"

/* What the user has said to a change that needs their confirmation. */
typedef enum {
    CONSENT_UNOBTAINABLE,
    CONSENT_NOT_ASKED,
    CONSENT_GIVEN,
    CONSENT_DENIED,
    CONSENT_CLICKED, /* They made the change themselves, in a view. */
} Consent;

/* Who is asking, and so what they may do. */
typedef struct {
    Backend *backend;
    /* The user at the command line, who needs no permission to write; otherwise a model. */
    bool is_user;
    bool is_quiet;    /* One of many at once, so it shows no steps. */
    bool skips_feeds; /* A batch would spend their quota, and tell them of a whole collection. */
    /* Holds the call to its budget. A handler reports progress with watch_advance. */
    Watch *watch;
    const Settings *settings; /* Its own; NULL for the backend's. */
    const char *name;         /* For the journal. */
    TextVec roots;            /* Real paths of the folders that an MCP client works in. */
    Consent consent;
    const char *proposal; /* What consent was given to. */
    bool may_ask_model;   /* As the user at the command line may. */
    /* If set, hears of each step of a triage, as the transcript has it. */
    void (*on_step)(void *context, const json_t *entry);
    void *step_context;
} Caller;

static inline bool caller_is_person(const Caller *caller) {
    return caller->is_user || caller->consent == CONSENT_CLICKED;
}

typedef enum {
    ENGINE_NATIVE,
    ENGINE_GHIDRA,
    ENGINE_GHIDRA_STANDS_IN, /* Unasked, for a processor that the native engine lacks. */
} Engine;

struct Call {
    const Tool *tool;
    const Caller *caller;
    Backend *backend;
    const Settings *settings;
    json_t *arguments; /* Checked, and with defaults. */
    Binary binary;     /* As this call reads it; see reading.h. */
    Binary stored;     /* As the store has it. */
    bool is_inner;     /* It is made in turn by another call on the same binary. */
    Arena arena;
    json_t *result;
    Error error;
    Engine engine;
    bool has_synced;  /* With the Ghidra project. */
    bool has_printed; /* The answer is on stdout already, and the result only sums it up. */
    bool is_unsaved;  /* The result is an unfinished report, and the stored one stays. */
    /* See permission.h. */
    const char *proposal;
    bool was_refused, was_granted;
};

/* Fills `call` with a result or an error. Either way, call_free must follow. */
bool call_run(Call *call, const Caller *caller, const Tool *tool, const json_t *arguments);
void call_free(Call *call);

/* A result, with a note on what was cut. */
void call_render(const Tool *tool, const json_t *result, const json_t *arguments, Page *page);

/* For handlers: sets the result to the answer of the binary's worker to the call's arguments. */
bool call_ask_worker(Call *call, WorkerMethod method);
/* For handlers: finds the binary that the argument `binary` names, among those stored. */
bool call_find_stored(Call *call);
/* For handlers: the same, but a path is imported. Nothing is analysed. */
bool call_import_binary(Call *call);
/* The same for a binary that something else names. */
bool call_import_named(Call *call, const char *reference);
/* For handlers of two binaries: imports the other, and has it identified. */
bool call_open_other(Call *call, const char *reference, Binary *binary);
/* For handlers: reads the edition of the binary's annotations again, which others may change. */
bool call_refresh_edition(Call *call);
/* Imports the sample that a server is started on, if there is one. */
bool call_check_sample(Backend *backend, const Settings *settings, Error *error);
