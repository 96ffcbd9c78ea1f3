/* A language model at work on one binary. agent.c has the loop, which ends when the model makes a
 * sound call of the goal's tool. */
#pragma once

#include <stdio.h>

#include "front/agent/chat.h"
#include "front/agent/ledger.h"
#include "front/call/call.h"

typedef struct Agent Agent;

/* What the model is to hand in. data/submissions.json has the schema. */
typedef struct {
    const char *tool, *description;
    const char *field; /* One that marks a bare object as meant for the tool. */
    /* NULL if the arguments will do; else what the model must mend. */
    const char *(*check)(Agent *agent, json_t *arguments);
} Goal;

/* One reply of the model, and what it was told in return. */
typedef struct {
    const char *tool; /* NULL if the reply could not be read; `reason` is then its start. */
    const char *reason, *arguments;
    Page result;
} Turn;

/* From what most servers do best to what all can do. */
typedef enum { MODE_TOOLS, MODE_SCHEMA, MODE_OBJECT, MODE_TEXT } Mode;

typedef struct {
    const char *old, *new;
    uint64_t address;
} Rename;

struct Agent {
    Call *call;
    Arena *arena;
    const Goal *goal;
    const char *task;
    Page brief; /* The offline evidence. */

    Chat chat;
    Mode mode;
    uint64_t context; /* In tokens. */
    VEC(Turn) turns;
    Ledger ledger;
    VEC(Rename) renames;
    uint64_t tool_calls, first_step;
    FILE *transcript;
    json_t *submitted;
};

/* agent.c */

/* Starts from an offline report. agent_free must follow. */
Agent agent_new(Call *call, const Goal *goal, const char *task, json_t *offline);
/* Sets `submitted`, or else `chat.error`. */
bool agent_run(Agent *agent);
/* Says on stderr where a sample's contents are about to go. */
void agent_warn_of_host(const char *host);
/* Puts `investigator` into a result. */
void agent_describe(const Agent *agent, json_t *result);
void agent_free(Agent *agent);

/* toolbox.c */

/* Each has `name`, `description` and `parameters`. The caller owns the list. */
json_t *toolbox_list(const Agent *agent, bool only_the_goal);
/* Runs a call, and writes what the model is told into the page. `entry` gets the whole `result`, or
 * the `error`. */
void toolbox_run(Agent *agent, const char *name, json_t *given, Page *page, json_t *entry);
/* A call of our own on the binary. It takes over `arguments`; the caller owns the result, or NULL.
 */
json_t *toolbox_ask(Agent *agent, const Tool *tool, json_t *arguments, Error *error);

/* renames.c. The model's names are put into what it reads, and taken out of what it asks. */

void renames_add(Agent *agent, const json_t *arguments, Page *page, json_t *entry);
const char *renames_show(const Agent *agent, const char *text);
const char *renames_resolve(const Agent *agent, const char *target);
/* Lists them in a result, and with --allow-write stores them. */
void renames_finish(Agent *agent, json_t *result);

/* conversation.c */

/* The next request, shrunk to fit the context. The caller owns it. */
json_t *conversation_request(const Agent *agent, bool must_finish);
/* How many tokens an answer may take, and how many characters a tool's result. */
uint64_t conversation_answer_tokens(const Agent *agent);
size_t conversation_result_size(const Agent *agent);
/* Cuts a page's body after a whole line, and says so. */
void conversation_cut(Page *page, size_t size, const char *advice);

/* citations.c */

/* Adds what the model cites to `evidence` in `into` if it exists and was seen, and else to
 * `unverified`. An item is an address, a name, or an object with one. */
void citations_check(Agent *agent, const json_t *item, json_t *into);
/* Adds to `unverified` the addresses and URLs in the model's sentences that no tool showed. */
void citations_check_prose(Agent *agent, const char *text, json_t *into);
/* Where the sample has a value that a tool showed, or NULL. */
const json_t *citations_find_value(Agent *agent, const char *value);
/* Models defang as people do. */
const char *citations_refang(Arena *arena, const char *text);
