/* Builds are tried in the order of how much they would explain, which two columns tell without
 * opening any. So a program that holds no library pays for little more than a look at its strings.
 */
#include "base/map.h"
#include "base/words.h"
#include "engine/library/recogniser.h"

enum {
    ENTRY_REACH = 8,         /* Start-up code lies this near the entry point. */
    LARGEST_WHOLE = 1 << 20, /* In instructions: the largest static program to imprint unasked. */
    SMALL_BUILD = 150,       /* In functions: start-up code, for which one vote will do. */
    SURROUNDINGS = 24,
    MOST_BUILDS = 40,
    VOTES_NEEDED = 8,
    FILTER_BITS = 1 << 18,
    SHORTEST_VOTER = 8,
};

/* Strings are told from other data by their start, since nothing else is known of them yet. */
static void find_mentions(Recogniser *recogniser) {
    const Program *program = recogniser->program;
    uint64_t previous = 0;
    vec_each (index, &program->by_target) {
        const Reference *reference = &program->references.items[*index];
        if (reference->kind < REFERENCE_ADDRESS || reference->to == previous) continue;
        uint32_t use = imprint_text_at(program->image, previous = reference->to);
        if (use % USE_CLASSES == USES_LONG_TEXT)
            vec_push(&recogniser->scratch, &recogniser->mentions, {reference->to, use});
    }
}

static void imprint_first(Recogniser *recogniser) {
    const Program *program = recogniser->program;
    uint64_t instructions = 0;
    vec_each (function, &program->functions) instructions += function->instruction_count;
    bool takes_all = image_carries_runtime(program->image) && instructions <= LARGEST_WHOLE;
    IndexVec first = {0};
    for (uint32_t i = 0; i < program->functions.count; i++) {
        if (takes_all) {
            vec_push(&recogniser->scratch, &first, i);
        } else if (program->functions.items[i].flags & FUNCTION_ENTRY) {
            for (uint32_t near = i - MIN(i, ENTRY_REACH);
                 near < MIN(i + ENTRY_REACH, program->functions.count); near++)
                vec_push(&recogniser->scratch, &first, near);
            if (first.count > 16 * ENTRY_REACH) break;
        }
    }
    recogniser_imprint(recogniser, &first);
}

/* The hashes of the functions and strings that no build has explained. */
typedef struct {
    uint64_t filter[FILTER_BITS / 64];
    Map hashes;
} Ballot;

static void add_to_ballot(Ballot *ballot, uint32_t hash, Arena *arena) {
    ballot->filter[hash / 64 % COUNT_OF(ballot->filter)] |= (uint64_t)1 << hash % 64;
    map_put(arena, &ballot->hashes, hash, 0);
}

static uint32_t count_votes(const Ballot *ballot, Bytes column) {
    uint32_t votes = 0;
    for (uint32_t i = 0, previous = 0; i < column_count(column); i++) {
        uint32_t hash = column_at(column, i);
        votes += ballot->filter[hash / 64 % COUNT_OF(ballot->filter)] >> hash % 64 & 1 &&
                 hash != previous && map_get(&ballot->hashes, hash) != NONE;
        previous = hash;
    }
    return votes;
}

static bool is_explained(const Recogniser *recogniser, const Mention *mention) {
    vec_each (index, &recogniser->found.builds) {
        if (column_find(recogniser->found.all_builds->items[*index].uses, mention->use) != NONE)
            return true;
    }
    return false;
}

static Ballot *ballot_new(const Recogniser *recogniser, Arena *arena) {
    Ballot *ballot = arena_new(arena, Ballot, 1);
    vec_each (function, &recogniser->imprinted) {
        const Imprint *imprint = recogniser->imprints[*function];
        if (imprint->length >= SHORTEST_VOTER &&
            recogniser->found.marks.items[*function].standing != KNOWN_SAME)
            add_to_ballot(ballot, imprint->exact, arena);
    }
    vec_each (mention, &recogniser->mentions) {
        if (!is_explained(recogniser, mention)) add_to_ballot(ballot, mention->use, arena);
    }
    return ballot;
}

static bool is_small(const Build *build) {
    return column_count(build->exacts) <= SMALL_BUILD;
}

/* A program that imports its C library holds none, whatever it has copied from one. */
static bool may_be_linked(const Image *image, const Build *build) {
    return image_carries_runtime(image) || is_small(build) ||
           !words_contain("glibc|musl", build->library);
}

