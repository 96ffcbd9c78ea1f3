#include "engine/bundle/contents.h"

#include "engine/bundle/readers.h"
#include "engine/format/texture.h"

enum { BUDGET = 256 << 20, COST_OF_TRYING = 256, DEEPEST = 2, MOST_DENSE = 4 * TEXTURE_WINDOW };

Inspector contents_inspector(Arena *arena) {
    return (Inspector){recogniser_new(arena), classifier_new(arena), BUDGET, BUDGET};
}

static Inspection inspect(Inspector *inspector, Codec codec, Bytes packed, unsigned depth);

/* Whether it has a strong phrase, or is as short as a script and has two telling ones. A zero after
 * a letter is skipped, which is all that UTF-16 needs here. */
static bool has_alarming_text(const Classifier *classifier, Bytes bytes) {
    enum { SHORTEST = 8, LONGEST = 4096, LARGEST_SCRIPT = 1 << 14 };
    uint8_t line[LONGEST];
    const StringHint *first = NULL;
    for (size_t at = 0; at < bytes.size; at++) {
        size_t length = 0;
        for (; at < bytes.size && length < LONGEST && bytes.data[at] - 32u < 95; at++) {
            line[length++] = bytes.data[at];
            at += at + 1 < bytes.size && !bytes.data[at + 1];
        }
        if (length < SHORTEST) continue;
        const StringHint *hint = string_classify(classifier, (Bytes){line, length}).hint;
        if (!hint || !hint->weight) continue;
        if (!first) first = hint;
        if (hint->weight >= WEIGHT_STRONG || (hint != first && bytes.size <= LARGEST_SCRIPT))
            return true;
    }
    return false;
}

static uint64_t count_dense(Bytes bytes) {
    Density density = texture_density(bytes);
    return density.dense + density.encoded;
}

static Contents judge(Inspector *inspector, Bytes bytes, unsigned depth) {
    if (bundle_role_of(bytes) != ROLE_DATA || recognise_zip(bytes, 0).size) return CONTENTS_CODE;
    uint64_t dense = 0, judged = 0;
    for (uint64_t from = 0;;) {
        Thing thing = recognise_next(inspector->recogniser, bytes, from, &inspector->allowance);
        if (!thing.kind) break;
        from = thing.offset + 1;
        if (thing.kind == THING_STREAM && depth < DEEPEST) {
            Inspection inner = inspect(inspector, thing.codec,
                                       bytes_slice(bytes, thing.offset, SIZE_MAX), depth + 1);
            if (inner.contents == CONTENTS_CODE) return CONTENTS_CODE;
            if (inner.contents == CONTENTS_DATA) thing.size = inner.packed_size;
        } else if (thing.kind != THING_STREAM && thing.kind != THING_DATA) {
            return CONTENTS_CODE;
        }
        if (!thing.size) continue;
        dense += count_dense(bytes_slice(bytes, judged, thing.offset - judged));
        from = judged = thing.offset + thing.size;
    }
    dense += count_dense(bytes_slice(bytes, judged, SIZE_MAX));
    if (has_alarming_text(inspector->classifier, bytes)) return CONTENTS_CODE;
    /* Noise in many small streams adds up. */
    return dense > MIN(MOST_DENSE, bytes.size / 2) ? CONTENTS_OPAQUE : CONTENTS_DATA;
}

static Inspection judge_expansion(Inspector *inspector, const Expansion *expansion,
                                  unsigned depth) {
    inspector->budget -=
        MIN(inspector->budget, MAX(expansion->bytes.size, expansion->used) + COST_OF_TRYING);
    Inspection inspection = {judge(inspector, expansion->bytes, depth), expansion->used,
                             expansion->bytes.size, expansion->outcome == EXPANDED_WHOLE};
    if (!inspection.is_whole) inspection.contents = MAX(inspection.contents, CONTENTS_OPAQUE);
    return inspection;
}

static Inspection inspect(Inspector *inspector, Codec codec, Bytes packed, unsigned depth) {
    if (!inspector->budget) return (Inspection){CONTENTS_OPAQUE};
    Arena scratch = {0};
    Expansion expansion = expand(codec, packed, inspector->budget, &scratch);
    Inspection inspection = judge_expansion(inspector, &expansion, depth);
    arena_free(&scratch);
    return inspection;
}

Inspection contents_judge(Inspector *inspector, const Expansion *expansion) {
    return judge_expansion(inspector, expansion, 0);
}

Inspection contents_inspect(Inspector *inspector, Codec codec, Bytes packed) {
    return inspect(inspector, codec, packed, 0);
}
