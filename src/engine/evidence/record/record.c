#include "engine/evidence/record/recorder.h"

enum { MOST_CITED = 8, MOST_CITED_FOR_NOTE = 2, MOST_OF_A_TYPE = 12, MOST_CONCEALED = 200 };
enum { LONGEST_NAME = 200 };

Entry *recorder_entry(Recorder *recorder, Source source, const char *description,
                      const char *attack, Weight weight) {
    uint32_t index = text_map_get(&recorder->by_description, description);
    if (index != NONE) return &recorder->entries.items[index];
    text_map_put(recorder->arena, &recorder->by_description, description, recorder->entries.count);
    Entry entry = {{description, .weight = weight, .source = source}};
    if (attack) vec_push(recorder->arena, &entry.behavior.attack, attack);
    vec_push(recorder->arena, &recorder->entries, entry);
    return &vec_last(&recorder->entries);
}

void recorder_sight(Recorder *recorder, Entry *entry, Sighting sighting) {
    vec_push(recorder->arena, &entry->sightings, sighting);
}

Sighting recorder_at_offset(const Recorder *recorder, uint64_t offset) {
    uint64_t address;
    bool is_mapped = image_offset_to_address(recorder->image, offset, &address) && address;
    return (Sighting){is_mapped ? address : offset, .is_file_offset = !is_mapped};
}

bool recorder_is_library(const Recorder *recorder, uint64_t address) {
    const Program *program = recorder->input.program;
    return library_vouches(program->library, program_function_containing(program, address));
}

bool recorder_is_library_text(const Recorder *recorder, const Saying *saying, uint64_t use) {
    const Program *program = recorder->input.program;
    if (saying->hidden) return !saying->how && recorder_is_library(recorder, use);
    return library_has_text(program->library, saying->text,
                            use ? program_function_containing(program, use) : NONE);
}

static Spot locate(const Recorder *recorder, const Sighting *sighting) {
    const Program *program = recorder->input.program;
    Spot spot = {sighting->address, sighting->is_file_offset};
    if (!program || sighting->is_file_offset) return spot;
    uint32_t function = program_function_containing(program, sighting->address);
    if (function == NONE && sighting->use)
        function = program_function_containing(program, sighting->use);
    if (function != NONE)
        spot.function = arena_format(recorder->arena, "%.*s", LONGEST_NAME,
                                     program_function_name(program, function, recorder->arena));
    return spot;
}

static int by_merit(const void *left, const void *right) {
    const Sighting *a = left, *b = right;
    if (a->merit != b->merit) return COMPARE(b->merit, a->merit);
    return a->address != b->address ? COMPARE(a->address, b->address) : strcmp(a->text, b->text);
}

static Behavior finish_behavior(const Recorder *recorder, Entry *entry, Neighbourhood near) {
    enum { MERIT_OF_NEAR = 1000 };
    Behavior behavior = entry->behavior;
    behavior.is_together = behavior.source == SOURCE_LAYOUT;
    vec_each (sighting, &entry->sightings) {
        if (!neighbourhood_holds(near, sighting)) continue;
        behavior.is_together = true;
        sighting->merit += MERIT_OF_NEAR;
    }
    vec_sort(&entry->sightings, by_merit);
    uint32_t room = behavior.weight ? MOST_CITED : MOST_CITED_FOR_NOTE;
    vec_each (sighting, &entry->sightings) {
        if (sighting > entry->sightings.items && !by_merit(sighting - 1, sighting)) continue;
        if (behavior.citations.count == room) {
            behavior.more_citations++;
        } else {
            vec_push(recorder->arena, &behavior.citations,
                     {locate(recorder, sighting), sighting->text});
        }
    }
    return behavior;
}

static int by_weight(const void *left, const void *right) {
    const Behavior *a = left, *b = right;
    if (a->weight != b->weight) return COMPARE(b->weight, a->weight);
    if (a->is_together != b->is_together) return COMPARE(b->is_together, a->is_together);
    return a->source != b->source ? COMPARE(a->source, b->source)
                                  : strcmp(a->description, b->description);
}

static int by_interest(const void *left, const void *right) {
    return by_merit(&((const Lead *)left)->sighting, &((const Lead *)right)->sighting);
}

static void finish_indicators(Recorder *recorder, Neighbourhood near) {
    enum { MERIT_OF_NEAR = 30 };
    Evidence *evidence = &recorder->evidence;
    vec_each (lead, &recorder->leads) {
        lead->indicator.is_together = neighbourhood_holds(near, &lead->sighting);
        lead->sighting.merit += lead->indicator.is_together ? MERIT_OF_NEAR : 0;
    }
    vec_sort(&recorder->leads, by_interest);
    TextMap counts = {0};
    vec_each (lead, &recorder->leads) {
        const char *group = lead->indicator.how ? "" : lead->indicator.type;
        uint32_t count = text_map_get(&counts, group) + 1;
        text_map_put(recorder->arena, &counts, group, count);
        if (count >= (*group ? MOST_OF_A_TYPE : MOST_CONCEALED)) {
            evidence->more_indicators++;
            continue;
        }
        lead->indicator.spot = locate(recorder, &lead->sighting);
        vec_push(recorder->arena, &evidence->indicators, lead->indicator);
    }
}

Evidence record_gather(const RecordInput *input, Arena *arena) {
    /* Imports come last, and leave out what a rule has shown already. */
    static Gatherer *const of_code[] = {gather_hidden, gather_strings, gather_rules,
                                        gather_imports};
    Recorder recorder = {*input, input->bundle->image, arena};
    Evidence *evidence = &recorder.evidence;
    evidence->coverage =
        coverage_measure(input->bundle, input->parts, input->program, input->hidden, arena);
    evidence->is_malformed = recorder.image->is_malformed;
    evidence->is_archive = coverage_is_archive(input->bundle);
    gather_layout(&recorder);
    for (size_t i = 0; input->program && i < COUNT_OF(of_code); i++) of_code[i](&recorder);
    Neighbourhood near = neighbourhood_find(&recorder);
    vec_each (entry, &recorder.entries) {
        if (entry->sightings.count)
            vec_push(arena, &evidence->behaviors, finish_behavior(&recorder, entry, near));
    }
    vec_sort(&evidence->behaviors, by_weight);
    finish_indicators(&recorder, near);
    vec_each (decoder, &evidence->decoders)
        *decoder = locate(&recorder, &(Sighting){decoder->address});
    return *evidence;
}
