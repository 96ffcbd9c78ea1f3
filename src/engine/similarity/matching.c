/* Names and identical code give the first pairs. Then, round after round, each function that is
 * left is described by its own features and by its paired callers, callees and neighbours; two
 * functions pair if each is clearly the other's best. The bar falls only when a round finds
 * nothing. */
#include "engine/similarity/matching.h"

#include <math.h>

#include "base/map.h"

enum { SHORTEST_UNIQUE = 8, RAREST_ONLY = 12, MOST_CANDIDATES = 48, MOST_ROUNDS = 120 };
enum { MOST_CALLERS = 200 };

static const float class_weights[] = {
    [CLASS_OF_CODE] = 1, [CLASS_OF_NUMBER] = 1, [CLASS_OF_USE] = 5, [CLASS_OF_CONTEXT] = 1};

/* The least score, and how far ahead of the next best it must be. */
static const struct {
    float score, lead;
} bars[] = {{0.8f, 0.15f}, {0.65f, 0.12f}, {0.5f, 0.1f}, {0.42f, 0.06f}, {0.33f, 0.1f}};

typedef enum {
    CALLS,
    CALLED_BY,
    FOLLOWS,
    PRECEDES,
    AFTER_IN_TABLE,
    BEFORE_IN_TABLE,
    CALLED_AFTER
} Relation;

typedef struct {
    uint32_t best;
    float score, second;
} Choice;

typedef struct {
    Matching matching;
    Map frequency;   /* Of each feature, in both builds. */
    float *rarities; /* For each frequency. */
    Arena lasting;
    Map likenesses; /* The bits of each that was worked out, since every round asks again. */

    /* For one round. */
    Arena round;
    IndexVec *contexts[2];
    Choice *choices[2];
} Matcher;

static const Fingerprint *print_of(const Matcher *matcher, unsigned side, uint32_t function) {
    return &matcher->matching.prints[side]->items[function];
}

static bool is_free(const Matcher *matcher, unsigned side, uint32_t function) {
    return matcher->matching.pairings[side][function].partner == NONE;
}

static float weight_of(const Matcher *matcher, uint32_t feature) {
    if (feature % 4 == CLASS_OF_CONTEXT) return 1;
    return class_weights[feature % 4] * matcher->rarities[map_get(&matcher->frequency, feature)];
}

typedef struct {
    float shared, all;
} Overlap;

static Overlap overlap_of(const Matcher *matcher, const IndexVec *a, const IndexVec *b) {
    Overlap overlap = {0};
    for (uint32_t i = 0, k = 0; i < a->count || k < b->count;) {
        int order = i == a->count ? 1 : k == b->count ? -1 : COMPARE(a->items[i], b->items[k]);
        float weight = weight_of(matcher, order <= 0 ? a->items[i] : b->items[k]);
        overlap.all += weight;
        overlap.shared += order ? 0 : weight;
        i += order <= 0;
        k += order >= 0;
    }
    return overlap;
}

static uint64_t identity_of(const Fingerprint *print) {
    uint64_t hash = print->code_hash;
    vec_each (use, &print->uses) hash = map_mix(hash, map_hash_bytes(*use, strlen(*use)));
    return hash;
}

static float likeness(const Matcher *matcher, uint32_t old, uint32_t new) {
    const Fingerprint *a = print_of(matcher, OLD, old), *b = print_of(matcher, NEW, new);
    Overlap overlap = overlap_of(matcher, &a->features, &b->features);
    float share = overlap.all > 0 ? 2 * overlap.shared / (overlap.all + overlap.shared) : 0;
    return a->code_hash == b->code_hash ? (1 + share) / 2 : 0.95f * share;
}

static float remembered_likeness(Matcher *matcher, uint32_t old, uint32_t new) {
    enum { MOST_REMEMBERED = 1 << 22 };
    uint64_t key = (uint64_t)old << 32 | new;
    union {
        uint32_t bits;
        float value;
    } known = {map_get(&matcher->likenesses, key)};
    if (known.bits != NONE) return known.value;
    known.value = likeness(matcher, old, new);
    if (matcher->likenesses.count < MOST_REMEMBERED)
        map_put(&matcher->lasting, &matcher->likenesses, key, known.bits);
    return known.value;
}

static void pair(Matcher *matcher, uint32_t old, uint32_t new, const char *by, float confidence) {
    bool is_same =
        identity_of(print_of(matcher, OLD, old)) == identity_of(print_of(matcher, NEW, new));
    float similarity = is_same ? 1 : fminf(likeness(matcher, old, new) / 0.95f, 0.99f);
    matcher->matching.pairings[OLD][old] = (Pairing){new, similarity, confidence, by};
    matcher->matching.pairings[NEW][new] = (Pairing){old, similarity, confidence, by};
}

