#include "front/agent/agent.h"

#include <errno.h>
#include <inttypes.h>

#include "base/escape.h"
#include "front/agent/reply.h"
#include "front/page/render.h"
#include "front/report/sentences.h"

enum {
    LAST_TRIES = 3, /* For a sound report, once the steps are used up. */
    LEAST_CONTEXT = 1024,
    LEAST_CONTEXT_FOR_TOOLS = 6000, /* Their schemas alone take half of that. */
    LONGEST_QUOTE = 300,
    MOST_OPINIONS = 5,
    MOST_CONTENTS = 6,
};

static void write_behaviors(Page *page, const json_t *report, bool strong) {
    field_each (behavior, report, "behaviors") {
        if (field_flag(behavior, "strong") != strong) continue;
        page_add(page, STYLE_PLAIN, "%s (%s):", field_text(behavior, "description"),
                 render_joined(page->arena, behavior, "attack"));
        field_each (evidence, behavior, "evidence") {
            if (evidence_index < 3)
                page_add(page, STYLE_PLAIN, " %s %s", render_place(page->arena, evidence),
                         field_text(evidence, "function"));
        }
        page_end_line(page);
    }
}

static void write_indicators(Page *page, const json_t *report) {
    field_each (indicator, report, "indicators") {
        page_line(page, STYLE_PLAIN, "%s at %s: %.200s%s%s", field_text(indicator, "type"),
                  render_place(page->arena, indicator), field_text(indicator, "value"),
                  field_has(indicator, "how") ? ", hidden by " : "", field_text(indicator, "how"));
    }
}

/* Unlike the report for people, this is not defanged: the model is to quote values as they are. */
static void write_brief(Page *page, const json_t *report) {
    page_line(page, STYLE_PLAIN, "%s, %" PRIu64 " bytes. %s", field_text(report, "description"),
              field_number(report, "size"), render_joined(page->arena, report, "traits"));
    page_line(page, STYLE_PLAIN, "Verdict of fixed rules: %s. %s", field_text(report, "verdict"),
              field_text(report, "summary"));
    TextVec contents = sentences_contents(page->arena, report);
    for (uint32_t i = 0; i < MIN(contents.count, MOST_CONTENTS); i++)
        page_line(page, STYLE_PLAIN, "%.300s", contents.items[i]);
    field_each (opinion, report, "opinions") {
        if (opinion_index < MOST_OPINIONS) page_line(page, STYLE_PLAIN, "%s", item_text(opinion));
    }
    /* The most telling first, since a small context cuts the end. */
    write_behaviors(page, report, true);
    write_indicators(page, report);
    write_behaviors(page, report, false);
}

static bool may_leave_tools(const Agent *agent) {
    const char *wanted = agent->call->settings->llm_mode;
    return agent->mode == MODE_TOOLS && !(wanted && text_equal(wanted, "tools"));
}

static void shrink_context(Agent *agent, uint64_t tokens) {
    agent->context = MAX(MIN(agent->context, tokens), LEAST_CONTEXT);
    if (may_leave_tools(agent) && agent->context < LEAST_CONTEXT_FOR_TOOLS)
        agent->mode = MODE_SCHEMA;
}

Agent agent_new(Call *call, const Goal *goal, const char *task, json_t *offline) {
    const Settings *settings = call->settings;
    Agent agent = {call,
                   &call->arena,
                   goal,
                   task,
                   page_new(&call->arena, false, true),
                   {settings, &call->arena, call->caller->watch},
                   settings->llm_mode && text_equal(settings->llm_mode, "json") ? MODE_SCHEMA
                                                                                : MODE_TOOLS,
                   MAX(settings->context, LEAST_CONTEXT),
                   .ledger = ledger_new(&call->arena),
                   .first_step = field_number(offline, "tool_calls")};
    write_brief(&agent.brief, offline);
    json_t *copy = json_deep_copy(offline);
    ledger_enter(&agent.ledger, copy, 0);
    json_decref(copy);
    return agent;
}

void agent_free(Agent *agent) {
    ledger_free(&agent->ledger);
    json_decref(agent->submitted);
    if (agent->transcript) fclose(agent->transcript);
}

static void announce(const Agent *agent, const Turn *turn) {
    if (agent->call->caller->is_quiet) return;
    bool is_last = turn->tool && text_equal(turn->tool, agent->goal->tool);
    const char *line = !turn->tool ? "the reply was no tool call"
                                   : arena_format(agent->arena, "%s %.120s%s%s", turn->tool,
                                                  is_last ? "" : turn->arguments,
                                                  *turn->reason ? "  " : "", turn->reason);
    Text visible = {agent->arena};
    text_add_visible(&visible, line, strlen(line));
    fprintf(stderr, "[%u] %s\n", agent->turns.count + 1, visible.data);
}

/* Takes over the entry. */
static void finish_turn(Agent *agent, Turn turn, json_t *entry) {
    vec_push(agent->arena, &agent->turns, turn);
    const Caller *caller = agent->call->caller;
    if (caller->on_step) caller->on_step(caller->step_context, entry);
    if (agent->transcript) {
        Text line = {agent->arena};
        put_text(entry, "shown", page_text(&turn.result));
        text_add_json(&line, entry, JSON_COMPACT | JSON_ENSURE_ASCII);
        fprintf(agent->transcript, "%s\n", line.data);
        fflush(agent->transcript);
    }
    json_decref(entry);
}

static json_t *new_entry(const Agent *agent, json_t *message) {
    uint64_t step = agent->first_step + agent->turns.count + 1;
    return json_pack("{sIsssO}", "step", (json_int_t)step, "by", "model", "message", message);
}

