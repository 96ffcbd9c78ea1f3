#include "engine/evidence/coverage/coverage.h"

#include <inttypes.h>

#include "base/words.h"
#include "engine/runtime/python/module.h"

enum { PARTS_LISTED = 16 };

/* Dense data matters from this size on, if it is also that share of what was read; and always from
 * the larger size on. Below those, it is as likely the constants of a cipher or a hash table. */
enum { SMALLEST_DENSE = 10 << 10, SHARE_OF_DENSE = 32, ALWAYS_DENSE = 512 << 10 };
enum { SMALLEST_OVERLAY = 16 << 10, SMALLEST_UNREAD_CODE = 4 << 10 };

typedef struct {
    const Image *image;
    Arena *arena;
    Coverage coverage;
} Survey;

PRINTF_LIKE(3) static void note(Survey *survey, bool is_material, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vec_push(survey->arena, &survey->coverage.gaps,
             {arena_vformat(survey->arena, format, arguments), is_material});
    va_end(arguments);
}

static void take_gaps(Survey *survey, const GapVec *gaps) {
    vec_each (gap, gaps) vec_push(survey->arena, &survey->coverage.gaps, *gap);
}

bool coverage_is_archive(const Bundle *bundle) {
    return !bundle->image->arch && !bundle->image->python && bundle->members.count &&
           !words_contain("embedded|xor|decoded|decrypted", bundle->members.items[0].kind);
}

/* Python is not interpreted: only chains of the usual decoders are followed. */
static void survey_python(Survey *survey, const Bundle *bundle) {
    const PythonModule *module = survey->image->python;
    bool reaches_outside = false;
    vec_each (import, &survey->image->imports) reaches_outside |= import->kin && !import->is_data;
    if (bundle->python.unread)
        note(survey, true, "It runs Python code that was not worked out, at 0x%" PRIx64 ".",
             bundle->python.unread);
    if (module->computed_name)
        note(survey, true, "It imports or calls something by a computed name, at 0x%" PRIx64 ".",
             module->computed_name);
    if (module->computed_text || bundle->python.unfollowed)
        note(survey, reaches_outside,
             "It may compute text in a way that was not followed, as at 0x%" PRIx64 ".",
             MAX(module->computed_text, bundle->python.unfollowed));
}

static void survey_format(Survey *survey, const Bundle *bundle) {
    const Image *image = survey->image;
    bool is_named = false;
    vec_each (packaging, &image->packagings) {
        bool is_packer = text_equal(packaging->kind, "packer");
        is_named |= is_packer;
        note(survey, true,
             is_packer ? "It is packed with %s."
                       : "It was made with %s, and its logic lies outside the native code.",
             packaging->name);
    }
    if (!is_named && image_has_trait(image, "packed"))
        note(survey, true, "It appears to be packed.");
    if (image->python) survey_python(survey, bundle);
    if (!image->arch && !image->python && !coverage_is_archive(bundle))
        note(survey, true,
             image->holds == HOLDS_CODE
                 ? "It is code that vitrine does not read (%s), so only its strings were examined."
                 : "It is not a program in a format that vitrine reads (%s), so only its strings "
                   "were examined.",
             image->description);
    vec_each (sentence, &bundle->limitations) note(survey, true, "%s", *sentence);
}

static void survey_code(Survey *survey, const Program *program) {
    take_gaps(survey, &program->limitations);
    uint32_t incomplete = 0, count = program->functions.count;
    vec_each (function, &program->functions)
        incomplete += (function->flags & FUNCTION_INCOMPLETE) != 0;
    if (incomplete)
        note(survey, incomplete > count / 10,
             "%u of %u functions could not be followed to their end.", incomplete, count);
}

