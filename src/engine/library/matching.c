/* Pairs spread from the surest, along calls and link order. Only a function that this reaches is
 * looked at, so the cost goes by the size of the library and not of the program. */
#include "base/map.h"
#include "base/words.h"
#include "engine/analysis/system_calls.h"
#include "engine/library/pairing.h"

enum {
    REACH = 5, /* In link order. */
    MOST_ALIKE = 40,
    MOST_CALLEES = 120,
    CALLERS_ASKED = 4,
    MOST_CALLERS_WOKEN = 200,
    COMPANY_REACH = 12,
    LARGEST_START_UP = 8, /* In functions. */
    LINKER_SLACK = 6,     /* The instructions that a linker may add to a function, or take. */
};

/* The scores from which pairs are taken, in turn; and how far ahead of its rivals one must be. */
static const float stages[] = {24, 17, 12, 9};
static const float margin = 3, name_bonus = 12, entry_bonus = 5, sure_alone = 30,
                   sure_if_altered = 12, least_guess = 6;

typedef struct {
    uint32_t known; /* NONE if there is no candidate. */
    float score, second;
    bool is_active, is_stale, is_paired;
} Proposal;

typedef struct {
    Pairing pairing;
    Map by_exact; /* To the first of a chain. */
    uint32_t *next_exact;
    TextMap by_name;
    Proposal *proposals;
    uint32_t *asked_for; /* By known function: the last subject that has scored it, plus 1. */
    uint32_t visits;
    IndexVec active, stale, paired;
} Matcher;

static const char *bare(const char *name) {
    return name + strspn(name, "_");
}

static void index_build(Matcher *matcher) {
    Pairing *pairing = &matcher->pairing;
    const Roster *contents = &pairing->contents;
    Arena *arena = &pairing->arena;
    uint32_t count = contents->functions.count, all = count + contents->needed.count;
    pairing->callers = arena_new(arena, IndexVec, all);
    pairing->users = arena_new(arena, IndexVec, column_count(pairing->build->uses));
    pairing->object = arena_new(arena, uint32_t, count);
    pairing->holder = memset(arena_new(arena, uint32_t, all + 1), 0xff, all * sizeof(uint32_t));
    matcher->next_exact = arena_new(arena, uint32_t, count);
    matcher->asked_for = arena_new(arena, uint32_t, count);
    for (uint32_t i = 0, object = 0; i < count; i++) {
        const Known *known = &contents->functions.items[i];
        pairing->object[i] = object += known->starts_object;
        vec_each (callee, &known->imprint.callees) vec_push(arena, &pairing->callers[*callee], i);
        vec_each (use, &known->imprint.uses) vec_push(arena, &pairing->users[*use], i);
        matcher->next_exact[i] = map_get(&matcher->by_exact, known->imprint.exact);
        map_put(arena, &matcher->by_exact, known->imprint.exact, i);
    }
    /* A name that several have leads to none, which `all` stands for. */
    for (uint32_t i = 0; i < all; i++) {
        const char *name =
            i < count ? contents->functions.items[i].name : bare(contents->needed.items[i - count]);
        text_map_put(arena, &matcher->by_name, name,
                     text_map_get(&matcher->by_name, name) == NONE ? i : all);
    }
}

static uint32_t known_as(const Matcher *matcher, const char *name) {
    const Roster *contents = &matcher->pairing.contents;
    uint32_t known = text_map_get(&matcher->by_name, name);
    if (known == NONE) known = text_map_get(&matcher->by_name, bare(name));
    return known < contents->functions.count + contents->needed.count ? known : NONE;
}

/* By any of the names that the file gives it. */
static uint32_t known_by_symbol(const Matcher *matcher, uint32_t function) {
    const Image *image = matcher->pairing.program->image;
    uint64_t address = matcher->pairing.program->functions.items[function].address;
    uint32_t known = NONE;
    for (uint32_t i = vec_lower_bound(&image->symbols, address);
         known == NONE && i < image->symbols.count && image->symbols.items[i].address == address;
         i++)
        known = known_as(matcher, image->symbols.items[i].name);
    return known;
}