static void take_call(Agent *agent, json_t *message, json_t *call, bool must_finish) {
    json_t *arguments = json_object_get(call, "arguments"), *entry = new_entry(agent, message);
    Text spelled = {agent->arena};
    text_add_json(&spelled, arguments, JSON_COMPACT);
    Turn turn = {arena_format(agent->arena, "%s", field_text(call, "tool")),
                 arena_format(agent->arena, "%s", field_text(call, "reason")), spelled.data,
                 page_new(agent->arena, false, true)};
    json_object_update_new(entry, json_deep_copy(call));
    announce(agent, &turn);
    bool is_goal = text_equal(turn.tool, agent->goal->tool);
    const char *problem = is_goal       ? agent->goal->check(agent, arguments)
                          : must_finish ? "no steps are left for other tools"
                                        : NULL;
    if (problem) {
        put_text(entry, "error", problem);
        page_note(&turn.result, "Not accepted: %s. Call %s again.", problem, agent->goal->tool);
        error_set(&agent->chat.error, "its last reply was not accepted: %s", problem);
    } else if (is_goal) {
        agent->submitted = json_incref(arguments);
    } else {
        toolbox_run(agent, turn.tool, arguments, &turn.result, entry);
    }
    finish_turn(agent, turn, entry);
}

static void take_nonsense(Agent *agent, json_t *message) {
    json_t *entry = new_entry(agent, message);
    const char *text = reply_text(message, agent->arena);
    Text start = {agent->arena};
    text_add_valid(&start, text, strnlen(text, LONGEST_QUOTE));
    Turn turn = {.reason = text_string(&start), .result = page_new(agent->arena, false, true)};
    /* A server may take tools and yet not put them before the model. */
    if (may_leave_tools(agent) && !agent->tool_calls) agent->mode = MODE_SCHEMA;
    page_note(&turn.result, "That was no tool call. %s",
              agent->mode == MODE_TOOLS
                  ? "Call a tool."
                  : "Answer with one JSON object, with reason, tool and arguments.");
    put_text(entry, "error", "the reply was no tool call");
    error_set(&agent->chat.error, "its last reply was no tool call");
    announce(agent, &turn);
    finish_turn(agent, turn, entry);
}

/* The model's next message, after whatever the server needs changed; or NULL. */
static json_t *next_message(Agent *agent, bool must_finish) {
    for (;;) {
        json_t *request = conversation_request(agent, must_finish), *message = NULL;
        ChatOutcome outcome =
            chat_send(&agent->chat, request, conversation_answer_tokens(agent), &message);
        json_decref(request);
        if (outcome == CHAT_TOO_LONG && agent->context > LEAST_CONTEXT) {
            uint64_t stated = agent->chat.stated_context;
            shrink_context(agent,
                           stated && stated < agent->context ? stated : agent->context * 2 / 3);
        } else if (outcome == CHAT_REFUSES_FORMAT ||
                   (outcome == CHAT_REFUSES_TOOLS && may_leave_tools(agent))) {
            agent->mode++;
        } else {
            return message;
        }
    }
}

static bool begin(Agent *agent) {
    const Call *call = agent->call;
    bool is_local = false;
    const char *host = chat_host(call->settings, agent->arena, &is_local, &agent->chat.error);
    const char *path = field_text(call->arguments, "transcript");
    if (!host) return false;
    if (!is_local && !call->caller->is_quiet) agent_warn_of_host(host);
    if (*path && !(agent->transcript = fopen(path, "ae")))
        return error_set(&agent->chat.error, "cannot write the transcript: %s", strerror(errno));
    return true;
}

void agent_warn_of_host(const char *host) {
    fprintf(stderr,
            "vitrine: strings and code from the sample will be sent to %s, which is not this "
            "machine.\n",
            host);
}

bool agent_run(Agent *agent) {
    uint64_t most = agent->call->settings->max_steps;
    if (!begin(agent)) return false;
    Abilities abilities = chat_abilities(&agent->chat);
    shrink_context(agent, abilities.context ? abilities.context : agent->context);
    if (abilities.lacks_tools && may_leave_tools(agent)) agent->mode = MODE_SCHEMA;
    while (!agent->submitted && agent->turns.count < most + LAST_TRIES) {
        bool must_finish = agent->turns.count >= most;
        json_t *message = next_message(agent, must_finish);
        if (!message) return false;
        json_t *calls = reply_calls(message, agent->goal->tool, agent->goal->field, agent->arena);
        if (!json_array_size(calls)) take_nonsense(agent, message);
        /* A report that comes with other calls was written without their results. */
        for (size_t i = 0;
             i < json_array_size(calls) && (!i || agent->turns.count < most) && !agent->submitted;
             i++) {
            if (!i || !field_is(json_array_get(calls, i), "tool", agent->goal->tool))
                take_call(agent, message, json_array_get(calls, i), must_finish);
        }
        json_decref(calls);
        json_decref(message);
    }
    return agent->submitted;
}

void agent_describe(const Agent *agent, json_t *result) {
    static const char *const modes[] = {"tools", "schema", "object", "text"};
    json_t *investigator = put_object(result, "investigator");
    put_text(investigator, "model", agent->call->settings->model);
    put_text(investigator, "mode", modes[agent->mode]);
    put_number(investigator, "steps", agent->turns.count);
    put_number(investigator, "tool_calls", agent->tool_calls);
    put_number(investigator, "requests", agent->chat.requests);
    if (!agent->submitted) put_text(investigator, "failure", agent->chat.error.message);
}
