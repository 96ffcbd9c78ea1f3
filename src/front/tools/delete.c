#include "front/tools/call.h"

static bool run(Call *call) {
    Backend *backend = call->backend;
    /* A model may only remove what can be made again. */
    if (!call->caller->is_user && !store_has_original(backend->store, &call->binary)) {
        return error_set(&call->error,
                         "the store may have the only copy of %s, since its original has moved or "
                         "changed; the user can remove it with: vitrine delete %.12s",
                         call->binary.name, call->binary.sha256);
    }
    if (!pool_evict(backend->pool, &call->binary, call->caller->watch, &call->error)) return false;
    put_text(call->result, "name", call->binary.name);
    put_text(call->result, "sha256", call->binary.sha256);
    put_flag(call->result, "deleted", true);
    return store_delete(backend->store, &call->binary, &call->error);
}

static void render(Page *page, const json_t *result, const json_t *arguments) {
    (void)arguments;
    page_line(page, STYLE_PLAIN, "Removed %s (%.12s) from the store.", field_text(result, "name"),
              field_text(result, "sha256"));
}

const Tool delete_tool = {
    .name = "delete",
    .description = "Remove a binary, its analysis and its report from the store. The original "
                   "file is not touched.",
    .example = "ssh",
    .binary_use = BINARY_STORED,
    .effects = EFFECT_DESTROYS,
    .run = run,
    .render = render,
};
