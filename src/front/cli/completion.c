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
        if (parameter->choices && text_equal(previous, flag)) {
            TextVec choices = words_split(arena, parameter->choices, '|');
            vec_each (choice, &choices) offer_word(offer, *choice, "");
        }
        if (*offer->start == '-' && !(parameter->traits & PARAMETER_POSITIONAL))
            offer_word(offer, flag, parameter->help);
    }
    if (*offer->start != '-') return;
    offer_word(offer, "--json", "Print one JSON object");
    for (const Setting *setting = setting_table; setting->flag; setting++)
        offer_word(offer, parameter_flag(setting->flag, arena), setting->help);
}

const char *completion_list(char **words, Arena *arena) {
    char **last = words;
    while (last[1]) last++;
    Offer offer = {{arena}, *last};
    if (last == words || text_equal(*words, "help")) {
        offer_commands(&offer);
    } else {
        offer_arguments(&offer, tool_named(*words), last[-1]);
    }
    return text_string(&offer.lines);
}
