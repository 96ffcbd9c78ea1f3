#include "front/triage/decision.h"

#include "front/triage/combination.h"

static const Behavior *weightiest(const Evidence *evidence) {
    const Behavior *found = NULL;
    vec_each (behavior, &evidence->behaviors) {
        if (!found || behavior->weight > found->weight) found = behavior;
    }
    return found;
}

static unsigned count_strong(const Evidence *evidence) {
    unsigned count = 0;
    vec_each (behavior, &evidence->behaviors) count += behavior->weight >= WEIGHT_STRONG;
    return count;
}

static bool has_strong_capability(const Evidence *evidence) {
    vec_each (behavior, &evidence->behaviors) {
        if (behavior->source == SOURCE_CAPABILITIES && behavior->weight >= WEIGHT_STRONG)
            return true;
    }
    return false;
}

static const Gap *material_gap(const Evidence *evidence) {
    vec_each (gap, &evidence->coverage.gaps) {
        if (gap->is_material) return gap;
    }
    return NULL;
}

/* A zeroed decision if nothing accuses it. */
static Decision accuse(const Dossier *dossier, const Combination *combination, Arena *arena) {
    const Evidence *evidence = &dossier->evidence;
    const Testimony *testimony = &dossier->testimony;
    const Behavior *worst = weightiest(evidence);
    unsigned strong = count_strong(evidence);
    bool has_decoder = evidence->concealment == CONCEALS_WITH_DECODER;
    if (testimony->conviction)
        return (Decision){VERDICT_MALICIOUS, 0.95, REASON_CONVICTED, testimony->conviction};
    if (worst && worst->weight == WEIGHT_CONVICTING)
        return (Decision){
            VERDICT_MALICIOUS, 0.95, REASON_CONVICTED,
            arena_format(arena, "%s, which is marked as malicious.", worst->description)};
    if (testimony->has_high_score && (has_decoder || has_strong_capability(evidence)))
        return (Decision){VERDICT_MALICIOUS, 0.85, REASON_SCORED,
                          "The model scores it as malware, and its code shows behaviour that few "
                          "ordinary programs have."};
    if (has_decoder)
        return (Decision){VERDICT_SUSPICIOUS, strong > 1 ? 0.9 : 0.8, REASON_CONCEALS,
                          "It hides indicators and has the code to decode them, which ordinary "
                          "programs have little reason to do."};
    if (evidence->concealment == CONCEALS_CODE)
        return (Decision){VERDICT_SUSPICIOUS, 0.75, REASON_CONCEALS,
                          "It keeps code hidden until it runs, which ordinary programs have little "
                          "reason to do."};
    if (combination->is_threatening)
        return (Decision){VERDICT_SUSPICIOUS, combination->is_overwhelming ? 0.8 : 0.7,
                          REASON_COMBINES,
                          arena_format(arena, "It combines behaviours as threats do: it can %s.",
                                       combination->aims)};
    if (evidence->concealment == CONCEALS_URL)
        return (Decision){
            VERDICT_SUSPICIOUS, 0.65, REASON_CONCEALS,
            "It hides a URL under XOR, though the code that decodes it was not found."};
    if (testimony->other_matches &&
        (strong || testimony->has_high_score || testimony->has_detections))
        return (Decision){VERDICT_SUSPICIOUS, 0.6, REASON_MATCHED,
                          "A YARA rule matches it, and other evidence points the same way."};
    return (Decision){0};
}

/* A zeroed decision if nothing stands in the way of calling it benign. */
static Decision doubt(const Dossier *dossier, const Combination *combination, Arena *arena) {
    const Evidence *evidence = &dossier->evidence;
    const Testimony *testimony = &dossier->testimony;
    const Gap *gap = material_gap(evidence);
    if (testimony->other_matches || testimony->has_high_score || testimony->has_detections)
        return (Decision){
            VERDICT_UNKNOWN, 0.5, REASON_MATCHED,
            "A YARA rule, the model or a few engines flag it, which alone is not enough."};
    if (dossier->has_failed_step)
        return (Decision){VERDICT_UNKNOWN, 0.2, REASON_FAILED,
                          "No verdict can be given, since part of the analysis failed."};
    if (gap)
        return (Decision){VERDICT_UNKNOWN, 0.3, REASON_UNREAD,
                          arena_format(arena, "No verdict can be given. %s", gap->what)};
    if (count_strong(evidence) || combination->is_unusual)
        return (Decision){
            VERDICT_UNKNOWN, 0.5, REASON_UNUSUAL,
            "It has abilities that few ordinary programs need, and nothing shows that "
            "it misuses them."};
    if (evidence->is_malformed)
        return (Decision){VERDICT_UNKNOWN, 0.4, REASON_MALFORMED,
                          "Nothing hostile was found, but the file is damaged or unusually built."};
    if (evidence->is_archive)
        return (Decision){
            VERDICT_UNKNOWN, 0.3, REASON_ARCHIVE,
            "It is an archive, and none of the files in it that were read is suspicious."};
    return (Decision){0};
}

Decision decision_make(const Dossier *dossier, Arena *arena) {
    Combination combination = combination_weigh(&dossier->evidence, arena);
    Decision own = accuse(dossier, &combination, arena);
    if (!own.verdict) own = doubt(dossier, &combination, arena);
    const Behavior *worst = weightiest(&dossier->evidence);
    if (!own.verdict)
        own = (Decision){
            VERDICT_BENIGN, 0.6, REASON_NOTHING_FOUND,
            worst && worst->weight
                ? "All that matters in it could be read, and its few signs do not add up to a "
                  "threat."
                : "All that matters in it could be read, and it shows no sign of a threat."};
    const Decision *child = &dossier->worst_child;
    bool is_surer = child->verdict >= VERDICT_SUSPICIOUS && child->verdict == own.verdict &&
                    child->confidence > own.confidence;
    if (child->verdict <= own.verdict && !is_surer) return own;
    /* The member's name stays out of this, since a summary is read as our own words. */
    return (Decision){child->verdict, child->confidence, REASON_CHILD,
                      arena_format(arena, "It carries the file %.12s, whose verdict is %s: %s",
                                   dossier->worst_child_hash, decision_verdict_name(child->verdict),
                                   child->summary)};
}

const char *decision_verdict_name(Verdict verdict) {
    static const char *const names[] = {"benign", "unknown", "suspicious", "malicious"};
    return names[verdict];
}