static bool is_the_sample(const Matcher *matcher) {
    const Image *image = matcher->pairing.program->image;
    uint32_t shared = 0;
    vec_each (export, &image->exports)
        shared += known_as(matcher, export->name) < matcher->pairing.contents.functions.count;
    return !(image->kind && text_equal(image->kind, "executable")) && shared &&
           2 * shared >= image->exports.count;
}

static void wake(Matcher *matcher, uint32_t function) {
    const Program *program = matcher->pairing.program;
    if (function >= program->functions.count) return;
    Proposal *proposal = &matcher->proposals[function];
    const Function *own = &program->functions.items[function];
    if (proposal->is_paired || proposal->is_stale || own->import != NONE ||
        own->flags & (FUNCTION_MAIN | FUNCTION_BYTECODE))
        return;
    if (!proposal->is_active) vec_push(&matcher->pairing.arena, &matcher->active, function);
    proposal->is_active = proposal->is_stale = true;
    vec_push(&matcher->pairing.arena, &matcher->stale, function);
}

static void wake_users(Matcher *matcher, ReferenceIndexSpan uses) {
    const Program *program = matcher->pairing.program;
    for (uint32_t i = 0; i < uses.count && uses.count <= MOST_CALLERS_WOKEN; i++)
        wake(matcher, program->references.items[uses.items[i]].function);
}

static void tie(Matcher *matcher, uint32_t own, uint32_t known) {
    if (known == NONE || matcher->pairing.holder[known] != NONE) return;
    matcher->pairing.partner[own] = known;
    matcher->pairing.holder[known] = own;
}

/* What an earlier build has found to be the same needs no second look. */
static void begin(Matcher *matcher) {
    Pairing *pairing = &matcher->pairing;
    const Recogniser *recogniser = pairing->recogniser;
    const Program *program = pairing->program;
    uint32_t count = program->functions.count, all = count + program->image->imports.count;
    pairing->partner =
        memset(arena_new(&pairing->arena, uint32_t, all), 0xff, all * sizeof(uint32_t));
    matcher->proposals = arena_new(&pairing->arena, Proposal, count);
    for (uint32_t i = count; i < all; i++)
        tie(matcher, i, known_as(matcher, program->image->imports.items[i - count].name));
    for (uint32_t i = 0; i < count; i++) {
        const char *name = recogniser->findings[i].name;
        tie(matcher, i, name ? known_as(matcher, name) : known_by_symbol(matcher, i));
        matcher->proposals[i].is_paired = recogniser->found.marks.items[i].standing == KNOWN_SAME;
        if (recogniser->imprints[i] || pairing->partner[i] < pairing->contents.functions.count)
            wake(matcher, i);
    }
    vec_each (mention, &recogniser->mentions) {
        if (column_find(pairing->build->uses, mention->use) != NONE)
            wake_users(matcher, program_references_to(program, mention->address, 1));
    }
}

static void consider(Matcher *matcher, uint32_t function, const Subject *subject, uint32_t known) {
    const Pairing *pairing = &matcher->pairing;
    if (known >= pairing->contents.functions.count || matcher->asked_for[known] == matcher->visits)
        return;
    matcher->asked_for[known] = matcher->visits;
    uint32_t length = pairing->contents.functions.items[known].imprint.length + 4,
             own_length = subject->imprint->length + 4;
    bool is_namesake = pairing->partner[function] == known;
    if (!is_namesake &&
        (pairing->holder[known] != NONE || length > 4 * own_length || own_length > 4 * length))
        return;
    Proposal *proposal = &matcher->proposals[function];
    bool is_own_name = is_namesake && !pairing->recogniser->findings[function].name;
    float score = pairing_score(pairing, subject, known) + (is_own_name ? name_bonus : 0);
    if (pairing->program->functions.items[function].flags & FUNCTION_ENTRY &&
        pairing->contents.functions.count <= LARGEST_START_UP)
        score += entry_bonus;
    proposal->second = MAX(proposal->second, MIN(score, proposal->score));
    if (score <= proposal->score) return;
    proposal->score = score;
    proposal->known = known;
}

