/* Hiding means concealment. Text that is only copied, joined or inlined was never hidden, and what
 * a runtime computes is not the author's doing. */
#include "engine/evidence/record/recorder.h"

enum { MERIT_OF_TELLING = 2, MERIT_OF_DECODER = 1 };

typedef struct {
    const char *description, *attack;
    Weight weight;
} Purport;

static bool is_under_key(const HiddenString *string) {
    return !string->how;
}

/* No library builds one of these by itself, so code that only looks like a library's has. */
static bool names_host(const HiddenString *string) {
    return string->disguise != DISGUISE_NONE &&
           (string->place.class == CLASS_URL || string->place.class == CLASS_IP ||
            string->place.class == CLASS_DOMAIN);
}

/* A URL does not come from a wrong key by chance. Anything less needs the code that decodes it. */
static bool may_be_chance(const HiddenString *string) {
    return string->disguise == DISGUISE_CIPHER && !string->decoder.address &&
           string->place.class != CLASS_URL;
}

/* A packer's stream keeps pieces of a string as they were. The unpacked program has it whole. */
static bool is_in_packed_stream(const Recorder *recorder, const HiddenString *string) {
    enum { AROUND = 512 };
    static const double compressed = 6.0; /* In bits a byte. */
    const Unpacking *unpacking = &recorder->input.bundle->unpacking;
    uint64_t start = string->place.offset - MIN(string->place.offset, AROUND);
    return is_under_key(string) && !string->decoder.address && unpacking->layers.count &&
           unpacking->layers.items[0].kind == LAYER_UNPACKED &&
           bytes_entropy(bytes_slice(recorder->image->file, start, 2 * AROUND)) > compressed;
}

static Purport purport_of(const HiddenString *string, bool is_telling) {
    switch (string->disguise) {
    case DISGUISE_API_HASH:
        return (Purport){"Names APIs by their hashes", "T1027.007", WEIGHT_STRONG};
    case DISGUISE_NONE: return (Purport){0};
    case DISGUISE_SPELLED:
        if (!is_telling) return (Purport){0};
        return (Purport){"Spells out indicators one character at a time", "T1027", WEIGHT_TELLING};
    case DISGUISE_ENCODING:
        if (!is_telling) return (Purport){"Has text in base64 or hex", "T1027"};
        return (Purport){"Has indicators in base64 or hex", "T1027", WEIGHT_TELLING};
    default: break;
    }
    if (may_be_chance(string))
        return (Purport){"Has data that reads as text under XOR, with no decoder found", "T1027"};
    if (!is_telling && !is_under_key(string)) return (Purport){"Computes text as it runs", "T1140"};
    return (Purport){string->decoder.address ? "Hides strings, and decodes them as it runs"
                                             : "Hides a URL under XOR",
                     "T1140", WEIGHT_STRONG};
}

static void note_decoder(Recorder *recorder, Entry *entry, const XorSite *decoder, Map *known) {
    if (!decoder->address) return;
    uint32_t weight = map_get(known, decoder->function);
    if (weight == NONE) vec_push(recorder->arena, &recorder->evidence.decoders, {decoder->address});
    if (weight != NONE && weight >= entry->behavior.weight) return;
    map_put(recorder->arena, known, decoder->function, entry->behavior.weight);
    if (entry->behavior.weight)
        recorder_sight(recorder, entry,
                       (Sighting){decoder->address, .text = "the decoding routine",
                                  .merit = MERIT_OF_DECODER});
}

void gather_hidden(Recorder *recorder) {
    Map decoders = {0};
    bool has_ciphers = false;
    vec_each (string, &recorder->input.hidden->strings) {
        if (!is_under_key(string) && !names_host(string) &&
            recorder_is_library(recorder, string->site))
            continue;
        if (is_in_packed_stream(recorder, string)) continue;
        const char *how = hidden_how(string, recorder->arena);
        Saying saying = {bytes_of_text(string->text), &string->place, string,
                         string->disguise == DISGUISE_NONE ? NULL : how};
        bool is_telling = !may_be_chance(string) && gather_saying(recorder, &saying);
        Purport purport = purport_of(string, is_telling);
        if (!purport.description) continue;
        Entry *entry = recorder_entry(recorder, SOURCE_HIDDEN, purport.description, purport.attack,
                                      purport.weight);
        Sighting sighting = recorder_sight_of(recorder, &saying, saying.text);
        sighting.text = arena_format(recorder->arena, "%s gives: %.400s", how, string->text);
        sighting.merit = is_telling ? MERIT_OF_TELLING : 0;
        recorder_sight(recorder, entry, sighting);
        note_decoder(recorder, entry, &string->decoder, &decoders);
        if (string->disguise != DISGUISE_CIPHER || purport.weight != WEIGHT_STRONG) continue;
        has_ciphers = true;
        Concealment concealment = string->decoder.address ? CONCEALS_WITH_DECODER : CONCEALS_URL;
        if (is_telling)
            recorder->evidence.concealment = MAX(recorder->evidence.concealment, concealment);
    }
    /* Without any, these only format or convert text. */
    if (!has_ciphers) recorder->evidence.decoders.count = 0;
}
