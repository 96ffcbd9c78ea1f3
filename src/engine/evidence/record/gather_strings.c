/* What strings suggest, by the phrases in data/string-hints.tsv. One string may show several. */
#include "engine/evidence/record/recorder.h"
#include "engine/evidence/record/wording.h"

enum { LONGEST_QUOTED = 160, CONTEXT_BEFORE = 24 };

static uint64_t offset_of_part(const Saying *saying, Bytes part) {
    uint64_t width = encoding_width(saying->place->encoding);
    uint64_t skipped = (uint64_t)(part.data - saying->text.data) * width;
    return saying->place->offset + (saying->hidden ? 0 : MIN(skipped, saying->place->size - 1));
}

uint64_t recorder_find_use(const Recorder *recorder, const Saying *saying, Bytes part) {
    enum { REACH = 256 };
    HiddenString string = saying->hidden ? *saying->hidden : (HiddenString){*saying->place};
    /* A run with no known end may be many strings, and only the nearest use is this one's. */
    if (!saying->hidden && !string.place.is_terminated) {
        uint64_t offset = offset_of_part(saying, part);
        string.place.offset = offset - MIN(offset - string.place.offset, REACH);
        string.place.size = (uint32_t)(offset + part.size - string.place.offset);
    }
    Arena scratch = {0};
    AddressVec uses = hidden_uses(recorder->input.program, &string, &scratch);
    uint64_t found = uses.count ? uses.items[0] : 0;
    vec_each (use, &uses) {
        const Program *program = recorder->input.program;
        if (library_of(program->library, program_function_containing(program, found))) found = *use;
    }
    arena_free(&scratch);
    return found;
}

Sighting recorder_sight_of(const Recorder *recorder, const Saying *saying, Bytes part) {
    /* A short string is known by its start, which is what code refers to. */
    bool is_short = saying->place->is_terminated && saying->text.size <= LONGEST_QUOTED;
    Sighting sighting = recorder_at_offset(recorder, is_short ? saying->place->offset
                                                              : offset_of_part(saying, part));
    sighting.use = recorder_find_use(recorder, saying, part);
    if (saying->hidden && !saying->place->offset && sighting.use)
        sighting = (Sighting){sighting.use};
    return sighting;
}

static const char *quote_around(Arena *arena, const Saying *saying, Bytes part) {
    size_t at = (size_t)(part.data - saying->text.data);
    size_t start = saying->text.size <= LONGEST_QUOTED ? 0 : at - MIN(at, CONTEXT_BEFORE);
    Bytes shown = bytes_slice(saying->text, start, LONGEST_QUOTED);
    return arena_format(arena, "%s%.*s%s", start ? "..." : "", (int)shown.size, shown.data,
                        start + shown.size < saying->text.size ? "..." : "");
}

static bool take_hint(Recorder *recorder, const Saying *saying, Classification part) {
    const StringHint *hint = part.hint;
    bool is_whole = saying->place->is_terminated || !recorder->image->arch;
    if (hint->weight < WEIGHT_STRONG && !saying->how && is_whole &&
        wording_is_mention(saying->text, part.match))
        return false;
    Sighting sighting = recorder_sight_of(recorder, saying, part.match);
    /* An author could give a function a library's name, so a strong hint counts wherever it is
     * used, unless the library is known to have that very string. */
    if (recorder_is_library_text(recorder, saying, sighting.use) &&
        (hint->weight < WEIGHT_STRONG || recorder_is_library_text(recorder, saying, 0)))
        return false;
    sighting.text = quote_around(recorder->arena, saying, part.match);
    sighting.merit = 2 * (saying->how != NULL) + (sighting.use != 0);
    recorder_sight(
        recorder,
        recorder_entry(recorder, SOURCE_STRINGS, hint->description, hint->attack, hint->weight),
        sighting);
    return hint->weight > WEIGHT_NOTE;
}

bool gather_saying(Recorder *recorder, const Saying *saying) {
    Arena scratch = {0};
    ClassificationVec parts =
        string_classify_parts(recorder->input.classifier, saying->text, &scratch);
    bool has_hint = false, has_indicator = false;
    vec_each (part, &parts) {
        if (part->hint) has_hint |= take_hint(recorder, saying, *part);
    }
    vec_each (part, &parts) has_indicator |= indicators_offer(recorder, saying, *part, has_hint);
    arena_free(&scratch);
    return has_hint || has_indicator;
}

/* The addresses in a signature are a certificate authority's, and those in a picture its editor's.
 * Neither has a reason for a telling phrase. A program that is carried has a report of its own. */
static bool is_someone_elses(const Recorder *recorder, uint64_t offset, Bytes text) {
    const PartVec *parts = recorder->input.parts;
    const Part *part = &parts->items[vec_lower_bound(parts, offset + 1) - 1];
    if (!part->what || part->kind != PART_DATA) return part->what && part->kind == PART_CHILD;
    const StringHint *hint = string_classify(recorder->input.classifier, text).hint;
    return !hint || !hint->weight;
}

void gather_strings(Recorder *recorder) {
    Text scratch = {recorder->arena};
    vec_each (string, recorder->input.strings) {
        if (!string->class && string->is_terminated && string->encoding == ENCODING_ASCII)
            indicators_learn_name(recorder, string_bytes(recorder->image, string, &scratch));
    }
    vec_each (string, recorder->input.strings) {
        if (!string->class) continue;
        Bytes text = string_bytes(recorder->image, string, &scratch);
        if (!is_someone_elses(recorder, string->offset, text))
            gather_saying(recorder, &(Saying){text, string});
    }
}
