/* Workflows that a user can start from their client. */
#include "base/escape.h"
#include "base/words.h"
#include "front/mcp/exchange.h"

typedef struct {
    const char *name, *description;
    const char *arguments; /* All are required, but `binary` not on a server with a sample. */
    const char *steps;
} Prompt;

static const Prompt prompts[] = {
    {"investigate", "Find out what a binary does, and whether it is harmful", "binary",
     "Find out what this binary does, and whether it is harmful.\n"
     "1. Call triage, and read its limitations.\n"
     "2. For each behaviour and indicator, follow xrefs to the code that uses it, and decompile "
     "that.\n"
     "3. Read the first few of functions with sort=interest, for what triage has missed.\n"
     "4. Give a verdict. Back each claim with an address, and say what you could not establish."},
    {"explain", "Explain one function", "binary|target",
     "Explain this function.\n"
     "1. Decompile it, and the callees whose names do not say what they do.\n"
     "2. Use xrefs to see what its callers pass.\n"
     "3. Say what it takes, does and returns, with addresses. Where the C looks odd, check it with "
     "disassemble."},
    {"label", "Name, type and comment a function and what it calls", "binary|target",
     "Make this function readable.\n"
     "1. Use call_graph to list its callees, and decompile them from the leaves up.\n"
     "2. For each that you understand, call annotate once: its name and prototype, the names of "
     "its "
     "variables, any struct that it uses, and a comment where the code does not speak for itself.\n"
     "3. Leave alone what you would only be guessing at. Decompile again to check the result."},
};

static bool is_required(const Exchange *exchange, const char *argument) {
    return !exchange->session->settings.sample || !text_equal(argument, "binary");
}

void prompts_list(Exchange *exchange) {
    for (const Prompt *prompt = prompts; prompt < prompts + COUNT_OF(prompts); prompt++) {
        json_t *item = append_object(exchange_result(exchange), "prompts");
        put_text(item, "name", prompt->name);
        put_text(item, "description", prompt->description);
        TextVec names = words_split(&exchange->arena, prompt->arguments, '|');
        vec_each (name, &names) {
            json_t *argument = append_object(item, "arguments");
            put_text(argument, "name", *name);
            put_text(argument, "description",
                     text_equal(*name, "binary") ? "A path or a stored name"
                                                 : "A function's name or address");
            put_flag(argument, "required", is_required(exchange, *name));
        }
    }
}

static void fill_in(Exchange *exchange, const Prompt *prompt) {
    Text text = {&exchange->arena};
    text_format(&text, "Use vitrine's tools. %s\n", prompt->steps);
    TextVec names = words_split(&exchange->arena, prompt->arguments, '|');
    vec_each (name, &names) {
        const char *value = field_text(json_object_get(exchange->params, "arguments"), *name);
        if (*value) {
            text_format(&text, "\n%s: ", *name);
            text_add_quoted(&text, value, SIZE_MAX);
        } else if (is_required(exchange, *name)) {
            exchange_fail(exchange, MCP_INVALID_PARAMS,
                          arena_format(&exchange->arena, "%s is required", *name));
            return;
        }
    }
    json_object_set_new(exchange->response, "result",
                        json_pack("{sss[{sss{ssss}}]}", "description", prompt->description,
                                  "messages", "role", "user", "content", "type", "text", "text",
                                  text.data));
}

void prompts_get(Exchange *exchange) {
    for (const Prompt *prompt = prompts; prompt < prompts + COUNT_OF(prompts); prompt++) {
        if (!field_is(exchange->params, "name", prompt->name)) continue;
        fill_in(exchange, prompt);
        return;
    }
    exchange_fail(exchange, MCP_INVALID_PARAMS, "no such prompt; prompts/list names them");
}
