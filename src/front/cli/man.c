#include "front/cli/man.h"

#include "front/cli/terms.h"

/* One line of text, in which roff finds no request or escape. */
static void add_line(Text *out, const char *text) {
    text_add(out, "\\&");
    for (; *text; text++) {
        if (*text == '-' || *text == '\\') text_add_char(out, '\\');
        if (*text == '\'') {
            text_add(out, "\\(aq");
        } else if (*text != '`') {
            text_add_char(out, (char)(*text == '\\' ? 'e' : *text));
        }
    }
    text_add_char(out, '\n');
}

static void add_entry(Text *out, const char *term, const char *meaning) {
    text_add(out, ".TP\n.B ");
    add_line(out, term);
    add_line(out, meaning);
}

static void add_tool(Text *out, const Tool *tool) {
    Arena *arena = out->arena;
    text_add(out, ".SS ");
    add_line(out, terms_usage(tool, arena));
    add_line(out, tool->description);
    ParameterVec parameters = tool_parameters_for(tool, true, false, arena);
    vec_each (parameter, &parameters) {
        if (!(parameter->traits & PARAMETER_READING) || tool->lists_reading_options)
            add_entry(out, terms_parameter(parameter, arena), terms_meaning(parameter, arena));
    }
    text_add(out, ".PP\n");
    add_line(out, arena_format(arena, "Example: vitrine %s %s", tool->name, tool->example));
}

const char *man_page(Arena *arena) {
    Text out = {arena};
    text_add(&out,
             ".TH VITRINE 1 \"\" \"vitrine " VITRINE_VERSION "\"\n.ad l\n.nh\n"
             ".SH NAME\nvitrine \\- parse, decompile and triage a binary without running it\n"
             ".SH SYNOPSIS\n.B vitrine\nCOMMAND [BINARY] [TARGET] [OPTIONS]\n"
             ".SH DESCRIPTION\nvitrine reads an unknown file in a sandbox, and backs each claim "
             "with an address.\nEvery tool that opens a file also takes the reading options of "
             "open.\nWith \\-\\-json, a tool prints one JSON object.\n.SH TOOLS\n");
    for (const Tool *const *tool = tool_table; *tool; tool++) add_tool(&out, *tool);
    text_add(&out, ".SH OTHER COMMANDS\n");
    for (const Command *command = command_table; command->name; command++)
        add_entry(&out, terms_command(command, arena), command->description);
    text_add(&out, ".SH SETTINGS\nEach is a flag, and a variable that the flag overrides.\n");
    for (const Setting *setting = setting_table; setting->flag; setting++) {
        if (setting->heading) text_format(&out, ".SS For %s\n", setting->heading);
        add_entry(&out,
                  arena_format(arena, "%s, %s", terms_setting(setting, arena), setting->variable),
                  setting->help);
    }
    text_add(&out, ".SH EXIT STATUS\n0 for success, 1 for a failure, and 2 for wrong usage.\n"
                   ".SH FILES\n");
    add_entry(&out, "~/.local/share/vitrine",
              "The store: copies of samples, annotations, reports and the audit journal.");
    return out.data;
}