/* The same platform is best, then the same processor, then the commonest; 0 will not do. Strings,
 * calls and order carry over to another platform, but a runtime is made for its own. */
static unsigned fitness(const Build *build, const char *platform) {
    if (text_equal(build->platform, platform)) return 3;
    if (words_contain("glibc|musl|libgcc|libstdc++|mingw-w64|msvc|rust", build->library)) return 0;
    size_t length = strcspn(platform, " ") + 1;
    return !strncmp(build->platform, platform, length) ? 2
                                                       : text_equal(build->platform, "x86_64 elf");
}

typedef struct {
    uint32_t build, votes;
    bool is_foreign;
} Candidate;

typedef struct {
    VEC(Candidate) candidates;
    uint32_t voters; /* How many functions had been imprinted at the last count. */
} Election;

static Election nominate(const Image *image, const BuildVec *builds, Arena *arena) {
    const char *platform = signatures_platform(image, arena);
    TextMap best = {0};
    vec_each (build, builds) {
        uint32_t known = text_map_get(&best, build->library);
        text_map_put(arena, &best, build->library,
                     MAX(fitness(build, platform), known == NONE ? 1 : known));
    }
    Election election = {0};
    for (uint32_t i = 0; i < builds->count; i++) {
        const Build *build = &builds->items[i];
        if (fitness(build, platform) == text_map_get(&best, build->library) &&
            may_be_linked(image, build))
            vec_push(arena, &election.candidates,
                     {i, .is_foreign = !text_equal(build->platform, platform)});
    }
    return election;
}

/* The candidate with the most votes, if that has enough; else NONE. It is no candidate after. */
static uint32_t elect(const Recogniser *recogniser, Election *election) {
    Arena arena = {0};
    const Ballot *ballot = ballot_new(recogniser, &arena);
    bool may_gain = election->voters != recogniser->imprinted.count + 1;
    election->voters = recogniser->imprinted.count + 1;
    Candidate *best = NULL;
    vec_each (candidate, &election->candidates) {
        if (candidate->build == NONE) continue;
        const Build *build = &recogniser->found.all_builds->items[candidate->build];
        uint32_t needed = MAX(is_small(build) && !candidate->is_foreign ? 1 : VOTES_NEEDED,
                              best ? best->votes + 1 : 0);
        if (may_gain || candidate->votes >= needed)
            candidate->votes = count_votes(ballot, build->uses) +
                               (candidate->is_foreign ? 0 : count_votes(ballot, build->exacts));
        if (candidate->votes >= needed) best = candidate;
    }
    arena_free(&arena);
    uint32_t elected = best ? best->build : NONE;
    if (best) best->build = NONE;
    return elected;
}

/* Drops the builds of that library that have from `least` to `most` functions. */
static void drop_builds(const BuildVec *builds, Election *election, const char *library,
                        uint32_t least, uint32_t most) {
    vec_each (candidate, &election->candidates) {
        const Build *build = candidate->build == NONE ? NULL : &builds->items[candidate->build];
        if (build && column_count(build->exacts) >= least && column_count(build->exacts) <= most &&
            text_equal(build->library, library))
            candidate->build = NONE;
    }
}

/* A linker puts one library after another, so the next may start near where this one ends. */
static void imprint_surroundings(Recogniser *recogniser) {
    IndexVec near = {0};
    uint32_t count = recogniser->found.marks.count;
    for (uint32_t i = 0, end = 0; i < count; i++) {
        if (recogniser->found.marks.items[i].standing) end = i + SURROUNDINGS;
        if (i < end && !recogniser->imprints[i]) vec_push(&recogniser->scratch, &near, i);
    }
    recogniser_imprint(recogniser, &near);
}

static void match_builds(Recogniser *recogniser) {
    const Image *image = recogniser->program->image;
    const BuildVec *builds = recogniser->found.all_builds;
    Election election = nominate(image, builds, &recogniser->scratch);
    if (!election.candidates.count) return;
    find_mentions(recogniser);
    imprint_first(recogniser);
    for (uint32_t tries = 0, index;
         tries < MOST_BUILDS && (index = elect(recogniser, &election)) != NONE; tries++) {
        const Build *build = &builds->items[index];
        bool is_exact;
        uint32_t gain = matching_run(recogniser, build, &is_exact),
                 size = column_count(build->exacts);
        if (gain == NONE) {
            drop_builds(builds, &election, build->library, 0, NONE);
        } else if (gain) {
            vec_push(recogniser->arena, &recogniser->found.builds, index);
            if (!is_small(build) || image->format == FORMAT_PE) imprint_surroundings(recogniser);
        }
        /* Those of about its size are other versions of one archive, and would do no better. */
        if (is_exact || (gain < VOTES_NEEDED / 2 && !is_small(build)))
            drop_builds(builds, &election, build->library, size - size / 4, size + size / 3);
    }
}