static uint64_t name_key(const Fingerprint *print) {
    return print->name_hash ? print->name_hash + print->is_import : 0;
}

static uint64_t code_key(const Fingerprint *print) {
    return print->instruction_count >= SHORTEST_UNIQUE ? identity_of(print) : 0;
}

/* Pairs those whose key, which is not 0, occurs once in each build. */
static void pair_unique(Matcher *matcher, uint64_t (*key_of)(const Fingerprint *), const char *by) {
    enum { SEVERAL = NONE - 1 };
    Arena scratch = {0};
    Map holders[2] = {0};
    for (unsigned side = OLD; side <= NEW; side++) {
        for (uint32_t i = 0; i < matcher->matching.prints[side]->count; i++) {
            uint64_t key = is_free(matcher, side, i) ? key_of(print_of(matcher, side, i)) : 0;
            if (key)
                map_put(&scratch, &holders[side], key,
                        map_get(&holders[side], key) == NONE ? i : SEVERAL);
        }
    }
    for (uint32_t old = 0; old < matcher->matching.prints[OLD]->count; old++) {
        uint64_t key = key_of(print_of(matcher, OLD, old));
        uint32_t new = map_get(&holders[NEW], key);
        if (map_get(&holders[OLD], key) == old && new < SEVERAL) pair(matcher, old, new, by, 1);
    }
    arena_free(&scratch);
}

static bool are_twins(const Matcher *matcher, uint32_t old, uint32_t new) {
    const Fingerprint *a = print_of(matcher, OLD, old), *b = print_of(matcher, NEW, new);
    return is_free(matcher, OLD, old) && is_free(matcher, NEW, new) && name_key(a) == name_key(b) &&
           identity_of(a) == identity_of(b);
}

/* Templates make many copies of one function, which only their order tells apart. So a stretch
 * between two pairs is paired in order, if it has the same code throughout in both builds. Those
 * under `shortest` are left: short ones are alike by chance, and their callers know better. */
static void pair_stretches(Matcher *matcher, uint32_t shortest) {
    const Pairing *pairings = matcher->matching.pairings[OLD];
    uint32_t old_count = matcher->matching.prints[OLD]->count,
             new_count = matcher->matching.prints[NEW]->count;
    for (uint32_t first = 0, end; first < old_count; first = end + 1) {
        for (end = first; end < old_count && is_free(matcher, OLD, end);) end++;
        uint32_t new_first = first ? pairings[first - 1].partner + 1 : 0,
                 new_end = end < old_count ? pairings[end].partner : new_count;
        bool is_same = new_first <= new_end && new_end - new_first == end - first;
        for (uint32_t i = 0; is_same && i < end - first; i++)
            is_same = are_twins(matcher, first + i, new_first + i);
        for (uint32_t i = 0; is_same && i < end - first; i++) {
            if (print_of(matcher, OLD, first + i)->instruction_count >= shortest)
                pair(matcher, first + i, new_first + i, "code", 0.9f);
        }
    }
}

/* A pair is known by its old function's number, in both builds. */
static void add_relation(Matcher *matcher, unsigned side, IndexVec *context, Relation relation,
                         uint32_t other, uint32_t detail) {
    if (other >= matcher->matching.prints[side]->count || is_free(matcher, side, other)) return;
    uint32_t name = side == OLD ? other : matcher->matching.pairings[side][other].partner;
    vec_push(&matcher->round, context,
             feature_of(CLASS_OF_CONTEXT, map_mix(map_mix(map_mix(1, relation), name), detail)));
}

static void describe_contexts(Matcher *matcher, unsigned side) {
    const FingerprintVec *prints = matcher->matching.prints[side];
    IndexVec *contexts = matcher->contexts[side] =
        arena_new(&matcher->round, IndexVec, prints->count);
    for (uint32_t i = 0; i < prints->count; i++) {
        const IndexVec *callees = &prints->items[i].callees;
        /* Of a caller's callees that look alike, the order tells which is which. */
        for (uint32_t k = 0; k < callees->count && !is_free(matcher, side, i); k++) {
            uint32_t callee = callees->items[k];
            if (is_free(matcher, side, callee) && contexts[callee].count < MOST_CALLERS) {
                add_relation(matcher, side, &contexts[callee], CALLED_BY, i, 0);
                uint32_t before = k ? callees->items[k - 1] : i;
                add_relation(matcher, side, &contexts[callee], CALLED_AFTER, before,
                             side == OLD ? i : matcher->matching.pairings[side][i].partner);
            }
        }
        if (!is_free(matcher, side, i)) continue;
        vec_each (callee, callees) add_relation(matcher, side, &contexts[i], CALLS, *callee, 0);
        vec_each (fellow, &prints->items[i].fellows)
            add_relation(matcher, side, &contexts[i],
                         *fellow % 2 ? BEFORE_IN_TABLE : AFTER_IN_TABLE, *fellow / 2, 0);
        add_relation(matcher, side, &contexts[i], FOLLOWS, i - 1, 0);
        add_relation(matcher, side, &contexts[i], PRECEDES, i + 1, 0);
    }
    for (uint32_t i = 0; i < prints->count; i++) vec_sort(&contexts[i], vec_by_index);
}