static void survey_loops(Survey *survey, const HiddenFindings *hidden) {
    Map decoders = {0};
    vec_each (string, &hidden->strings) {
        if (string->decoder.address) map_put(survey->arena, &decoders, string->decoder.function, 0);
    }
    const XorSite *example = NULL;
    uint32_t count = 0;
    vec_each (loop, &hidden->loops) {
        if (map_get(&decoders, loop->function) != NONE) continue;
        if (!example || (loop->key && !example->key)) example = loop;
        count++;
    }
    if (example)
        note(survey, false,
             "Loops that XOR memory, as ciphers and checksums do, and gave no text: %u, such as "
             "0x%" PRIx64 ". decode lists them.",
             count, example->address);
}

typedef struct {
    uint64_t size;
    const Part *largest;
} Tally;

static Tally tally(const PartVec *parts, bool is_dense, const char *what) {
    Tally tally = {0};
    vec_each (part, parts) {
        if (part->is_dense != is_dense || part->what != what) continue;
        tally.size += part->size;
        if (!tally.largest) tally.largest = part;
    }
    return tally;
}

static void note_tally(Survey *survey, Tally tally, bool is_material, const char *what) {
    if (is_material || tally.size >= SMALLEST_DENSE)
        note(survey, is_material, "%s %s, the largest part at file:0x%" PRIx64 ".",
             words_size(survey->arena, tally.size), what, tally.largest->offset);
}

static void survey_parts(Survey *survey, bool was_analysed) {
    const PartVec *parts = &survey->coverage.unexplained;
    const uint64_t *bytes = survey->coverage.bytes;
    Tally dense = tally(parts, true, NULL), inner = tally(parts, true, account_code_in_data),
          code = tally(parts, false, account_unread_code),
          overlay = tally(parts, false, account_overlay);
    uint64_t bar = MIN(MAX(bytes[PART_CODE] / SHARE_OF_DENSE, SMALLEST_DENSE), ALWAYS_DENSE);
    note_tally(survey, dense, dense.size >= bar, "of compressed or encrypted data is unexplained");
    note_tally(survey, inner, inner.size, "of compressed data holds programs, scripts or archives");
    note_tally(survey, overlay, overlay.size >= SMALLEST_OVERLAY,
               "of data after the program is unexplained");
    if (was_analysed)
        note_tally(survey, code,
                   code.size > bytes[PART_CODE] &&
                       (code.size >= SMALLEST_UNREAD_CODE || !bytes[PART_CODE]),
                   "of executable bytes lies in no function");
}

static int by_interest(const void *left, const void *right) {
    const Part *a = left, *b = right;
    if (a->is_dense != b->is_dense) return COMPARE(b->is_dense, a->is_dense);
    return a->size != b->size ? COMPARE(b->size, a->size) : COMPARE(a->offset, b->offset);
}

static GapVec material_first(const GapVec *gaps, Arena *arena) {
    GapVec ordered = {0};
    for (int is_material = 1; is_material >= 0; is_material--) {
        vec_each (gap, gaps) {
            if (gap->is_material == is_material) vec_push(arena, &ordered, *gap);
        }
    }
    return ordered;
}

Coverage coverage_measure(const Bundle *bundle, const PartVec *parts, const Program *program,
                          const HiddenFindings *hidden, Arena *arena) {
    Survey survey = {bundle->image, arena};
    Coverage *coverage = &survey.coverage;
    vec_each (part, parts) {
        coverage->bytes[part->kind] += part->size;
        if (part->kind == PART_UNEXPLAINED) vec_push(arena, &coverage->unexplained, *part);
    }
    vec_sort(&coverage->unexplained, by_interest);
    survey_format(&survey, bundle);
    if (program) survey_code(&survey, program);
    if (!program) note(&survey, true, "Its own code and strings were not examined.");
    survey_parts(&survey, program && program->semantics);
    if (hidden) take_gaps(&survey, &hidden->limitations);
    if (hidden) survey_loops(&survey, hidden);
    coverage->unexplained.count = MIN(coverage->unexplained.count, PARTS_LISTED);
    coverage->gaps = material_first(&coverage->gaps, arena);
    return *coverage;
}
