/* Orders rules by what they need, and indexes each by the rarest features that it cannot hold
 * without, so that a piece of code is only tried against the few rules that might match it. */
#include "engine/evidence/capabilities/rules.h"

#include "base/text.h"
#include "engine/evidence/capabilities/patterns.h"

enum { UNRANKED = NONE - 1, BEING_RANKED = NONE - 2 };

void rules_complain(RuleSet *set, const char *path, uint32_t line, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vec_push(&set->arena, &set->problems,
             {path, line, arena_vformat(&set->arena, format, arguments)});
    va_end(arguments);
}

uint32_t rules_intern(RuleSet *set, FeatureKind kind, const char *text) {
    uint32_t index = rules_text(set, kind, text);
    if (index != NONE) return index;
    vec_push(&set->arena, &set->features, {kind, arena_text(&set->arena, text, strlen(text))});
    text_map_put(&set->arena, &set->by_text[kind], vec_last(&set->features).text,
                 set->features.count - 1);
    return set->features.count - 1;
}

static void give(RuleSet *set, uint32_t rule, const char *name) {
    uint32_t feature = rules_text(set, FEATURE_MATCH, name);
    if (feature == NONE) return;
    vec_push(&set->arena, &set->features.items[feature].producers, rule);
    vec_push(&set->arena, &set->rules.items[rule].gives, feature);
}

static void link_names(RuleSet *set, uint32_t index) {
    Rule *rule = &set->rules.items[index];
    bool is_replaced = rule->name && text_map_get(&set->by_name, rule->name) != index;
    rule->rank = is_replaced ? NONE : UNRANKED;
    if (!rule->name || is_replaced) return;
    give(set, index, rule->name);
    char *namespace = arena_format(&set->arena, "%s", rule->namespace);
    for (char *end = strchr(namespace, 0); end; end = strrchr(namespace, '/')) {
        *end = 0;
        give(set, index, namespace);
    }
}

static bool rank_rule(RuleSet *set, uint32_t index, unsigned depth);

/* Ranks the rules that a node needs, and gives the name of one that cannot be had; or NULL. */
static const char *rank_needs(RuleSet *set, const RuleNode *node, unsigned depth) {
    vec_each (child, &node->children) {
        const char *missing = rank_needs(set, *child, depth);
        if (missing) return missing;
    }
    if (node->kind != NODE_COUNT) return NULL;
    const Feature *feature = &set->features.items[node->feature];
    bool is_available = feature->kind != FEATURE_MATCH;
    vec_each (producer, &feature->producers) is_available |= rank_rule(set, *producer, depth + 1);
    return is_available ? NULL : feature->text;
}

static bool rank_rule(RuleSet *set, uint32_t index, unsigned depth) {
    Rule *rule = &set->rules.items[index];
    if (rule->rank != UNRANKED || depth > DEEPEST_RULE) return rule->rank < BEING_RANKED;
    rule->rank = BEING_RANKED;
    const char *missing = rank_needs(set, rule->root, depth);
    /* A subscope, whose name starts with a line break, has made its own complaint. */
    if (missing && *missing != '\n')
        rules_complain(set, rule->path, rule->line,
                       "it needs \"%s\", which is missing, broken or needs it in turn", missing);
    rule->rank = missing ? NONE : set->by_rank.count;
    if (!missing) vec_push(&set->arena, &set->by_rank, index);
    return !missing;
}

typedef struct {
    IndexVec features; /* The node cannot hold unless one of them is present, */
    uint64_t cost;     /* which happens about this often. */
} Triggers;

#define ALWAYS ((uint64_t)1 << 40)

static uint64_t commonness(const Feature *feature) {
    switch (feature->kind) {
    case FEATURE_MNEMONIC: return 300;
    case FEATURE_CHARACTERISTIC: return 100;
    case FEATURE_OFFSET: return 200;
    case FEATURE_NUMBER: return strlen(feature->text) <= strlen("0x100") ? 200 : 2;
    case FEATURE_MATCH: return 20;
    default: return 1;
    }
}

static Triggers triggers_of(const RuleSet *set, const RuleNode *node, Arena *arena) {
    Triggers all = {0}, best = {.cost = ALWAYS};
    if (node->kind == NODE_NOT || !node->least) return best;
    if (node->kind == NODE_COUNT) {
        vec_push(arena, &all.features, node->feature);
        all.cost = commonness(&set->features.items[node->feature]);
    }
    vec_each (child, &node->children) {
        Triggers own = triggers_of(set, *child, arena);
        if (own.cost < best.cost) best = own;
        vec_each (feature, &own.features) vec_push(arena, &all.features, *feature);
        all.cost = MIN(all.cost + own.cost, ALWAYS);
    }
    return node->kind == NODE_SOME && node->least == node->children.count ? best : all;
}

RuleSet *rules_compile(const Image *image, const RuleSource *sources, size_t count) {
    Arena arena = {0}, scratch = {0};
    RuleSet *set = arena_new(&arena, RuleSet, 1);
    set->arena = arena;
    set->image = image;
    for (size_t i = 0; i < count; i++) rules_read(set, &sources[i]);
    for (uint32_t i = 0; i < set->rules.count; i++) link_names(set, i);
    for (uint32_t i = 0; i < set->rules.count; i++) rank_rule(set, i, 0);
    vec_each (index, &set->by_rank) {
        const Rule *rule = &set->rules.items[*index];
        Triggers triggers = triggers_of(set, rule->root, &scratch);
        if (triggers.cost == ALWAYS) {
            vec_push(&set->arena, &set->unconditional[rule->level], *index);
            continue;
        }
        vec_each (feature, &triggers.features)
            vec_push(&set->arena, &set->features.items[*feature].triggered, *index);
    }
    patterns_index(set);
    arena_free(&scratch);
    return set;
}

void rules_free(RuleSet *set) {
    if (!set) return;
    patterns_free(set);
    Arena arena = set->arena;
    arena_free(&arena);
}