/* Both name several strings or imports, and none in common. */
static bool have_other_business(const Fingerprint *a, const Fingerprint *b) {
    for (uint32_t i = 0, k = 0; i < a->uses.count && k < b->uses.count;) {
        int order = strcmp(a->uses.items[i], b->uses.items[k]);
        if (!order) return false;
        order < 0 ? i++ : k++;
    }
    return MIN(a->uses.count, b->uses.count) >= 2;
}

static float score_of(Matcher *matcher, uint32_t old, uint32_t new) {
    const Fingerprint *a = print_of(matcher, OLD, old), *b = print_of(matcher, NEW, new);
    if (a->is_import != b->is_import) return 0;
    Overlap context =
        overlap_of(matcher, &matcher->contexts[OLD][old], &matcher->contexts[NEW][new]);
    float code = remembered_likeness(matcher, old, new);
    /* Little context counts for little, and so does little code. */
    float of_context = context.all / (context.all + 2);
    float size = (float)MIN(a->instruction_count, b->instruction_count),
          of_code = 1.5f * size / (size + 6);
    float share = context.all > 0 ? 2 * context.shared / (context.all + context.shared) : 0;
    float score = (of_code * code + of_context * share) / (of_code + of_context + 0.05f);
    if (have_other_business(a, b)) score -= 0.2f;
    /* Two functions that the files name differently are one only if it was plainly renamed. */
    return a->name_hash && b->name_hash && a->name_hash != b->name_hash ? score - 0.3f : score;
}

static void consider(Choice *choice, uint32_t other, float score) {
    if (score > choice->score) {
        *choice = (Choice){other, score, choice->score};
    } else {
        choice->second = fmaxf(choice->second, score);
    }
}

typedef struct {
    uint32_t function;
    uint32_t earlier; /* The feature's posting before this one, or NONE. */
    uint32_t count;   /* Of this one and those before. */
} Posting;

/* For each feature, the first few of the new functions that have it and no partner. */
typedef struct {
    Map latest;
    VEC(Posting) all;
} Postings;

static void post(Postings *postings, const IndexVec *features, uint32_t new, Arena *arena) {
    vec_each (feature, features) {
        uint32_t earlier = map_get(&postings->latest, *feature);
        uint32_t count = earlier == NONE ? 0 : postings->all.items[earlier].count;
        if (count > RAREST_ONLY) continue;
        map_put(arena, &postings->latest, *feature, postings->all.count);
        vec_push(arena, &postings->all, {new, earlier, count + 1});
    }
}

static Postings index_new(Matcher *matcher) {
    Postings postings = {0};
    for (uint32_t new = 0; new < matcher->matching.prints[NEW]->count; new ++) {
        if (!is_free(matcher, NEW, new)) continue;
        post(&postings, &print_of(matcher, NEW, new)->features, new, &matcher->round);
        post(&postings, &matcher->contexts[NEW][new], new, &matcher->round);
    }
    return postings;
}

typedef struct {
    uint64_t order;
    uint32_t function;
} Candidate;

/* Those that share the most of its rare features. `votes` is all zeros before and after. */
static IndexVec candidates_for(Matcher *matcher, const Postings *postings, uint32_t old,
                               uint32_t *votes, Arena *scratch) {
    const IndexVec *lists[] = {&print_of(matcher, OLD, old)->features,
                               &matcher->contexts[OLD][old]};
    IndexVec found = {0};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        vec_each (feature, lists[i]) {
            uint32_t at = map_get(&postings->latest, *feature);
            uint32_t count = at == NONE ? 0 : postings->all.items[at].count;
            for (; at != NONE && count <= RAREST_ONLY; at = postings->all.items[at].earlier) {
                uint32_t new = postings->all.items[at].function;
                if (!votes[new]) vec_push(scratch, &found, new);
                votes[new] += (i ? 3 : 1) * (RAREST_ONLY / count);
            }
        }
    }
    VEC(Candidate) ranked = {0};
    vec_each (new, &found) {
        vec_push(scratch, &ranked, {(uint64_t)~votes[*new] << 32 | *new, *new});
        votes[*new] = 0;
    }
    vec_sort(&ranked, vec_by_key);
    found.count = MIN(found.count, MOST_CANDIDATES);
    for (uint32_t i = 0; i < found.count; i++) found.items[i] = ranked.items[i].function;
    return found;
}

