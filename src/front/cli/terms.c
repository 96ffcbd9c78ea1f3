#include "front/cli/terms.h"

#include <ctype.h>

#include "base/words.h"

const char *terms_parameter(const Parameter *parameter, Arena *arena) {
    char *capitals = arena_format(arena, "%s", parameter->name);
    for (char *letter = capitals; *letter; letter++) *letter = (char)toupper(*letter);
    if (parameter->traits & PARAMETER_POSITIONAL) return capitals;
    const char *flag = parameter_flag(parameter->name, arena);
    if (parameter->type == TYPE_FLAG) return flag;
    return arena_format(arena, "%s %s", flag, parameter->type == TYPE_NUMBER ? "N" : capitals);
}

const char *terms_meaning(const Parameter *parameter, Arena *arena) {
    Text meaning = {arena};
    text_add(&meaning, parameter->help);
    TextVec choices = words_split(arena, parameter->choices ? parameter->choices : "", '|');
    vec_each (choice, &choices)
        text_format(&meaning, "%s %s", choice == choices.items ? ":" : ",", *choice);
    text_add_char(&meaning, '.');
    if (parameter->type == TYPE_TEXT_LIST) text_add(&meaning, " May be repeated.");
    if (parameter->fallback) text_format(&meaning, " Default: %s.", parameter->fallback);
    if (parameter->traits & PARAMETER_USER_ONLY) text_add(&meaning, " Command line only.");
    return meaning.data;
}

const char *terms_setting(const Setting *setting, Arena *arena) {
    if (!setting->placeholder) return parameter_flag(setting->flag, arena);
    return arena_format(arena, "--%s %s", setting->flag, setting->placeholder);
}

const char *terms_usage(const Tool *tool, Arena *arena) {
    Text line = {arena};
    text_format(&line, "vitrine %s", tool->name);
    ParameterVec parameters = tool_parameters(tool, arena);
    vec_each (parameter, &parameters) {
        if (!(parameter->traits & PARAMETER_POSITIONAL)) continue;
        text_format(&line, parameter->traits & PARAMETER_REQUIRED ? " %s%s" : " [%s%s]",
                    terms_parameter(parameter, arena),
                    parameter->type == TYPE_TEXT_LIST ? "..." : "");
    }
    text_add(&line, " [OPTIONS]");
    return line.data;
}

const char *terms_summary(const char *description, Arena *arena) {
    return arena_text(arena, description, strcspn(description, ".") + 1);
}

const char *terms_command(const Command *command, Arena *arena) {
    return arena_format(arena, "%s%s", command->name, command->takes_sample ? " [FILE]" : "");
}
