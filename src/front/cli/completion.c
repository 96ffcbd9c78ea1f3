#include "front/cli/completion.h"

#include "base/words.h"
#include "front/cli/terms.h"

typedef struct {
    Text lines;
    const char *start;
} Offer;

static void offer_word(Offer *offer, const char *word, const char *meaning) {
    if (text_starts_with(word, offer->start))
        text_format(&offer->lines, "%s\t%.*s\n", word, (int)strcspn(meaning, "."), meaning);
}

static void offer_commands(Offer *offer) {
    for (const Tool *const *tool = tool_table; *tool; tool++)
        offer_word(offer, (*tool)->name, (*tool)->description);
    for (const Command *command = command_table; command->name; command++)
        offer_word(offer, command->name, command->description);
    offer_word(offer, "help", "Explain a command");
}

static void offer_arguments(Offer *offer, const Tool *tool, const char *previous) {
    Arena *arena = offer->lines.arena;
    ParameterVec parameters =
        tool ? tool_parameters_for(tool, true, false, arena) : (ParameterVec){0};
    vec_each (parameter, &parameters) {
        const char *flag = parameter_flag(parameter->name, arena);
        TextVec choices =
            parameter->choices ? words_split(arena, parameter->choices, '|') : (TextVec){0};
        vec_each (choice, &choices) {
            if (text_equal(previous, flag)) offer_word(offer, *choice, "");
            if (strchr(offer->start, '='))
                offer_word(offer, arena_format(arena, "%s=%s", flag, *choice), "");
        }
        if (*offer->start == '-' && !(parameter->traits & PARAMETER_POSITIONAL))
            offer_word(offer, flag, parameter->help);
    }
    if (*offer->start != '-') return;
    offer_word(offer, "--json", "Print one JSON object");
    for (const Setting *setting = setting_table; setting->flag; setting++)
        offer_word(offer, parameter_flag(setting->flag, arena), setting->help);
}

static bool takes_next_word(const char *flag, Arena *arena) {
    for (const Setting *setting = setting_table; setting->flag; setting++) {
        if (text_equal(flag, parameter_flag(setting->flag, arena))) return setting->placeholder;
    }
    return false;
}

const char *completion_list(char **words, Arena *arena) {
    char **last = words, **command = words;
    while (last[1]) last++;
    while (command < last && **command == '-') command += 1 + takes_next_word(*command, arena);
    Offer offer = {{arena}, *last};
    if (command < last && !text_equal(*command, "help")) {
        /* bash makes three words of --flag=value. */
        bool is_parted = last - 1 > command && text_equal(last[-1], "=");
        if (text_equal(*last, "=")) offer.start = "";
        offer_arguments(&offer, tool_named(*command), last[is_parted ? -2 : -1]);
    } else if (**last == '-') {
        offer_arguments(&offer, NULL, "");
    } else if (command <= last) {
        offer_commands(&offer);
    }
    return text_string(&offer.lines);
}
