/* What the file's bytes show without any analysis: packing, programs under XOR, and the layers that
 * interpretation has peeled. */
#include "base/words.h"
#include "engine/evidence/record/recorder.h"

static const char packed[] = "Is packed: its code is compressed or encrypted";

static void gather_packing(Recorder *recorder) {
    const Image *image = recorder->image;
    if (!image_has_trait(image, "packed")) return;
    Entry *entry = recorder_entry(recorder, SOURCE_LAYOUT, packed, "T1027.002", WEIGHT_STRONG);
    vec_each (part, &recorder->evidence.coverage.unexplained) {
        if (!part->is_dense) continue;
        Sighting sighting = recorder_at_offset(recorder, part->offset);
        sighting.text = arena_format(recorder->arena, "%s of dense data",
                                     words_size(recorder->arena, part->size));
        sighting.merit = (uint32_t)(part->size >> 12);
        recorder_sight(recorder, entry, sighting);
    }
    if (!entry->sightings.count && image->has_entry)
        recorder_sight(recorder, entry, (Sighting){image->entry, .text = "the entry point"});
}

static void conceal_code(Recorder *recorder) {
    recorder->evidence.concealment = MAX(recorder->evidence.concealment, CONCEALS_CODE);
}

/* Ordinary programs are packed too, and some keep an archive of their own under a key. */
static void gather_layer(Recorder *recorder, const BundleMember *member) {
    bool is_code = text_equal(member->kind, "decoded"),
         is_file = text_equal(member->kind, "decrypted");
    if (!is_code && !is_file && !words_contain("unpacked|upx", member->kind)) return;
    const char *description = is_code                        ? "Decodes code, and runs it"
                              : !is_file                     ? packed
                              : member->role <= ROLE_PROGRAM ? "Decrypts an embedded program"
                                                             : "Decrypts an embedded archive";
    Entry *entry = recorder_entry(recorder, SOURCE_LAYOUT, description,
                                  is_file ? "T1027.009" : "T1027.002", WEIGHT_STRONG);
    recorder_sight(
        recorder, entry,
        (Sighting){member->routine, .merit = UINT16_MAX,
                   .text = arena_format(recorder->arena, "%s (%s) is %s", member->name,
                                        words_size(recorder->arena, member->size), member->how)});
    if (is_code || (is_file && member->role <= ROLE_PROGRAM)) conceal_code(recorder);
}

static void gather_walked_calls(Recorder *recorder) {
    enum { LONGEST_LIST = 1500 };
    const Unpacking *unpacking = &recorder->input.bundle->unpacking;
    if (!unpacking->calls.count) return;
    Entry *entry = recorder_entry(recorder, SOURCE_LAYOUT,
                                  "Finds APIs by itself, in the tables of loaded modules",
                                  "T1027.007", WEIGHT_STRONG);
    Text all = {recorder->arena};
    vec_each (call, &unpacking->calls) {
        if (all.length < LONGEST_LIST)
            text_format(&all, "%s %s", all.length ? "," : "in order, it calls", call->name);
        recorder_sight(recorder, entry,
                       (Sighting){call->site, !call->site,
                                  .text = arena_format(recorder->arena, "calls %s", call->name)});
    }
    uint64_t first = unpacking->calls.items[0].site;
    if (unpacking->calls.count > 2)
        recorder_sight(recorder, entry, (Sighting){first, !first, .text = all.data, .merit = 1});
    if (recorder->image->format == FORMAT_RAW) conceal_code(recorder);
}

void gather_layout(Recorder *recorder) {
    gather_packing(recorder);
    gather_walked_calls(recorder);
    vec_each (member, &recorder->input.bundle->members) {
        gather_layer(recorder, member);
        if (!member->key.size) continue;
        if (member->routine) conceal_code(recorder);
        Text key = {recorder->arena};
        for (size_t i = 0; i < member->key.size; i++)
            text_format(&key, "%02x", member->key.data[i]);
        Sighting sighting = recorder_at_offset(recorder, member->offset);
        sighting.text = arena_format(recorder->arena, "xor 0x%s gives a program of %s",
                                     text_string(&key), words_size(recorder->arena, member->size));
        Entry *entry = recorder_entry(recorder, SOURCE_LAYOUT, "Hides a program under XOR",
                                      "T1027.009", WEIGHT_STRONG);
        recorder_sight(recorder, entry, sighting);
        if (member->routine)
            recorder_sight(recorder, entry,
                           (Sighting){member->routine, .text = "the decoding routine"});
    }
}