static void consider_all(Matcher *matcher, uint32_t function, const Subject *subject,
                         const IndexVec *candidates, uint32_t most) {
    for (uint32_t i = 0; i < candidates->count && candidates->count <= most; i++)
        consider(matcher, function, subject, candidates->items[i]);
}

static void propose(Matcher *matcher, uint32_t function, Arena *arena) {
    const Pairing *pairing = &matcher->pairing;
    matcher->proposals[function] = (Proposal){NONE, .is_active = true};
    matcher->visits++;
    const char *own_name = recogniser_own_name(pairing->program, function);
    /* What the file calls otherwise is not the library's; a name that several share may be. */
    if (own_name && pairing->partner[function] == NONE &&
        text_map_get(&matcher->by_name, own_name) == NONE)
        return;
    Subject subject = pairing_subject(pairing, function, arena);
    consider(matcher, function, &subject, pairing->partner[function]);
    if (own_name && pairing->partner[function] != NONE) return;
    uint32_t alike = map_get(&matcher->by_exact, subject.imprint->exact);
    for (unsigned i = 0; i < 8 * MOST_ALIKE && alike != NONE;
         i++, alike = matcher->next_exact[alike])
        consider(matcher, function, &subject, alike);
    vec_each (use, &subject.uses)
        consider_all(matcher, function, &subject, &pairing->users[*use], MOST_ALIKE / 2);
    vec_each (callee, &subject.callees)
        consider_all(matcher, function, &subject, &pairing->callers[*callee], MOST_ALIKE);
    for (uint32_t i = 0; i < MIN(subject.callers.count, CALLERS_ASKED); i++)
        consider_all(matcher, function, &subject,
                     &pairing->contents.functions.items[subject.callers.items[i]].imprint.callees,
                     MOST_CALLEES);
    for (uint32_t step = 1; step <= 2 * REACH; step++) {
        if (subject.beside[0] != NONE)
            consider(matcher, function, &subject, subject.beside[0] + step);
        if (subject.beside[1] != NONE)
            consider(matcher, function, &subject, subject.beside[1] - step);
    }
}

static void accept(Matcher *matcher, uint32_t function) {
    Pairing *pairing = &matcher->pairing;
    matcher->proposals[function].is_paired = true;
    if (pairing->partner[function] != NONE) pairing->holder[pairing->partner[function]] = NONE;
    tie(matcher, function, matcher->proposals[function].known);
    vec_push(&pairing->arena, &matcher->paired, function);
}

static void spread_from(Matcher *matcher, uint32_t function) {
    const Pairing *pairing = &matcher->pairing;
    for (uint32_t near = function - MIN(function, REACH); near <= function + REACH; near++)
        wake(matcher, near);
    vec_each (callee, &pairing->recogniser->imprints[function]->callees) wake(matcher, *callee);
    wake_users(matcher, recogniser_uses(pairing->recogniser, function));
}

static bool is_clear(const Proposal *proposal, float threshold) {
    return proposal->score >= threshold && proposal->score - proposal->second >= margin;
}

