#include "front/triage/evidence.h"

#include <inttypes.h>

#include "front/page/render.h"
#include "front/triage/techniques.h"

/* The threshold at which EMBER's model of 2018 has 1% of false alarms. */
#define HIGH_SCORE 0.8336

static void note_broken_rules(Investigation *investigation, const char *tool,
                              const json_t *result) {
    uint64_t count =
        field_count(result, "broken_rules") + field_number(result, "more_broken_rules");
    if (count)
        append_format(investigation->report, "limitations",
                      "Broken rules that were left out: %" PRIu64 ". %s lists them.", count, tool);
}

static void convict_by_rule(Investigation *investigation, Testimony *testimony, const char *name) {
    testimony->conviction =
        arena_format(investigation->arena,
                     "It matches the rule \"%.100s\", which is marked as malicious.", name);
}

void evidence_weigh_capabilities(Investigation *investigation, Testimony *testimony) {
    const json_t *found =
        investigation_ask(investigation, "capabilities", json_pack("{si}", "limit", 0));
    note_broken_rules(investigation, "capabilities", found);
    field_each (capability, found, "capabilities") {
        bool convicts = field_flag(capability, "malicious"),
             is_strong = convicts || field_flag(capability, "strong");
        if (convicts) convict_by_rule(investigation, testimony, field_text(capability, "name"));
        if ((!is_strong && !field_count(capability, "attack")) ||
            !field_count(capability, "evidence"))
            continue;
        const char *description = arena_format(
            investigation->arena,
            field_has(capability, "source") ? "Matches the rule \"%.100s\"" : "Has code to %s",
            field_text(capability, "name"));
        json_t *behavior = investigation_behavior(investigation, description, "",
                                                  is_strong ? WEIGHT_STRONG : WEIGHT_NOTE);
        field_each (id, capability, "attack") {
            if (technique_is_well_formed(item_text(id)))
                append_text(behavior, "attack", item_text(id));
        }
        field_each (evidence, capability, "evidence") {
            if (is_strong || evidence_index < 2)
                investigation_cite(behavior, evidence, field_text(evidence, "text"));
        }
    }
}

static void weigh_yara(Investigation *investigation, Testimony *testimony) {
    const json_t *scan = investigation_ask(investigation, "yara", json_pack("{si}", "limit", 0));
    note_broken_rules(investigation, "yara", scan);
    if (scan && !field_number(scan, "rule_files"))
        append_text(investigation->report, "limitations", "There were no YARA rules to scan with.");
    field_each (match, scan, "matches") {
        const json_t *first = field_item(match, "strings", 0);
        if (field_flag(match, "malicious"))
            convict_by_rule(investigation, testimony, field_text(match, "rule"));
        testimony->other_matches += !field_flag(match, "malicious");
        if (match_index < 20)
            append_format(investigation->report, "opinions", "The YARA rule %.100s matches%s%s.",
                          field_text(match, "rule"), first ? " at " : "",
                          render_place(investigation->arena, first));
    }
}

static void weigh_score(Investigation *investigation, Testimony *testimony) {
    if (!field_is(investigation->report, "format", "pe")) return;
    const json_t *score = investigation_ask(investigation, "score", NULL);
    if (field_has(score, "skipped"))
        append_text(investigation->report, "limitations",
                    "There was no EMBER model to score it with.");
    if (!field_has(score, "probability")) return;
    double probability = json_number_value(json_object_get(score, "probability"));
    testimony->has_high_score = probability >= HIGH_SCORE;
    append_format(investigation->report, "opinions", "The EMBER model gives it %.3f.", probability);
}

static void weigh_feeds(Investigation *investigation, Testimony *testimony) {
    const json_t *intel = investigation_ask(investigation, "intel", NULL);
    json_t *report = investigation->report;
    field_each (feed, intel, "feeds") {
        const char *name = field_text(feed, "feed"),
                   *labels = render_joined(investigation->arena, feed, "labels");
        if (field_has(feed, "reason")) {
            append_format(report, "limitations", "The feed %s %s: %s.", name,
                          field_is(feed, "status", "failed") ? "failed" : "was skipped",
                          field_text(feed, "reason"));
        } else if (field_has(feed, "engines")) {
            append_format(report, "opinions",
                          "At %s, %" PRIu64 " of %" PRIu64 " engines flag it%s%s.", name,
                          field_number(feed, "detections"), field_number(feed, "engines"),
                          *labels ? ": " : "", labels);
        } else {
            append_format(report, "opinions", "The feed %s %s it%s%s.", name,
                          field_is(feed, "status", "found") ? "lists" : "does not list",
                          *labels ? ": " : "", labels);
        }
        testimony->has_detections |= field_number(feed, "detections") > 0;
        if (field_flag(feed, "known"))
            testimony->conviction =
                arena_format(investigation->arena, "Its hash is known as malware, to %s.", name);
    }
}

void evidence_weigh_opinions(Investigation *investigation, Testimony *testimony) {
    weigh_yara(investigation, testimony);
    weigh_score(investigation, testimony);
    /* The user asked about one file, and a feed's quota is small. */
    if (!investigation_is_branch(investigation)) weigh_feeds(investigation, testimony);
}
