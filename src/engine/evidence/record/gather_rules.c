/* The capabilities that have an ATT&CK id, or that weigh something. */
#include "engine/evidence/record/recorder.h"

static Weight weight_of(const Rule *rule) {
    return rule->convicts     ? WEIGHT_CONVICTING
           : rule->is_strong  ? WEIGHT_STRONG
           : rule->is_telling ? WEIGHT_TELLING
                              : WEIGHT_NOTE;
}

static void take_match(Recorder *recorder, const Rule *rule, const Match *match, uint32_t merit) {
    const char *description = arena_format(
        recorder->arena, rule->is_built_in ? "Has code to %s" : "Matches the rule \"%.100s\"",
        rule->name);
    Entry *entry =
        recorder_entry(recorder, SOURCE_CAPABILITIES, description, NULL, weight_of(rule));
    entry->behavior.attack = rule->attack;
    uint32_t before = entry->sightings.count;
    vec_each (hit, &match->evidence) {
        if (hit->address || hit->is_file_offset)
            recorder_sight(recorder, entry,
                           (Sighting){hit->address, hit->is_file_offset, .merit = merit,
                                      .text = match_describe_hit(recorder->input.rules, hit,
                                                                 recorder->arena)});
    }
    if (entry->sightings.count > before) return;
    /* A rule can hold through what is absent. */
    const Image *image = recorder->image;
    Sighting whole = {match->function != NONE ? match->address : image->entry};
    if (!whole.address) whole = recorder_at_offset(recorder, image->file.size - 1);
    whole.text = match->function != NONE ? "the function as a whole" : "the file as a whole";
    recorder_sight(recorder, entry, whole);
}

void gather_rules(Recorder *recorder) {
    vec_each (item, &recorder->input.matches->matches) {
        const Match *match = *item;
        const Rule *rule = &recorder->input.rules->rules.items[match->rule];
        const Recognition *library = recorder->input.program->library;
        if (match_is_librarys(library, rule, match)) continue;
        if (weight_of(rule) || rule->attack.count)
            take_match(recorder, rule, match, !library_vouches(library, match->function));
    }
}