/* Takes each proposal that no other function makes nearly as well. */
static void run_round(Matcher *matcher, float threshold) {
    Pairing *pairing = &matcher->pairing;
    Arena arena = {0};
    recogniser_imprint(pairing->recogniser, &matcher->stale);
    vec_each (function, &matcher->stale) propose(matcher, *function, &arena);
    matcher->stale.count = 0;
    Map leaders = {0}, contested = {0};
    uint32_t kept = 0, first_new = matcher->paired.count;
    vec_each (function, &matcher->active) {
        const Proposal *proposal = &matcher->proposals[*function];
        if (proposal->is_paired) continue;
        matcher->active.items[kept++] = *function;
        if (proposal->known == NONE || proposal->score < threshold - margin) continue;
        uint32_t rival = map_get(&leaders, proposal->known);
        float lead = rival == NONE ? margin : proposal->score - matcher->proposals[rival].score;
        if (lead > 0) map_put(&arena, &leaders, proposal->known, *function);
        if (lead > -margin) map_put(&arena, &contested, proposal->known, lead < margin ? 0 : NONE);
    }
    matcher->active.count = kept;
    vec_each (function, &matcher->active) {
        const Proposal *proposal = &matcher->proposals[*function];
        if (is_clear(proposal, threshold) && map_get(&leaders, proposal->known) == *function &&
            map_get(&contested, proposal->known) == NONE)
            accept(matcher, *function);
    }
    for (uint32_t i = 0; i < kept; i++) {
        uint32_t function = matcher->active.items[i], known = matcher->proposals[function].known;
        if (known != NONE && pairing->holder[known] != NONE && pairing->holder[known] != function)
            wake(matcher, function);
    }
    for (uint32_t i = first_new; i < matcher->paired.count; i++)
        spread_from(matcher, matcher->paired.items[i]);
    arena_free(&arena);
}

static bool is_grave(const char *name, bool is_of_windows) {
    return is_of_windows ||
           words_contain("socket|connect|bind|listen|accept|sendto|fork|vfork|daemon|execve|execv|"
                         "execvp|execl|execlp|system|popen|posix_spawn|ptrace|kill|unlink|rename|"
                         "chmod|fopen|dlopen|getaddrinfo|gethostbyname|memfd_create|setuid|syscall",
                         bare(name));
}

static void compare_calls(const Matcher *matcher, uint32_t function, const Imprint *known,
                          Finding *finding) {
    const Pairing *pairing = &matcher->pairing;
    const Program *program = pairing->program;
    vec_each (callee, &pairing->recogniser->imprints[function]->callees) {
        uint32_t partner = pairing->partner[*callee];
        if (*callee == function || imprint_has(&known->callees, partner)) continue;
        bool is_import = *callee >= program->functions.count;
        const char *name =
            is_import ? program->image->imports.items[*callee - program->functions.count].name
            : partner < pairing->contents.functions.count
                ? pairing->contents.functions.items[partner].name
                : pairing->recogniser->findings[*callee].name;
        finding->reaches_out |=
            name && is_grave(name, is_import && program->image->format == FORMAT_PE &&
                                       !pairing->is_foreign);
    }
}

static Finding compare(const Matcher *matcher, uint32_t function) {
    const Pairing *pairing = &matcher->pairing;
    const Known *known = &pairing->contents.functions.items[pairing->partner[function]];
    const Imprint *own = pairing->recogniser->imprints[function];
    Finding finding = {known->name, .score = matcher->proposals[function].score};
    finding.differs = own->length > known->imprint.length + LINKER_SLACK;
    finding.reaches_out = own->length > 2 * known->imprint.length + 8 * LINKER_SLACK;
    vec_each (use, &own->uses) {
        uint32_t index = column_find(pairing->build->uses, *use);
        finding.differs |= *use % USE_CLASSES == USES_LONG_TEXT && index == NONE;
        finding.reaches_out |=
            *use % USE_CLASSES == USES_SYSTEM_CALL && !imprint_has(&known->imprint.uses, index);
    }
    compare_calls(matcher, function, &known->imprint, &finding);
    return finding;
}

/* One small function may be like a library's by chance, but not among others of that library. */
static bool has_company(const Matcher *matcher, uint32_t function) {
    const Recogniser *recogniser = matcher->pairing.recogniser;
    const Program *program = recogniser->program;
    uint32_t company = 0;
    for (uint32_t near = function - MIN(function, COMPANY_REACH);
         near < MIN(function + COMPANY_REACH, program->functions.count); near++)
        company += near != function &&
                   (matcher->proposals[near].is_paired || recogniser->findings[near].name);
    ReferenceIndexSpan uses = recogniser_uses(recogniser, function);
    for (uint32_t i = 0; i < MIN(uses.count, COMPANY_REACH); i++) {
        uint32_t user = program->references.items[uses.items[i]].function;
        company += user != NONE && user != function && matcher->proposals[user].is_paired;
    }
    return company >= 2 || matcher->proposals[function].score >= sure_alone ||
           program->functions.items[function].flags & FUNCTION_ENTRY;
}

