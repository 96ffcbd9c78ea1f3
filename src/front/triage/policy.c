/* The steps of a triage. The first ones have the worker find each kind of evidence, and show it as
 * an analyst would see it. Then the worker sums all of it up in one record, which alone, with what
 * rules and feeds say, decides the verdict. */
#include "front/triage/policy.h"
#include "front/rules/sources.h"

#include "front/triage/drafting.h"
#include "front/triage/following.h"
#include "front/triage/opinions.h"
#include "protocol/evidence_json.h"

enum { SMALLEST_RUNTIME = 32 << 20 };

/* Bun's, Node's or Electron's own code takes long, and says nothing about the author's. */
static bool passes_over_runtime(const Investigation *investigation, const json_t *info) {
    const Binary *binary = investigation->binary;
    if (binary->size < SMALLEST_RUNTIME || !field_has(info, "arch") ||
        text_equal(binary->reading.profile, "deep"))
        return false;
    field_each (packaging, info, "packaging") {
        if (!field_is(packaging, "kind", "runtime")) continue;
        append_format(investigation->report, "limitations",
                      "Its native code was taken for that of %.40s; the deep profile reads it.",
                      field_text(packaging, "name"));
        return true;
    }
    return false;
}

/* It stops at a failure, since each step would wait for the same crash or hang. */
static bool read_code(Investigation *investigation) {
    json_t *classes = json_pack("{s[sssssss]}", "class", "url", "domain", "ip", "path", "registry",
                                "command", "keyword");
    bool has_strings = investigation_ask(investigation, "open", NULL) &&
                       investigation_ask(investigation, "decode", NULL) &&
                       investigation_ask(investigation, "strings", json_incref(classes));
    json_decref(classes);
    const json_t *capabilities =
        has_strings ? investigation_ask(investigation, "capabilities", NULL) : NULL;
    opinions_note_broken_rules(investigation, "capabilities", capabilities);
    return capabilities;
}

static void gather(Investigation *investigation, const json_t *info) {
    Dossier *dossier = &investigation->dossier;
    bool has_code = !passes_over_runtime(investigation, info) && read_code(investigation);
    if (dossier->has_failed_step) return;
    const json_t *record = investigation_ask(
        investigation, "evidence", has_code ? NULL : json_pack("{sb}", "without_code", 1));
    dossier->evidence = evidence_from_json(record, investigation->arena);
    opinions_gather(investigation);
}

static const json_t *identify(Investigation *investigation) {
    const json_t *info = investigation_ask(investigation, "info", NULL);
    if (info)
        drafting_begin(investigation->report, investigation->binary, info, investigation->arena);
    return info;
}

static Decision conclude(Investigation *investigation, const Carried *carried) {
    Evidence *evidence = &investigation->dossier.evidence;
    Arena *arena = investigation->arena;
    vec_each (gap, &carried->gaps) vec_push(arena, &evidence->coverage.gaps, *gap);
    Decision decision = decision_make(&investigation->dossier, arena);
    drafting_finish(investigation->report, &investigation->dossier, &decision, carried, arena);
    return decision;
}

static bool examine_child(Investigation *investigation, Decision *decision) {
    const json_t *info = identify(investigation);
    if (!info) return false;
    gather(investigation, info);
    *decision = conclude(investigation, &(Carried){0});
    return true;
}

bool policy_investigate(Call *call) {
    Investigation investigation;
    if (!investigation_begin(&investigation, call)) return false;
    const json_t *info = identify(&investigation);
    if (info) {
        /* Where the logic is in the children, a large runtime must not use up their time. */
        bool is_wrapper = field_count(info, "packaging");
        Carried carried = {0};
        if (is_wrapper) carried = following_run(&investigation, examine_child);
        gather(&investigation, info);
        /* After a crash or a hang, this would only wait for another. */
        if (!is_wrapper && !investigation.dossier.has_failed_step)
            carried = following_run(&investigation, examine_child);
        conclude(&investigation, &carried);
        json_decref(carried.indicators);
        json_decref(carried.guesses);
    } else {
        call->error = investigation.failure;
    }
    bool has_used_rules = true;
    for (size_t i = 0; has_used_rules && i < json_array_size(investigation.results); i++)
        has_used_rules = sources_check_use(call, json_array_get(investigation.results, i));
    return investigation_end(&investigation) && info && has_used_rules;
}
