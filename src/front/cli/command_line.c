/* Only the form of the line is checked here. Values are checked as those of any other caller. */
#include "front/cli/command_line.h"

#include "base/words.h"

typedef struct {
    CommandLine *line;
    char **next;
    const char *command;
    ParameterVec parameters;
    uint64_t flagged_settings; /* A bit for each row of their table. */
    bool has_sample;
    Arena *arena;
    Error *error;
} Parser;

static bool choose_tool(Parser *parser, const char *word) {
    char *name = arena_format(parser->arena, "%s", word);
    for (char *dash = name; (dash = strchr(dash, '-'));) *dash = '_';
    parser->line->tool = tool_named(name);
    if (parser->line->tool) {
        parser->parameters = tool_parameters_for(parser->line->tool, true, false, parser->arena);
        return true;
    }
    for (const Tool *const *tool = tool_table; *tool; tool++) {
        if (words_distance(name, (*tool)->name) != NONE || text_starts_with((*tool)->name, name))
            return error_usage(parser->error, "no command \"%s\"; did you mean \"%s\"?", word,
                               (*tool)->name);
    }
    for (const Command *command = command_table; command->name; command++) {
        if (words_distance(name, command->name) != NONE)
            return error_usage(parser->error, "no command \"%s\"; did you mean \"%s\"?", word,
                               command->name);
    }
    return error_usage(parser->error,
                       "no command \"%s\"; to examine a file, try: vitrine triage FILE", word);
}

static bool take_command(Parser *parser, const char *word) {
    CommandLine *line = parser->line;
    if (text_equal(word, "help")) {
        line->action = ACTION_HELP;
        return true;
    }
    parser->command = word;
    for (const Command *command = command_table; command->name; command++) {
        if (text_equal(word, command->name)) line->command = command;
    }
    return line->command || choose_tool(parser, word);
}

static void set_argument(Parser *parser, const Parameter *parameter, const char *word) {
    json_t *arguments = parser->line->arguments, *value = json_string_nocheck(word);
    if (parameter->type == TYPE_TEXT_LIST) {
        json_array_append_new(put_list(arguments, parameter->name), value);
    } else {
        json_object_set_new(arguments, parameter->name, value);
    }
}

static bool take_positional(Parser *parser, const char *word) {
    if (!parser->command) return take_command(parser, word);
    if (parser->line->command && parser->line->command->takes_sample && !parser->has_sample) {
        parser->line->settings.sample = word;
        return parser->has_sample = true;
    }
    vec_each (parameter, &parser->parameters) {
        if (!(parameter->traits & PARAMETER_POSITIONAL)) continue;
        if (parameter->type != TYPE_TEXT_LIST &&
            field_has(parser->line->arguments, parameter->name))
            continue;
        set_argument(parser, parameter, word);
        return true;
    }
    return error_usage(parser->error, "%s does not expect \"%s\"", parser->command, word);
}

/* What follows "=", or else the next word. */
static bool take_value(Parser *parser, const char *flag, bool is_switch, const char **value) {
    if (!*value && is_switch) *value = "true";
    if (!*value && *parser->next) *value = *parser->next++;
    return *value || error_usage(parser->error, "%s needs a value", flag);
}

static bool take_flag(Parser *parser, const char *word) {
    CommandLine *line = parser->line;
    const char *end = strchrnul(word, '='), *value = *end ? end + 1 : NULL, *near = NULL;
    const char *flag = arena_text(parser->arena, word, end - word);
    vec_each (parameter, &parser->parameters) {
        const char *own = parameter_flag(parameter->name, parser->arena);
        if (words_distance(flag, own) != NONE) near = own;
        if (!text_equal(flag, own)) continue;
        if (!take_value(parser, flag, parameter->type == TYPE_FLAG, &value)) return false;
        set_argument(parser, parameter, value);
        return true;
    }
    for (const Setting *setting = setting_table; setting->flag; setting++) {
        const char *own = parameter_flag(setting->flag, parser->arena);
        if (!near && words_distance(flag, own) != NONE) near = own;
        if (!text_equal(flag, own)) continue;
        /* Flags replace the list that the variable gave. */
        uint64_t bit = (uint64_t)1 << (setting - setting_table);
        if (!(parser->flagged_settings & bit)) settings_clear_list(&line->settings, setting);
        parser->flagged_settings |= bit;
        return take_value(parser, flag, !setting->placeholder, &value) &&
               settings_set(&line->settings, setting, value, parser->arena, parser->error);
    }
    if (text_equal(word, "--json")) {
        line->wants_json = true;
    } else if (words_contain("--help|-h", word)) {
        line->action = ACTION_HELP;
    } else if (text_equal(word, "--version")) {
        line->action = ACTION_VERSION;
    } else if (text_equal(word, "--markdown") && line->action == ACTION_HELP) {
        line->action = ACTION_REFERENCE;
    } else if (text_equal(word, "--man") && line->action == ACTION_HELP) {
        line->action = ACTION_MAN_PAGE;
    } else if (near) {
        return error_usage(parser->error, "no option %s; did you mean %s?", flag, near);
    } else {
        return error_usage(parser->error, "no option %s", flag);
    }
    return true;
}

bool command_line_parse(CommandLine *line, char **words, Arena *arena, Error *error) {
    *line = (CommandLine){.arguments = json_object()};
    if (!settings_init(&line->settings, arena, error)) return false;
    Parser parser = {line, words, .arena = arena, .error = error};
    for (bool may_be_flag = true; *parser.next;) {
        const char *word = *parser.next++;
        if (may_be_flag && text_equal(word, "--")) {
            may_be_flag = false;
        } else if (may_be_flag && word[0] == '-' && word[1] && !strchr("0123456789[", word[1])) {
            /* A negative number and Objective-C's -[Class method] are no flags. */
            if (!take_flag(&parser, word)) return false;
        } else if (!take_positional(&parser, word)) {
            return false;
        }
    }
    return line->action != ACTION_RUN || parser.command ||
           error_usage(error, "a command is required");
}
