#include "front/triage/drafting.h"

#include <inttypes.h>

#include "base/map.h"
#include "base/os_clock.h"
#include "base/words.h"
#include "front/triage/techniques.h"
#include "protocol/evidence_json.h"

enum { REPORT_VERSION = 1 };

void drafting_begin(json_t *report, const Binary *binary, const json_t *info, Arena *arena) {
    static const char *const texts[] = {"sha256", "sha1", "md5", "description", "format", "arch"};
    put_number(report, "report_version", REPORT_VERSION);
    put_text(report, "made_by", "vitrine " VITRINE_VERSION ", without a model");
    put_text(report, "created", os_date(arena));
    put_text(report, "name", binary->name);
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        put_text(report, texts[i], field_text(info, texts[i]));
    put_number(report, "size", binary->size);
    field_each (trait, info, "traits") append_text(report, "traits", item_text(trait));
    field_each (anomaly, info, "anomalies") append_text(report, "anomalies", item_text(anomaly));
    field_each (listed, info, "packaging") {
        json_t *packaging = append_object(report, "packaging");
        put_text(packaging, "name", field_text(listed, "name"));
        put_text(packaging, "logic", field_text(listed, "logic"));
    }
    put_copy(report, "parents", info);
    const json_t *facts = json_object_get(info, "facts");
    put_text(report, "imphash", field_text(facts, "imphash"));
    put_text(report, "signer", field_text(facts, "signer"));
    if (field_lists(info, "traits", "signed"))
        append_text(report, "limitations", "The signature is present, and was not verified.");
}

static void put_behavior(json_t *report, Behavior behavior, Arena *arena) {
    if (!behavior.citations.count) return;
    TextVec ids = {0};
    vec_each (id, &behavior.attack) {
        if (technique_is_well_formed(*id)) vec_push(arena, &ids, *id);
    }
    behavior.attack = ids;
    evidence_put_behavior(append_object(report, "behaviors"), &behavior);
}

/* The hidden ones lead. Then come a child's, which holds the logic or is suspicious, or else it
 * would have given none. */
static void put_indicators(json_t *report, const Evidence *evidence, const Carried *carried,
                           Arena *arena) {
    json_t *all = json_array(), *listed = put_list(report, "indicators");
    json_array_extend(all, carried->indicators);
    for (size_t i = 0; i < json_array_size(carried->guesses); i++) {
        json_t *guess = json_array_get(carried->guesses, i);
        if (!following_is_echo(carried, guess)) json_array_append(all, guess);
    }
    vec_each (indicator, &evidence->indicators) {
        json_t *item = json_object();
        evidence_put_indicator(item, indicator);
        if (!following_is_guess(evidence, indicator) || !following_is_echo(carried, item))
            json_array_append(all, item);
        json_decref(item);
    }
    TextMap values = {0};
    for (int is_hidden = 1; is_hidden >= 0; is_hidden--) {
        for (size_t i = 0; i < json_array_size(all); i++) {
            json_t *item = json_array_get(all, i);
            const char *value = field_text(item, "value");
            if (field_has(item, "how") != is_hidden || text_map_get(&values, value) != NONE)
                continue;
            text_map_put(arena, &values, value, 0);
            json_array_append(listed, item);
        }
    }
    json_decref(all);
    if (evidence->more_indicators)
        append_format(report, "limitations",
                      "Indicators of less interest that are not listed: %" PRIu64
                      ". strings gives all.",
                      evidence->more_indicators);
}

static const char *sum_up(const Coverage *coverage, Arena *arena) {
    static const char *const phrases[] = {"of code read", "of known data", "in carried files",
                                          "of padding", "unexplained"};
    Text text = {arena};
    for (PartKind kind = 0; kind <= PART_UNEXPLAINED; kind++) {
        if (coverage->bytes[kind])
            text_format(&text, "%s%s %s", text.length ? ", " : "",
                        words_size(arena, coverage->bytes[kind]), phrases[kind]);
    }
    if (!text.length) return "It could not be examined.";
    unsigned material = 0;
    vec_each (gap, &coverage->gaps) material += gap->is_material;
    if (!material) text_add(&text, ". Nothing material went unread.");
    if (material)
        text_format(&text, ". Material gaps: %u, which the limitations name first.", material);
    return text.data;
}

static void put_limitations(json_t *report, const Coverage *coverage) {
    json_t *others = json_incref(put_list(report, "limitations"));
    json_object_del(report, "limitations");
    for (int is_material = 1; is_material >= 0; is_material--) {
        vec_each (gap, &coverage->gaps) {
            if (gap->is_material == is_material) append_text(report, "limitations", gap->what);
        }
    }
    json_array_extend(put_list(report, "limitations"), others);
    json_decref(others);
    append_text(report, "limitations",
                "Static analysis only: the file was not run, so what it fetches, or decodes with a "
                "key from outside, was not seen.");
}

void drafting_finish(json_t *report, const Dossier *dossier, const Decision *decision,
                     const Carried *carried, Arena *arena) {
    const Evidence *evidence = &dossier->evidence;
    put_text(report, "verdict", decision_verdict_name(decision->verdict));
    put_fraction(report, "confidence", decision->confidence);
    put_text(report, "summary", decision->summary);
    put_flag(report, "incomplete", dossier->has_failed_step);
    put_list(report, "behaviors");
    put_behavior(report, carried->carrying, arena);
    vec_each (behavior, &evidence->behaviors) put_behavior(report, *behavior, arena);
    put_indicators(report, evidence, carried, arena);
    vec_each (decoder, &evidence->decoders) {
        json_t *item = append_object(report, "decoders");
        put_address(item, "addr", decoder->address);
        put_text(item, "name", decoder->function);
    }
    json_t *coverage = put_object(report, "coverage");
    put_text(coverage, "summary", sum_up(&evidence->coverage, arena));
    evidence_put_coverage(coverage, &evidence->coverage);
    put_limitations(report, &evidence->coverage);
}
