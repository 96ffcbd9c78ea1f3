#include "front/call/ghidra_sync.h"
#include "front/ghidra/installation.h"
#include "front/ghidra/projects.h"
#include "front/page/render.h"

static bool run(Call *call) {
    Installation installation;
    if (!installation_find(call->settings, &call->arena, &installation, &call->error)) return false;
    json_t *state = ghidra_sync(call);
    const char *project =
        state ? projects_hand_over(call->settings, call->binary.sha256, &call->arena, &call->error)
              : NULL;
    put_text(call->result, "project", project);
    put_format(call->result, "launcher", "%s/ghidraRun", installation.folder);
    put_count(call->result, "taken", field_number(state, "taken"));
    ghidra_sync_warn(call->result, "warnings", state);
    json_decref(state);
    return project != NULL;
}

static void render(Page *page, const json_t *result, const json_t *arguments) {
    (void)arguments;
    page_field(page, "project", field_text(result, "project"));
    page_field(page, "opens with", field_text(result, "launcher"));
    render_sentences(page, "Warnings", result, "warnings");
    if (field_has(result, "taken"))
        page_note(page, "Changes from Ghidra that are now annotations: %" PRIu64 ".",
                  field_number(result, "taken"));
}

const Tool ghidra_tool = {
    .name = "ghidra",
    .description =
        "Say where a binary's Ghidra project is, for the GUI. First it is analysed, if it "
        "never was; annotations are saved in it; and names, comments and prototypes "
        "from the GUI become annotations.",
    .example = "/bin/ls",
    .is_user_only = true,
    .run = run,
    .render = render,
};