static uint32_t hand_in(Matcher *matcher, bool *is_exact) {
    const Pairing *pairing = &matcher->pairing;
    Recogniser *recogniser = pairing->recogniser;
    uint32_t gain = 0, same = 0;
    uint8_t library = 0;
    vec_each (function, &matcher->paired) {
        if (!has_company(matcher, *function)) continue;
        Finding finding = compare(matcher, *function), *earlier = &recogniser->findings[*function];
        const Imprint *known =
            &pairing->contents.functions.items[pairing->partner[*function]].imprint;
        bool is_same = recogniser->imprints[*function]->exact == known->exact && !finding.differs &&
                       !finding.reaches_out;
        /* Other code that is this little like it is not sure enough for a name. */
        if (finding.score < sure_if_altered &&
            recogniser->imprints[*function]->exact != known->exact && !earlier->name) {
            matcher->proposals[*function].is_paired = false;
            vec_push(&matcher->pairing.arena, &matcher->active, *function);
            continue;
        }
        if (earlier->name && text_equal(earlier->name, finding.name)) {
            finding.differs &= earlier->differs;
            finding.reaches_out &= earlier->reaches_out;
            finding.score = MAX(finding.score, earlier->score);
        } else if (finding.score < earlier->score + margin &&
                   (earlier->name ||
                    (earlier->guess && !text_equal(earlier->guess, finding.name)))) {
            continue;
        }
        gain += !earlier->name || is_same;
        same += is_same;
        finding.name = arena_text(&recogniser->scratch, finding.name, strlen(finding.name));
        *earlier = finding;
        library = recogniser_library(recogniser, pairing->build->library);
        recogniser->found.marks.items[*function] =
            (Mark){is_same ? KNOWN_SAME : KNOWN_ALIKE, library};
    }
    vec_each (function, &matcher->active) {
        const Proposal *proposal = &matcher->proposals[*function];
        Finding *finding = &recogniser->findings[*function];
        if (proposal->is_paired || finding->name ||
            proposal->score < MAX(least_guess, finding->score))
            continue;
        const char *name = pairing->contents.functions.items[proposal->known].name;
        *finding = (Finding){.guess = arena_text(&recogniser->scratch, name, strlen(name)),
                             proposal->score,
                             .library = pairing->build->library};
    }
    *is_exact =
        *pairing->build->release && same >= MOST_ALIKE && 10 * same >= 9 * matcher->paired.count;
    if (*is_exact && !*recogniser->found.libraries.items[library].release)
        recogniser->found.libraries.items[library].release = pairing->build->release;
    return gain;
}

uint32_t matching_run(Recogniser *recogniser, const Build *build, bool *is_exact) {
    *is_exact = false;
    Matcher matcher = {{recogniser, recogniser->program, build}};
    Arena *arena = &matcher.pairing.arena;
    matcher.pairing.is_foreign =
        !text_equal(build->platform, signatures_platform(recogniser->program->image, arena));
    uint32_t gain = 0;
    if (signatures_open(build, arena, &matcher.pairing.contents)) {
        index_build(&matcher);
        gain = is_the_sample(&matcher) ? NONE : 0;
    }
    if (matcher.next_exact && gain != NONE) {
        begin(&matcher);
        for (const float *stage = stages; stage < stages + COUNT_OF(stages); stage++) {
            do run_round(&matcher, *stage);
            while (matcher.stale.count);
        }
        gain = hand_in(&matcher, is_exact);
    }
    arena_free(arena);
    return gain;
}
