#include "front/triage/following.h"

#include <inttypes.h>

#include "base/words.h"
#include "protocol/evidence_json.h"

enum { MOST_DEPTH = 3, MOST_CHILDREN = 16, MOST_BYTES = 256 << 20, MOST_INDICATORS = 24 };

static const char followed_roles[] = "entry|logic|program|script|archive|locked";

typedef struct {
    Binary binary;
    unsigned depth;
    const char *path; /* The names of the members that lead to it. */
    uint64_t offset;  /* Of the first of them, in the sample. */
    json_t *entry;    /* Under "children"; NULL for the sample. */
} Holder;

typedef struct {
    Investigation *investigation;
    Examiner *examine;
    VEC(Holder) holders; /* The sample, and then each child. */
    unsigned attempts;
    uint64_t bytes, passed_over, libraries, unjudged, lost;
    Carried carried;
} Following;

PRINTF_LIKE(3)
static void note_gap(Following *following, bool is_material, const char *format, ...) {
    Arena *arena = following->investigation->arena;
    va_list arguments;
    va_start(arguments, format);
    vec_push(arena, &following->carried.gaps,
             {arena_vformat(arena, format, arguments), is_material});
    va_end(arguments);
}

bool following_is_guess(const Evidence *evidence, const Indicator *indicator) {
    return indicator->how && text_starts_with(indicator->how, "xor 0x") &&
           !evidence->decoders.count;
}

bool following_is_echo(const Carried *carried, const json_t *guess) {
    enum { SHARED = 12 };
    const char *carrier = field_text(json_object_get(guess, "child"), "member");
    for (size_t i = 0; i < json_array_size(carried->indicators); i++) {
        const json_t *sure = json_array_get(carried->indicators, i);
        const char *member = field_text(json_object_get(sure, "child"), "member");
        bool is_within = !*carrier || (text_starts_with(member, carrier) &&
                                       text_starts_with(member + strlen(carrier), " > "));
        if (is_within && field_has(sure, "how") &&
            !strncmp(field_text(sure, "value"), field_text(guess, "value"), SHARED))
            return true;
    }
    return false;
}

/* A child's addresses mean nothing in the sample, so they are kept apart, under `child`. */
static void take_indicators(Following *following, const Evidence *evidence, const Holder *holder) {
    for (uint32_t i = 0; i < MIN(evidence->indicators.count, MOST_INDICATORS); i++) {
        const Indicator *found = &evidence->indicators.items[i];
        json_t *indicator = json_object();
        evidence_put_unplaced_indicator(indicator, found);
        json_t *child = put_object(indicator, "child");
        put_text(child, "sha256", holder->binary.sha256);
        put_text(child, "member", holder->path);
        evidence_put_spot(child, found->spot);
        Carried *carried = &following->carried;
        json_array_append_new(following_is_guess(evidence, found) ? carried->guesses
                                                                  : carried->indicators,
                              indicator);
    }
}

static void weigh_child(Following *following, const Holder *child, const Decision *decision) {
    Arena *arena = following->investigation->arena;
    Dossier *dossier = &following->investigation->dossier;
    if (decision->reason == REASON_ARCHIVE) return;
    if (decision->verdict > dossier->worst_child.verdict) {
        dossier->worst_child = *decision;
        dossier->worst_child_hash = arena_format(arena, "%s", child->binary.sha256);
    }
    following->unjudged += decision->reason == REASON_UNREAD || decision->reason == REASON_FAILED;
    if (decision->verdict >= VERDICT_SUSPICIOUS)
        vec_push(arena, &following->carried.carrying.citations,
                 {{child->offset, .is_file_offset = true},
                  arena_format(arena, "%s is %s", child->path,
                               decision_verdict_name(decision->verdict))});
}

static void sum_up(json_t *entry, const json_t *report, bool is_alarming) {
    static const char *const fields[] = {"description", "traits", "verdict", "confidence",
                                         "summary"};
    for (size_t i = 0; i < COUNT_OF(fields); i++) put_copy(entry, fields[i], report);
    field_each (behavior, report, "behaviors") {
        if (field_flag(behavior, "strong") ||
            (is_alarming && !field_is(behavior, "weight", "note")))
            json_array_append(put_list(entry, "behaviors"), behavior);
    }
}

static void examine_child(Following *following, const Holder *child) {
    json_t *entry = child->entry;
    Investigation *parent = following->investigation,
                  own = investigation_branch(parent, &child->binary);
    Decision decision;
    if (following->examine(&own, &decision)) {
        bool is_alarming = decision.verdict >= VERDICT_SUSPICIOUS;
        sum_up(entry, own.report, is_alarming);
        weigh_child(following, child, &decision);
        /* The paths and hosts of every ordinary program in an installer would bury the rest. */
        if (is_alarming || !field_is(entry, "role", "program"))
            take_indicators(following, &own.dossier.evidence, child);
    } else {
        put_text(entry, "error", own.failure.message);
        following->lost++;
    }
    parent->step = own.step;
    json_decref(own.report);
}