static void collect(Recogniser *recogniser) {
    Recognition *found = &recogniser->found;
    for (uint32_t i = 0; i < found->marks.count; i++) {
        const Finding *finding = &recogniser->findings[i];
        const char *name = finding->name ? finding->name : finding->guess;
        if (found->marks.items[i].standing)
            found->libraries.items[found->marks.items[i].library].count++;
        if (name && !recogniser_own_name(recogniser->program, i))
            vec_push(recogniser->arena, &found->namings,
                     {i, arena_text(recogniser->arena, name, strlen(name)), !finding->name});
    }
}

Recognition library_recognise(const Program *program, const BuildVec *builds, unsigned threads,
                              Arena *arena) {
    uint32_t count = program->functions.count;
    Recogniser recogniser = {
        program, threads, arena,
        .found = {{arena_new(arena, Mark, count + 1), count, count}, .all_builds = builds}};
    Arena *scratch = &recogniser.scratch;
    recogniser.findings = arena_new(scratch, Finding, count);
    if (program->knowledge && count) {
        recogniser.imprints = arena_new(scratch, const Imprint *, count);
        recogniser.press = press_new(program, scratch);
        for (uint32_t i = 0; i < count; i++) {
            uint32_t resolver = program_resolver_behind(program, i);
            if (resolver != NONE) map_put(scratch, &recogniser.stub_by_resolver, resolver, i);
        }
        match_builds(&recogniser);
        marks_from_names(&recogniser);
        marks_from_places(&recogniser);
        conduct_name(&recogniser);
        marks_choose_examined(&recogniser);
    }
    collect(&recogniser);
    for (unsigned i = 0; i < OS_MAX_THREADS; i++) arena_free(&recogniser.thread_arenas[i]);
    arena_free(scratch);
    return recogniser.found;
}

void library_pack(Packer *packer, Recognition *recognition, const Program *program) {
    pack_each (packer, library, &recognition->libraries) {
        pack_text(packer, &library->name, false);
        pack_text(packer, &library->release, false);
        pack_number(packer, library->count, program->functions.count);
    }
    pack_each (packer, mark, &recognition->marks) {
        uint64_t both =
            pack_value(packer, 2u * mark->standing + mark->is_examined, 2 * KNOWN_SAME + 1);
        *mark = (Mark){(uint8_t)(both / 2), mark->library, both % 2};
        if (mark->standing) pack_number(packer, mark->library, UINT8_MAX);
        pack_require(packer, !mark->standing || mark->library < recognition->libraries.count);
    }
    pack_require(packer, recognition->marks.count == program->functions.count);
    pack_each (packer, naming, &recognition->namings) {
        pack_number(packer, naming->function, NONE);
        pack_text(packer, &naming->name, false);
        pack_number(packer, naming->is_guess, true);
        pack_require(packer, naming->function < program->functions.count);
    }
    pack_each (packer, build, &recognition->builds) {
        pack_number(packer, *build, NONE);
        pack_require(packer, *build < recognition->all_builds->count);
    }
}

bool library_has_text(const Recognition *recognition, Bytes text, uint32_t user) {
    if (!recognition) return false;
    Standing standing = user == NONE ? KNOWN_NOT : recognition->marks.items[user].standing;
    if (user != NONE && !standing) return false;
    if (standing == KNOWN_BY_NAME) return true;
    uint32_t use = imprint_text(text);
    vec_each (index, &recognition->builds) {
        if (column_find(recognition->all_builds->items[*index].uses, use) != NONE) return true;
    }
    /* The string may be the end of a longer one, which the linker has merged it with. */
    return standing == KNOWN_SAME;
}

const char *library_of(const Recognition *recognition, uint32_t function) {
    if (!recognition || function == NONE) return NULL;
    const Mark *mark = &recognition->marks.items[function];
    return mark->standing ? recognition->libraries.items[mark->library].name : NULL;
}

const char *library_guess(const Recognition *recognition, uint32_t function) {
    vec_each (naming, &recognition->namings) {
        if (naming->function == function) return naming->is_guess ? naming->name : NULL;
    }
    return NULL;
}
