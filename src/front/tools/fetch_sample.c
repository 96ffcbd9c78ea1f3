#include "front/extract/archive.h"
#include "front/intel/disclosure.h"
#include "front/intel/feeds.h"
#include "front/page/render.h"

static bool download(Call *call, const char *sha256) {
    Bytes archive;
    if (!feeds_download(call, sha256, &archive)) return false;
    UnpackedVec files = {0};
    return archive_unpack(call->settings, archive, NULL, call->caller->watch, &call->arena, &files,
                          &call->error) &&
           archive_import(call, &files, sha256);
}

static bool run(Call *call) {
    const char *given = field_text(call->arguments, "sha256");
    Subject hash;
    if (!subject_parse(given, &call->arena, &hash) || hash.kind != SUBJECT_HASH ||
        strlen(hash.value) != SHA256_DIGITS)
        return error_usage(&call->error, "a SHA-256 has 64 hex digits, unlike \"%.100s\"", given);
    bool was_stored = store_find(call->backend->store, &call->settings->roots, hash.value,
                                 &call->binary, &call->error) &&
                      text_equal(call->binary.sha256, hash.value);
    if (!was_stored && !(disclosure_allows(call, hash, "") && download(call, hash.value)))
        return false;
    put_text(call->result, "sha256", call->binary.sha256);
    put_number(call->result, "size", call->binary.size);
    put_text(call->result, "description", call->binary.description);
    put_flag(call->result, "already_stored", was_stored);
    return true;
}

static void render(Page *page, const json_t *result, const json_t *arguments) {
    (void)arguments;
    page_line(page, STYLE_PLAIN, "%s %s: %s, %" PRIu64 " bytes",
              field_flag(result, "already_stored") ? "Already stored:" : "Stored",
              field_text(result, "sha256"), field_text(result, "description"),
              field_number(result, "size"));
    page_note(page, "Other tools take it by its hash.");
}

const Tool fetch_sample_tool = {
    .name = "fetch_sample",
    .description = "Download a sample from MalwareBazaar into the store, where it cannot run.",
    .example = "SHA256",
    .binary_use = BINARY_NONE,
    .effects = EFFECT_ADDS | EFFECT_REACHES_OUT,
    .parameters = (const Parameter[]){{"sha256", TYPE_TEXT, "Its hash",
                                       PARAMETER_REQUIRED | PARAMETER_POSITIONAL | PARAMETER_PLAIN},
                                      {0}},
    .run = run,
    .render = render,
};
