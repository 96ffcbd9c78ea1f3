/* Each step asks a tool and turns its answer into behaviours, indicators and limitations. The
 * verdict comes last, from what kinds of evidence there are; docs/triage.md has the rules. */
#include "front/triage/policy.h"

#include <inttypes.h>

#include "base/os_clock.h"
#include "base/words.h"
#include "front/triage/evidence.h"
#include "front/triage/following.h"
#include "front/triage/imports.h"

enum { REPORT_VERSION = 1, STRINGS_READ = 400, HIDDEN_READ = 200, SHORTEST_PACKED = 4096 };
enum { SMALLEST_RUNTIME = 32 << 20 };

typedef struct {
    Investigation *investigation;
    const char *unread; /* Why some of the code could not be read; NULL if all could. */
    bool hides_indicator, has_decoder;
    /* How many of the strong behaviours only say what it can do, and how many of those by rules. */
    unsigned strong_abilities, strong_capabilities;
    Testimony testimony;
    bool is_malformed;
} Triage;

static void note_unread(Triage *triage, const char *reason) {
    if (!triage->unread) triage->unread = reason;
    append_format(triage->investigation->report, "limitations", "Not all code was read: %s.",
                  reason);
}

static void put_identity(Triage *triage, const json_t *info) {
    static const char *const texts[] = {"sha256", "sha1", "md5", "description", "format", "arch"};
    json_t *report = triage->investigation->report;
    put_text(report, "name", triage->investigation->binary->name);
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        put_text(report, texts[i], field_text(info, texts[i]));
    put_number(report, "size", triage->investigation->binary->size);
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

static void weigh_packing(Triage *triage, const json_t *info) {
    Investigation *investigation = triage->investigation;
    bool is_named = field_lists(info, "traits", "packed");
    /* Without sections, as packers leave an ELF file, the segments tell. */
    const char *list =
        field_count(info, "sections") || field_is(info, "format", "raw") ? "sections" : "segments";
    const json_t *ranges =
        text_equal(list, "sections")
            ? info
            : investigation_ask(investigation, "info", json_pack("{ss}", "detail", list));
    json_t *packing = NULL;
    field_each (range, ranges, list) {
        bool is_code = strchr(field_text(range, "access"), 'x') &&
                       field_number(range, "size") >= SHORTEST_PACKED;
        if (!field_has(range, "warning") || !(is_code || is_named) || !field_has(info, "arch"))
            continue;
        packing =
            investigation_behavior(investigation, "Is packed: its code is compressed or encrypted",
                                   "T1027.002", WEIGHT_STRONG);
        investigation_cite(
            packing, range,
            arena_format(investigation->arena, "%s has an entropy of %.2f",
                         field_has(range, "name") ? field_text(range, "name") : "a segment",
                         json_number_value(json_object_get(range, "entropy"))));
    }
    const char *reason = "it appears to be packed";
    field_each (packaging, info, "packaging") {
        if (field_is(packaging, "kind", "packer"))
            reason = arena_format(investigation->arena, "it is packed with %.40s",
                                  field_text(packaging, "name"));
    }
    if (packing || is_named) note_unread(triage, reason);
}

static void weigh_unread_code(Triage *triage, const json_t *info, const json_t *analysis) {
    Arena *arena = triage->investigation->arena;
    json_t *report = triage->investigation->report;
    field_each (packaging, info, "packaging") {
        if (!field_is(packaging, "kind", "packer"))
            note_unread(
                triage,
                arena_format(arena,
                             "it was made with %.40s, and its logic lies outside the native code",
                             field_text(packaging, "name")));
    }
    if (field_lists(info, "traits", "hermes")) note_unread(triage, "it carries Hermes bytecode");
    if (field_lists(info, "traits", "dotnet") && field_count(info, "limitations"))
        note_unread(triage, "some of its managed code could not be found");
    uint64_t functions = field_number(analysis, "function_count"),
             incomplete = field_number(analysis, "incomplete_count");
    if (!field_has(info, "arch")) {
        note_unread(triage, "it is not a program in a format that vitrine reads, so only its "
                            "strings were examined");
    } else if (!functions && field_flag(analysis, "unknown_processor")) {
        note_unread(triage, arena_format(arena, "it is for another processor (%.24s)",
                                         field_text(info, "arch")));
    } else if (!functions && !triage->unread) {
        note_unread(triage, "no functions were found");
    } else if (10 * incomplete > functions) {
        note_unread(triage, arena_format(arena,
                                         "%" PRIu64 " of %" PRIu64
                                         " functions could not be followed to their end",
                                         incomplete, functions));
    }
    const json_t *overlay = json_object_get(info, "overlay");
    if (field_has(overlay, "warning") && !triage->unread &&
        2 * field_number(overlay, "size") > field_number(info, "size"))
        note_unread(triage, "most of the file is compressed or encrypted data after the program");
    if (functions) {
        field_each (limitation, analysis, "limitations")
            append_text(report, "limitations", item_text(limitation));
    }
    /* Tables and pictures are dense too, and dense code has been weighed as packing. */
    field_each (anomaly, info, "anomalies")
        triage->is_malformed |= !strstr(item_text(anomaly), " has entropy ");
}

static bool is_indicator(const json_t *string) {
    return words_contain("url|domain|ip|path|registry|command", field_text(string, "class"));
}

static void note_decoder(json_t *report, const json_t *decoder) {
    field_each (known, report, "decoders") {
        if (field_is(known, "name", field_text(decoder, "function"))) return;
    }
    json_t *item = append_object(report, "decoders");
    put_address(item, "addr", field_address(decoder, "addr"));
    put_text(item, "name", field_text(decoder, "function"));
}

/* What a hidden string shows, if it does not show decoding; else NULL. */
static json_t *lesser_behavior(Investigation *investigation, const json_t *string) {
    const char *how = field_text(string, "how");
    bool is_telling = is_indicator(string) && !field_flag(string, "common");
    if (text_ends_with(how, " hash"))
        return investigation_behavior(investigation, "Names APIs by their hashes", "T1027.007",
                                      WEIGHT_STRONG);
    if (text_equal(how, "stack"))
        return investigation_behavior(investigation,
                                      "Builds indicators on the stack, as compilers may too",
                                      "T1027", WEIGHT_NOTE);
    if (words_contain("base64|hex", how) && !field_has(string, "decoder"))
        return investigation_behavior(investigation, "Has text in base64 or hex", "T1027",
                                      WEIGHT_NOTE);
    /* A URL does not come from a wrong key by chance. Anything less needs the code that decodes it.
     */
    if (!field_has(string, "decoder") && !field_is(string, "class", "url"))
        return investigation_behavior(
            investigation, "Has data that reads as text under XOR, with no decoder found", "T1027",
            WEIGHT_NOTE);
    if (!is_telling && !field_has(string, "key"))
        return investigation_behavior(investigation, "Computes text as it runs", "T1140",
                                      WEIGHT_NOTE);
    return NULL;
}

static void weigh_hidden_string(Triage *triage, const json_t *string) {
    Investigation *investigation = triage->investigation;
    const json_t *decoder = json_object_get(string, "decoder");
    bool is_telling = is_indicator(string) && !field_flag(string, "common");
    if (field_is(string, "how", "stack") && !is_telling) return;
    json_t *lesser = lesser_behavior(investigation, string);
    json_t *behavior =
        lesser ? lesser
               : investigation_behavior(investigation,
                                        decoder ? "Hides strings, and decodes them as it runs"
                                                : "Hides a URL under XOR",
                                        "T1140", WEIGHT_STRONG);
    const char *function = field_text(field_item(string, "used_by", 0), "function");
    investigation_cite(behavior, string,
                       arena_format(investigation->arena, "%s gives: %s%s%s",
                                    field_text(string, "how"), field_text(string, "text"),
                                    *function ? " - used by " : "", function));
    if (decoder) note_decoder(investigation->report, decoder);
    if (is_telling && (!lesser || !field_has(string, "key")))
        investigation_indicate(investigation, string);
    if (lesser) return;
    bool is_cited = false;
    field_each (evidence, behavior, "evidence")
        is_cited |= field_is(evidence, "addr", field_text(decoder, "addr"));
    if (decoder && !is_cited) investigation_cite(behavior, decoder, "the decoding routine");
    triage->hides_indicator |= is_telling;
    triage->has_decoder |= is_telling && decoder;
}

static void weigh_decoding(Triage *triage) {
    Investigation *investigation = triage->investigation;
    const json_t *found =
        investigation_ask(investigation, "decode", json_pack("{si}", "limit", HIDDEN_READ));
    field_each (string, found, "strings") weigh_hidden_string(triage, string);
    field_each (limitation, found, "limitations")
        append_text(investigation->report, "limitations", item_text(limitation));
    uint64_t unexplained = field_number(found, "more_loops");
    const json_t *example = NULL;
    TextMap decoders = {0};
    field_each (loop, found, "loops") {
        /* Decoders come first, and a vectorised one has more loops for the remainder. */
        if (field_flag(loop, "decodes_string"))
            text_map_put(investigation->arena, &decoders, field_text(loop, "function"), 0);
        if (text_map_get(&decoders, field_text(loop, "function")) != NONE) continue;
        if (!example || (field_has(loop, "key") && !field_has(example, "key"))) example = loop;
        unexplained++;
    }
    if (!example) return;
    append_format(investigation->report, "limitations",
                  "Loops that XOR memory, as ciphers and checksums do, and gave no text: %" PRIu64
                  ", such as %s. decode lists them.",
                  unexplained, field_text(example, "addr"));
}

static void weigh_strings(Triage *triage) {
    enum { MOST_OF_A_CLASS = 12 };
    static const char *const classes[] = {"url",      "domain",  "ip",     "path",
                                          "registry", "command", "keyword"};
    Investigation *investigation = triage->investigation;
    json_t *arguments = json_pack("{si}", "limit", STRINGS_READ);
    for (size_t i = 0; i < COUNT_OF(classes); i++) append_text(arguments, "class", classes[i]);
    const json_t *listing = investigation_ask(investigation, "strings", arguments);
    unsigned counts[COUNT_OF(classes)] = {0};
    bool has_left_out = field_has(listing, "next_offset");
    field_each (string, listing, "strings") {
        const json_t *hint = json_object_get(string, "suggests");
        if (*field_text(hint, "description")) {
            json_t *behavior = investigation_behavior(
                investigation, field_text(hint, "description"), field_text(hint, "attack"),
                field_flag(hint, "strong") ? WEIGHT_STRONG : WEIGHT_NOTE);
            investigation_cite(
                behavior, string,
                arena_format(investigation->arena, "%.200s",
                             field_text(string, field_has(string, "match") ? "match" : "text")));
        }
        if (!is_indicator(string) || field_flag(string, "common") || field_has(string, "how"))
            continue;
        /* A page of help that mentions a command is not itself one. */
        if (!field_has(string, "match") && strchr(field_text(string, "text"), '\n')) continue;
        /* In a script's code, as opposed to its quoted strings, `this.top` is no host. */
        if (field_is(investigation->report, "format", "raw") &&
            field_is(string, "class", "domain") && strpbrk(field_text(string, "text"), "(){};"))
            continue;
        for (size_t i = 0; i < COUNT_OF(classes); i++) {
            if (!field_is(string, "class", classes[i])) continue;
            if (counts[i]++ < MOST_OF_A_CLASS) investigation_indicate(investigation, string);
            has_left_out |= counts[i] > MOST_OF_A_CLASS;
        }
    }
    if (has_left_out)
        append_text(
            investigation->report, "limitations",
            "Only the highest-ranking indicators of each type are listed; strings gives all.");
}

static unsigned count_strong(const json_t *report) {
    unsigned count = 0;
    field_each (behavior, report, "behaviors") count += field_flag(behavior, "strong");
    return count;
}

static void conclude(json_t *report, const char *verdict, double confidence, const char *summary) {
    put_text(report, "verdict", verdict);
    put_fraction(report, "confidence", confidence);
    put_text(report, "summary", summary);
}

static void decide(Triage *triage) {
    json_t *report = triage->investigation->report;
    unsigned strong = count_strong(report);
    const Testimony *testimony = &triage->testimony;
    if (testimony->conviction) {
        conclude(report, "malicious", 0.95, testimony->conviction);
    } else if (testimony->has_high_score && (triage->has_decoder || triage->strong_capabilities)) {
        conclude(report, "malicious", 0.85,
                 "The model scores it as malware, and its code shows behaviour that few ordinary "
                 "programs have.");
    } else if (triage->has_decoder) {
        conclude(report, "suspicious", strong > 1 ? 0.9 : 0.8,
                 "It hides indicators and has the code to decode them, which ordinary "
                 "programs have little reason to do.");
    } else if (triage->hides_indicator) {
        conclude(report, "suspicious", 0.65,
                 "It hides a URL under XOR, though the code that decodes it was not found.");
    } else if (strong >= 2 &&
               (strong > triage->strong_abilities || triage->strong_capabilities > 2)) {
        conclude(report, "suspicious", strong > 2 ? 0.7 : 0.6,
                 "It has several signs that few ordinary programs have, beyond its imports.");
    } else if (testimony->other_matches &&
               (strong || testimony->has_high_score || testimony->has_detections)) {
        conclude(report, "suspicious", 0.6,
                 "A YARA rule matches it, and other evidence points the same way.");
    } else if (testimony->other_matches || testimony->has_high_score || testimony->has_detections) {
        conclude(report, "unknown", 0.5,
                 "A YARA rule, the model or a few engines flag it, which alone is not enough.");
    } else if (triage->unread) {
        conclude(report, "unknown", 0.3,
                 arena_format(triage->investigation->arena, "No verdict can be given, since %s.",
                              triage->unread));
    } else if (triage->investigation->has_failed_step) {
        conclude(report, "unknown", 0.2,
                 "No verdict can be given, since part of the analysis failed.");
    } else if (strong) {
        conclude(report, "unknown", 0.5,
                 "It has abilities that few ordinary programs need, and nothing shows that it "
                 "misuses them.");
    } else if (triage->is_malformed) {
        conclude(report, "unknown", 0.4,
                 "Nothing hostile was found, but the file is damaged or unusually built.");
    } else {
        conclude(report, "benign", 0.6,
                 "Its code could be read, and nothing was found that few ordinary programs have.");
    }
}

static void put_origin(json_t *report, Arena *arena) {
    put_number(report, "report_version", REPORT_VERSION);
    put_text(report, "made_by", "vitrine " VITRINE_VERSION ", without a model");
    put_text(report, "created", os_date(arena));
}

static const json_t *identify(Triage *triage) {
    json_t *report = triage->investigation->report;
    const json_t *info = investigation_ask(triage->investigation, "info", NULL);
    if (!info) return NULL;
    put_origin(report, triage->investigation->arena);
    put_list(report, "behaviors");
    put_list(report, "indicators");
    append_text(report, "limitations",
                "Static analysis only: the file was not run, and what it fetches or builds as it "
                "runs was not seen.");
    append_text(report, "limitations",
                "Strings whose key comes from outside the file, or from another function's earlier "
                "work, stay hidden.");
    put_identity(triage, info);
    return info;
}

/* Bun's, Node's or Electron's own code takes minutes, and says nothing about the author's. */
static bool passes_over_runtime(Triage *triage, const json_t *info) {
    const Binary *binary = triage->investigation->binary;
    if (binary->size < SMALLEST_RUNTIME || !field_has(info, "arch") ||
        text_equal(binary->reading.profile, "deep"))
        return false;
    field_each (packaging, info, "packaging") {
        if (!field_is(packaging, "kind", "runtime")) continue;
        note_unread(triage, arena_format(triage->investigation->arena,
                                         "its logic is JavaScript, and its native code was taken "
                                         "for that of %.40s (the deep profile reads it)",
                                         field_text(packaging, "name")));
        return true;
    }
    return false;
}

static void investigate(Triage *triage, const json_t *info) {
    Investigation *investigation = triage->investigation;
    json_t *report = investigation->report;
    weigh_packing(triage, info);
    if (passes_over_runtime(triage, info)) {
        evidence_weigh_opinions(investigation, &triage->testimony);
        decide(triage);
        return;
    }
    /* The other steps need analysis too, and would each wait for the same crash or hang. */
    const json_t *analysis = investigation_ask(investigation, "open", NULL);
    /* Whichever engine shows the code, the evidence is from what the native one can read. */
    if (field_has(analysis, "native")) analysis = json_object_get(analysis, "native");
    if (analysis) {
        weigh_unread_code(triage, info, analysis);
        weigh_decoding(triage);
        if (!investigation->has_failed_step) weigh_strings(triage);
        unsigned before = count_strong(report);
        if (!investigation->has_failed_step)
            evidence_weigh_capabilities(investigation, &triage->testimony);
        triage->strong_capabilities = count_strong(report) - before;
        imports_weigh(investigation);
        triage->strong_abilities = count_strong(report) - before;
        evidence_weigh_opinions(investigation, &triage->testimony);
    }
    decide(triage);
}

static bool examine_child(Investigation *investigation) {
    Triage triage = {investigation};
    const json_t *info = identify(&triage);
    if (info) investigate(&triage, info);
    return info;
}

bool policy_investigate(Call *call) {
    Investigation investigation;
    if (!investigation_begin(&investigation, call)) return false;
    Triage triage = {&investigation};
    const json_t *info = identify(&triage);
    if (info) {
        /* Where the logic is in the children, a large runtime must not use up their time. */
        bool is_wrapper = field_count(info, "packaging");
        if (is_wrapper) following_run(&investigation, examine_child);
        investigate(&triage, info);
        /* After a crash or a hang, this would only wait for another. */
        if (!is_wrapper && !investigation.has_failed_step)
            following_run(&investigation, examine_child);
        following_weigh(&investigation);
    } else {
        call->error = investigation.failure;
    }
    return investigation_end(&investigation) && info;
}