static void weigh_candidates(Matcher *matcher) {
    arena_free(&matcher->round);
    for (unsigned side = OLD; side <= NEW; side++) {
        describe_contexts(matcher, side);
        matcher->choices[side] =
            arena_new(&matcher->round, Choice, matcher->matching.prints[side]->count);
    }
    Postings postings = index_new(matcher);
    uint32_t *votes = arena_new(&matcher->round, uint32_t, matcher->matching.prints[NEW]->count);
    for (uint32_t old = 0; old < matcher->matching.prints[OLD]->count; old++) {
        if (!is_free(matcher, OLD, old)) continue;
        Arena scratch = {0};
        IndexVec candidates = candidates_for(matcher, &postings, old, votes, &scratch);
        vec_each (new, &candidates) {
            float score = score_of(matcher, old, *new);
            consider(&matcher->choices[OLD][old], *new, score);
            consider(&matcher->choices[NEW][*new], old, score);
        }
        arena_free(&scratch);
    }
}

static uint32_t pair_clear_choices(Matcher *matcher, size_t bar) {
    uint32_t count = 0;
    for (uint32_t old = 0; old < matcher->matching.prints[OLD]->count; old++) {
        Choice forth = matcher->choices[OLD][old];
        if (forth.score < bars[bar].score) continue;
        Choice back = matcher->choices[NEW][forth.best];
        float lead = forth.score - fmaxf(forth.second, back.second);
        if (back.best != old || lead < bars[bar].lead) continue;
        pair(matcher, old, forth.best, "likeness",
             fminf(0.99f, 0.3f + 0.5f * forth.score + 0.5f * lead));
        count++;
    }
    return count;
}

/* A function that now calls another has changed, though its own instructions have not. */
static void compare_callees(Matcher *matcher) {
    Pairing *const *pairings = matcher->matching.pairings;
    for (uint32_t old = 0; old < matcher->matching.prints[OLD]->count; old++) {
        Pairing *pairing = &pairings[OLD][old];
        if (pairing->partner == NONE || pairing->similarity < 1) continue;
        const IndexVec *before = &print_of(matcher, OLD, old)->callees,
                       *after = &print_of(matcher, NEW, pairing->partner)->callees;
        bool is_same = before->count == after->count;
        for (uint32_t i = 0; is_same && i < before->count; i++) {
            uint32_t partner = pairings[OLD][before->items[i]].partner;
            is_same = partner == NONE ? is_free(matcher, NEW, after->items[i])
                                      : partner == after->items[i];
        }
        if (!is_same) pairing->similarity = pairings[NEW][pairing->partner].similarity = 0.99f;
    }
}

static void weigh_features(Matcher *matcher) {
    Arena *arena = &matcher->lasting;
    const FingerprintVec *const *prints = matcher->matching.prints;
    uint32_t highest = 0;
    for (unsigned side = OLD; side <= NEW; side++) {
        vec_each (print, prints[side]) {
            vec_each (feature, &print->features) {
                uint32_t count = map_get(&matcher->frequency, *feature);
                count = count == NONE ? 1 : count + 1;
                map_put(arena, &matcher->frequency, *feature, count);
                highest = MAX(highest, count);
            }
        }
    }
    float total = (float)prints[OLD]->count + (float)prints[NEW]->count;
    matcher->rarities = arena_new(arena, float, (size_t)highest + 1);
    for (uint32_t count = 1; count <= highest; count++)
        matcher->rarities[count] = 0.5f + logf(total / (float)count);
}

Matching matching_find(const FingerprintVec *old, const FingerprintVec *new, Arena *arena) {
    Matcher matcher = {{{old, new}}};
    for (unsigned side = OLD; side <= NEW; side++) {
        uint32_t count = matcher.matching.prints[side]->count;
        matcher.matching.pairings[side] = arena_new(arena, Pairing, count);
        for (uint32_t i = 0; i < count; i++) matcher.matching.pairings[side][i].partner = NONE;
    }
    weigh_features(&matcher);
    pair_unique(&matcher, name_key, "name");
    pair_unique(&matcher, code_key, "code");
    pair_stretches(&matcher, 2 * SHORTEST_UNIQUE);
    size_t bar = 0;
    for (unsigned round = 0; round < MOST_ROUNDS && bar < COUNT_OF(bars); round++) {
        weigh_candidates(&matcher);
        while (bar < COUNT_OF(bars) && !pair_clear_choices(&matcher, bar)) bar++;
    }
    pair_stretches(&matcher, 0);
    compare_callees(&matcher);
    arena_free(&matcher.round);
    arena_free(&matcher.lasting);
    return matcher.matching;
}
