/* Behaviours that rules find, grouped by rule. */
#include <inttypes.h>

#include "engine/evidence/capabilities/match.h"
#include "engine/query/describe.h"
#include "engine/query/target.h"

enum { MATCHES_GIVEN = 3, PROBLEMS_GIVEN = 50 };

static void put_evidence(Request *request, json_t *item, const RuleSet *set, const Match *found) {
    const Program *program = sample_program(request->sample);
    vec_each (hit, &found->evidence) {
        json_t *evidence = append_object(item, "evidence");
        uint32_t function =
            hit->is_file_offset ? NONE : program_function_containing(program, hit->address);
        put_address(evidence, hit->is_file_offset ? "file_offset" : "addr", hit->address);
        if (function != NONE) put_text(evidence, "function", describe_function(request, function));
        put_text(evidence, "text", match_describe_hit(set, hit, request->arena));
    }
    /* A rule can hold through what is absent. */
    if (!found->evidence.count)
        put_address(append_object(item, "evidence"), "addr",
                    found->function == NONE && request->image->has_entry ? request->image->entry
                                                                         : found->address);
}

typedef struct {
    const Rule *rule;
    VEC(const Match *) matches;
} Group;

static int by_weight(const void *left, const void *right) {
    const Rule *a = ((const Group *)left)->rule, *b = ((const Group *)right)->rule;
    int order = COMPARE(2 * b->convicts + b->is_strong, 2 * a->convicts + a->is_strong);
    if (!order) order = strcmp(a->namespace, b->namespace);
    return order ? order : strcmp(a->name, b->name);
}

static void put_group(Request *request, const RuleSet *set, const Group *group, bool wants_all) {
    const Rule *rule = group->rule;
    json_t *item = append_object(request->result, "capabilities");
    put_text(item, "name", rule->name);
    put_text(item, "namespace", rule->namespace);
    put_list(item, "attack");
    put_sentences(item, "attack", &rule->attack);
    put_sentences(item, "mbc", &rule->mbc);
    put_flag(item, "strong", rule->is_strong);
    put_flag(item, "malicious", rule->convicts);
    if (!rule->is_built_in) put_text(item, "source", rule->path);
    put_number(item, "matches", group->matches.count);
    for (uint32_t i = 0; i < group->matches.count && (wants_all || i < MATCHES_GIVEN); i++) {
        const Match *found = group->matches.items[i];
        put_evidence(request, item, set, found);
        if (!wants_all || found->function == NONE) continue;
        append_format(item, "functions", "0x%" PRIx64,
                      request->sample->program.functions.items[found->function].address);
    }
}

static bool fits_filter(const Rule *rule, const char *filter) {
    bool fits = strcasestr(rule->name, filter) || strcasestr(rule->namespace, filter);
    vec_each (id, &rule->attack) fits |= strcasestr(*id, filter) != NULL;
    return fits;
}

static bool has_usable_rule(const RuleSet *set, const char *path) {
    vec_each (index, &set->by_rank) {
        const Rule *rule = &set->rules.items[*index];
        if (rule->name && text_equal(rule->path, path)) return true;
    }
    return false;
}

/* Those of the user's files first, so that a downloaded set cannot crowd them out. */
static void put_problems(Request *request, const RuleSet *set) {
    TextMap own = {0};
    field_each (file, request->arguments, "sources") {
        if (field_flag(file, "own"))
            text_map_put(request->arena, &own, field_text(file, "path"), 0);
    }
    uint32_t given = 0;
    for (int pass = 0; pass < 2; pass++) {
        vec_each (problem, &set->problems) {
            bool is_own = text_map_get(&own, problem->path) != NONE;
            if (is_own != (pass == 0) || given == PROBLEMS_GIVEN) continue;
            given++;
            json_t *item = append_object(request->result, "broken_rules");
            put_text(item, "path", problem->path);
            put_number(item, "line", problem->line);
            put_text(item, "error", problem->message);
            put_flag(item, "whole_file", !has_usable_rule(set, problem->path));
        }
    }
    put_count(request->result, "more_broken_rules", set->problems.count - given);
}

bool answer_capabilities(Request *request) {
    const json_t *arguments = request->arguments;
    uint32_t only = NONE, in_runtime = 0;
    if (field_has(arguments, "target") &&
        !target_function(request, field_text(arguments, "target"), &only))
        return false;
    const Matched *kept = sample_match_rules(request->sample, request->arguments);
    const Recognition *library = sample_program(request->sample)->library;
    VEC(Group) groups = {0};
    Map by_rule = {0};
    vec_each (item, &kept->matches.matches) {
        const Match *found = *item;
        const Rule *rule = &kept->set->rules.items[found->rule];
        if ((only != NONE && found->function != only) ||
            !fits_filter(rule, field_text(arguments, "filter")))
            continue;
        if (only == NONE && match_is_librarys(library, rule, found) &&
            !field_flag(arguments, "runtime")) {
            in_runtime++;
            continue;
        }
        if (map_get(&by_rule, found->rule) == NONE) {
            map_put(request->arena, &by_rule, found->rule, groups.count);
            vec_push(request->arena, &groups, {rule});
        }
        vec_push(request->arena, &groups.items[map_get(&by_rule, found->rule)].matches, found);
    }
    vec_sort(&groups, by_weight);
    Window window = window_of(arguments);
    for (uint64_t i = window.first; i < MIN(window.end, groups.count); i++)
        put_group(request, kept->set, &groups.items[i], field_flag(arguments, "all"));
    put_window(request->result, "capabilities", window, groups.count);
    put_count(request->result, "in_runtime", in_runtime);
    put_problems(request, kept->set);
    put_code_limitations(request);
    put_hidden_limitations(request);
    return true;
}
