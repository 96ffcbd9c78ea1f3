#include "front/triage/following.h"

#include <inttypes.h>

#include "base/words.h"
#include "front/triage/verdicts.h"

enum { MOST_DEPTH = 3, MOST_CHILDREN = 16, MOST_BYTES = 256 << 20, MOST_INDICATORS = 24 };

static const char followed_roles[] = "entry|logic|program|script|archive|locked";

typedef struct {
    Binary binary;
    unsigned depth;
    const char *path;   /* The names of the members that lead to it. */
    const char *offset; /* Of the first of them, in the sample. */
    json_t *entry;      /* Under "children"; NULL for the sample. */
} Holder;

typedef struct {
    Investigation *investigation;
    Examiner *examine;
    VEC(Holder) holders; /* The sample, and then each child. */
    unsigned attempts;
    uint64_t bytes, passed_over, libraries;
} Following;

static size_t rank(const json_t *report) {
    return verdicts_rank(field_text(report, "verdict"));
}

static bool is_alarming(const json_t *report) {
    return verdicts_is_alarming(field_text(report, "verdict"));
}

/* A child's addresses mean nothing in the sample, so they are kept apart, under `child`. */
static void take_indicators(Investigation *investigation, const json_t *report, const char *path) {
    field_each (found, report, "indicators") {
        const char *value = arena_format(investigation->arena, "%s", field_text(found, "value"));
        if (found_index >= MOST_INDICATORS ||
            text_map_get(&investigation->indicators, value) != NONE)
            continue;
        text_map_put(investigation->arena, &investigation->indicators, value, 0);
        json_t *indicator = append_object(investigation->report, "indicators"),
               *child = json_object();
        static const char *const own[] = {"type", "value", "grounded", "how"}, *const placing[] = {
                                                                                   "addr",
                                                                                   "file_offset",
                                                                                   "function"};
        for (size_t i = 0; i < COUNT_OF(own); i++) put_copy(indicator, own[i], found);
        put_copy(child, "sha256", report);
        put_text(child, "member", path);
        for (size_t i = 0; i < COUNT_OF(placing); i++) put_copy(child, placing[i], found);
        json_object_set_new(indicator, "child", child);
    }
}

static void sum_up(json_t *entry, const json_t *report) {
    static const char *const fields[] = {"description", "traits", "verdict", "confidence",
                                         "summary"};
    for (size_t i = 0; i < COUNT_OF(fields); i++) put_copy(entry, fields[i], report);
    field_each (behavior, report, "behaviors") {
        if (field_flag(behavior, "strong"))
            json_array_append(put_list(entry, "behaviors"), behavior);
    }
}

static void examine_child(Following *following, const Holder *child) {
    json_t *entry = child->entry;
    Investigation *parent = following->investigation,
                  own = investigation_branch(parent, &child->binary);
    if (following->examine(&own)) {
        sum_up(entry, own.report);
        /* The paths and hosts of every ordinary program in an installer would bury the rest. */
        if (is_alarming(own.report) || !field_is(entry, "role", "program"))
            take_indicators(parent, own.report, child->path);
    } else {
        put_text(entry, "error", own.failure.message);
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
                    .offset = holder->depth ? holder->offset : field_text(listed, "file_offset")};
    json_t *entry = child.entry = append_object(investigation->report, "children");
    put_text(entry, "member", child.path);
    put_copy(entry, "kind", listed);
    put_copy(entry, "role", listed);
    put_text(entry, "file_offset", child.offset);
    put_text(entry, "parent", holder->binary.sha256);
    if (!stored || !store_find(call->backend->store, &call->settings->roots,
                               field_text(stored, "sha256"), &child.binary, &error)) {
        put_text(entry, "error", error.message);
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
    const char *whose =
        holder.depth ? arena_format(investigation->arena, "In %s: ", holder.path) : "";
    if (!listing) {
        append_format(investigation->report, "limitations",
                      "%sThe files that it carries could not be listed: %s.", whose, error.message);
        investigation->has_unread_children = true;
    }
    field_each (limitation, listing, "limitations") {
        append_format(investigation->report, "limitations", "%s%s", whose, item_text(limitation));
        investigation->has_unread_children = true;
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

void following_run(Investigation *investigation, Examiner *examine) {
    Call *call = investigation->call;
    Following following = {investigation, examine};
    vec_push(investigation->arena, &following.holders, {call->binary, .path = ""});
    for (uint32_t i = 0; i < following.holders.count; i++) {
        follow_members(&following, following.holders.items[i]);
        Error ignored;
        if (i)
            pool_evict(call->backend->pool, &following.holders.items[i].binary, call->caller->watch,
                       &ignored);
    }
    investigation->has_unread_children |= following.passed_over > 0;
    if (following.passed_over)
        append_format(investigation->report, "limitations",
                      "Programs, scripts and archives in it that were not followed: %" PRIu64
                      ". Triage takes %d files and %d MiB, to a depth of %d; extract gives more.",
                      following.passed_over, MOST_CHILDREN, MOST_BYTES >> 20, MOST_DEPTH);
    if (following.libraries)
        append_format(investigation->report, "limitations",
                      "Members that were taken for libraries by their names, and not read: %" PRIu64
                      ".",
                      following.libraries);
}

void following_weigh(Investigation *investigation) {
    json_t *report = investigation->report;
    const json_t *worst = report;
    bool has_unread = investigation->has_unread_children;
    field_each (child, report, "children") {
        has_unread |= field_has(child, "error");
        /* An archive is unknown only for being no program. Its members speak for it. */
        bool is_opened = field_is(child, "role", "archive") && field_has(child, "members");
        if (rank(child) > rank(worst) && (is_alarming(child) || !is_opened)) worst = child;
        if (!is_alarming(child)) continue;
        investigation_cite(investigation_behavior(investigation,
                                                  "Carries a file that is suspicious or malicious",
                                                  "T1027.009", WEIGHT_STRONG),
                           child,
                           arena_format(investigation->arena, "%s is %s",
                                        field_text(child, "member"), field_text(child, "verdict")));
    }
    if (worst != report) {
        /* The member's name stays out of this, since a summary is read as our own words. */
        put_format(report, "summary", "It carries the file %.12s, whose verdict is %s: %s",
                   field_text(worst, "sha256"), field_text(worst, "verdict"),
                   field_text(worst, "summary"));
        put_copy(report, "verdict", worst);
        put_copy(report, "confidence", worst);
    } else if (field_is(report, "format", "raw") && field_is(report, "verdict", "unknown") &&
               field_count(report, "children") && !field_count(report, "opinions")) {
        put_text(report, "summary",
                 "It is an archive, and none of the files in it that were read is suspicious.");
    } else if (has_unread && field_is(report, "verdict", "benign")) {
        put_text(report, "verdict", "unknown");
        put_fraction(report, "confidence", 0.3);
        put_text(report, "summary",
                 "No verdict can be given, since it carries files that were not read.");
    }
}