static bool is_known(const Following *following, const char *sha256) {
    vec_each (holder, &following->holders) {
        if (text_equal(holder->binary.sha256, sha256)) return true;
    }
    return false;
}

/* A failure to extract does not stop the sample's own analysis. */
static const json_t *ask_extract(Following *following, const Holder *holder, json_t *arguments,
                                 Error *error) {
    Investigation *parent = following->investigation,
                  own = investigation_branch(parent, &holder->binary);
    const json_t *result = investigation_ask(&own, "extract", arguments);
    *error = own.failure;
    parent->step = own.step;
    json_decref(own.report);
    return result;
}

static void follow_member(Following *following, const Holder *holder, const json_t *listed) {
    Investigation *investigation = following->investigation;
    Call *call = investigation->call;
    const char *id = arena_format(investigation->arena, "%" PRIu64, field_number(listed, "id"));
    Error error;
    const json_t *stored = field_item(
        ask_extract(following, holder, json_pack("{s[s]}", "member", id), &error), "members", 0);
    if (is_known(following, field_text(stored, "sha256"))) return;
    Holder child = {.depth = holder->depth + 1,
                    .path = arena_format(investigation->arena, "%s%s%.200s", holder->path,
                                         holder->depth ? " > " : "", field_text(listed, "name")),
                    .offset =
                        holder->depth ? holder->offset : field_address(listed, "file_offset")};
    json_t *entry = child.entry = append_object(investigation->report, "children");
    put_text(entry, "member", child.path);
    put_copy(entry, "kind", listed);
    put_copy(entry, "role", listed);
    put_copy(entry, "how", listed);
    put_copy(entry, "routine", listed);
    put_address(entry, "file_offset", child.offset);
    put_text(entry, "parent", holder->binary.sha256);
    if (!stored || !store_find(call->backend->store, &call->settings->roots,
                               field_text(stored, "sha256"), &child.binary, &error)) {
        put_text(entry, "error", error.message);
        following->lost++;
        return;
    }
    put_text(entry, "sha256", child.binary.sha256);
    put_number(entry, "size", child.binary.size);
    following->bytes += child.binary.size;
    vec_push(investigation->arena, &following->holders, child);
    examine_child(following, &child);
}

static void follow_members(Following *following, Holder holder) {
    Investigation *investigation = following->investigation;
    Error error;
    const json_t *listing =
        ask_extract(following, &holder, json_pack("{si}", "limit", MOST_CHILDREN), &error);
    if (!listing) {
        following->lost++;
        append_format(investigation->report, "limitations",
                      "The files in %.12s could not be listed: %s.", holder.binary.sha256,
                      error.message);
    }
    if (holder.entry) put_count(holder.entry, "members", field_number(listing, "total"));
    const json_t *roles = json_object_get(listing, "roles");
    TextVec names = words_split(investigation->arena, followed_roles, '|');
    uint64_t waiting = 0;
    vec_each (role, &names) waiting += field_number(roles, *role);
    following->libraries += field_number(roles, "library");
    field_each (member, listing, "members") {
        if (!words_contain(followed_roles, field_text(member, "role")) || !waiting ||
            holder.depth == MOST_DEPTH || following->attempts == MOST_CHILDREN ||
            following->bytes + field_number(member, "size") > MOST_BYTES ||
            !watch_allows(investigation->call->caller->watch, &error))
            continue;
        waiting--;
        following->attempts++;
        follow_member(following, &holder, member);
    }
    following->passed_over += waiting;
}

Carried following_run(Investigation *investigation, Examiner *examine) {
    Call *call = investigation->call;
    Following following = {investigation, examine};
    Behavior *carrying = &following.carried.carrying;
    *carrying = (Behavior){"Carries a file that is suspicious or malicious",
                           .weight = WEIGHT_STRONG, .source = SOURCE_CHILDREN};
    vec_push(investigation->arena, &carrying->attack, "T1027.009");
    following.carried.indicators = json_array();
    following.carried.guesses = json_array();
    vec_push(investigation->arena, &following.holders, {call->binary, .path = ""});
    for (uint32_t i = 0; i < following.holders.count; i++) {
        follow_members(&following, following.holders.items[i]);
        Error ignored;
        if (i)
            pool_evict(call->backend->pool, &following.holders.items[i].binary, call->caller->watch,
                       &ignored);
    }
    if (following.lost)
        note_gap(&following, true, "Files in it that could not be opened: %" PRIu64 ".",
                 following.lost);
    if (following.unjudged)
        note_gap(&following, true, "Files in it that could not be read whole: %" PRIu64 ".",
                 following.unjudged);
    if (following.passed_over)
        note_gap(&following, true,
                 "Programs, scripts and archives in it that were not followed: %" PRIu64
                 ". Triage takes %d files and %d MiB, to a depth of %d; extract gives more.",
                 following.passed_over, MOST_CHILDREN, MOST_BYTES >> 20, MOST_DEPTH);
    if (following.libraries)
        note_gap(&following, true,
                 "Members that were taken for libraries by their names, and not read: %" PRIu64 ".",
                 following.libraries);
    return following.carried;
}
