#include "front/settings.h"
#include "front/tools/tool.h"

extern const Tool open_tool, binaries_tool, delete_tool, info_tool, functions_tool, decompile_tool,
    disassemble_tool, read_tool, xrefs_tool, call_graph_tool, strings_tool, search_tool,
    decode_tool, extract_tool, capabilities_tool, yara_tool, score_tool, intel_tool,
    fetch_sample_tool, diff_tool, findings_tool, annotate_tool, triage_tool, report_tool,
    evidence_tool, picture_tool, ask_tool, batch_tool, signatures_tool, ghidra_tool;

const Tool *const tool_table[] = {
    &open_tool,
    &binaries_tool,
    &delete_tool,
    &info_tool,
    &functions_tool,
    &decompile_tool,
    &disassemble_tool,
    &read_tool,
    &xrefs_tool,
    &call_graph_tool,
    &strings_tool,
    &search_tool,
    &decode_tool,
    &extract_tool,
    &capabilities_tool,
    &yara_tool,
    &score_tool,
    &intel_tool,
    &fetch_sample_tool,
    &diff_tool,
    &findings_tool,
    &annotate_tool,
    &triage_tool,
    &report_tool,
    &evidence_tool,
    &picture_tool,
    &ask_tool,
    &batch_tool,
    &signatures_tool,
    &ghidra_tool,
    NULL,
};

static const Parameter binary_parameter = {"binary", TYPE_TEXT, "Path, stored name or hash prefix",
                                           PARAMETER_REQUIRED | PARAMETER_POSITIONAL};

static const Parameter reading_options[] = {
    {"engine", TYPE_TEXT, "Who reads the code", .choices = ENGINE_CHOICES},
    {"profile", TYPE_TEXT, "How hard analysis looks", .choices = "fast|default|deep"},
    {"arch", TYPE_TEXT,
     "Read the file as raw code for x86, x86_64, aarch64, arm, thumb, mips or mipsel; auto undoes "
     "this"},
    {"base", TYPE_TEXT, "The address of a raw file's first byte"},
    {"slice", TYPE_TEXT, "The processor to choose in a universal Mach-O file"},
    {"debug_file", TYPE_TEXT, "A PDB or DWARF file; none; or auto, for one beside the file"},
    {"fresh", TYPE_FLAG, "Analyse again; the user's data is kept"},
};

const Tool *tool_named(const char *name) {
    for (const Tool *const *tool = tool_table; *tool; tool++) {
        if (text_equal((*tool)->name, name)) return *tool;
    }
    return NULL;
}

ParameterVec tool_parameters(const Tool *tool, Arena *arena) {
    ParameterVec all = {0};
    if (tool->binary_use != BINARY_NONE) vec_push(arena, &all, binary_parameter);
    for (const Parameter *own = tool->parameters; own && own->name; own++) {
        vec_push(arena, &all, *own);
    }
    if (tool->default_limit) {
        vec_push(arena, &all,
                 {"limit", TYPE_NUMBER, "How many items to give; 0 for all", PARAMETER_PLAIN,
                  .fallback = tool->default_limit});
        vec_push(arena, &all, {"offset", TYPE_NUMBER, "How many items to skip", PARAMETER_PLAIN});
    }
    if (tool->binary_use == BINARY_OPENED) {
        vec_push(arena, &all,
                 {"background", TYPE_FLAG, "Return a job at once",
                  PARAMETER_MODEL_ONLY | (tool == &search_tool ? 0 : PARAMETER_UNLISTED)});
    }
    for (size_t i = 0; tool->binary_use == BINARY_OPENED && i < COUNT_OF(reading_options); i++) {
        vec_push(arena, &all, reading_options[i]);
        vec_last(&all).traits = PARAMETER_READING;
        if (!tool->lists_reading_options) vec_last(&all).traits |= PARAMETER_UNLISTED;
    }
    return all;
}

ParameterVec tool_parameters_for(const Tool *tool, bool is_user, bool has_sample, Arena *arena) {
    ParameterVec all = tool_parameters(tool, arena), allowed = {0};
    if (has_sample && tool->binary_use == BINARY_OPENED) all.items[0].traits &= ~PARAMETER_REQUIRED;
    vec_each (parameter, &all) {
        if (!(parameter->traits & (is_user ? PARAMETER_MODEL_ONLY : PARAMETER_USER_ONLY)))
            vec_push(arena, &allowed, *parameter);
    }
    return allowed;
}
